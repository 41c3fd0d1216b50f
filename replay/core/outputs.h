/* The files that a replay made or changed, as they lie in its own folder. */
#pragma once

#include "capture/record/record.h"

struct output_file {
	char *path;
	uint64_t size;
};

struct output_files {
	VEC_OF(struct output_file);
};

#define cleanup_output_files cleanup(output_files_release)

/* The largest come first, since waves and traces are what a rerun is for. */
void output_files_find(const struct record *replayed, struct output_files *out);
/* [{"path", "size"}] */
json_t *output_files_to_json(const struct output_files *files);
void output_files_release(struct output_files *files);
