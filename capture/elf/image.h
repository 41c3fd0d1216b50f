/* The few facts about an executable that every recording needs, read without loading libelf. */
#pragma once

#include "base/strv.h"

struct image {
	bool is_elf;
	char *interpreter; /* the dynamic loader, or the first word after "#!"; else NULL */
	char *argument;	   /* the rest of a "#!" line, or NULL */
	char *build_id;	   /* hexadecimal, or NULL */
};

#define cleanup_image cleanup(image_release)

/* Leaves out whatever it cannot read. ELF files of the other byte order have no facts. */
struct image image_read(int fd);
void image_release(struct image *image);

/*
 * Appends the shared libraries that `program` would load in this environment and directory, as
 * its own dynamic loader lists them. None of the program's code runs.
 */
void image_list_libraries(const struct image *image, const char *program, const struct strv *env,
			  const char *cwd, struct strv *paths);
