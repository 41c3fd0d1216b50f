/* A file that a log's frames point into, and the search for its symbols. */
#pragma once

#include "analyze/logs/symbols/files.h"

/* One place in a module, however many frames name it. */
struct site {
	const struct frame *frame; /* the first of them */
	struct source_places places;
};

struct module {
	VEC_OF(struct site);
	const char *name;     /* as the log has it; NULL for the kernel itself */
	const char *build_id; /* as the log has it, or NULL */
	const char *release;  /* the kernel's "6.1.0 #1", or NULL */
	bool in_kernel;
};

/* Each gives NULL if no file fits, and warns of those that nearly did. */
struct binary *module_find_in_user_space(const struct module *module, struct symbol_files *files);
struct binary *module_find_in_kernel(const struct module *module, struct symbol_files *files);
