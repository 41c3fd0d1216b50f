/*
 * What ConSan and Waitcheck share: RocJITsu's records of KEY=VALUE fields, and the kernels of each
 * loaded code object. A finding names only its object's `reader`, and the kernel's record may come
 * after it, so names are joined once the log has ended.
 */
#pragma once

#include "analyze/logs/scan/parser.h"
#include "base/map.h"

#define HOOK_MARKER "[rocjitsu-dbi-hooks] ConSan "
/* More distinct sites than this in one log are left out, with a warning. */
#define HOOK_SITE_LIMIT 4096

/* What follows the marker, or NULL. */
const char *hook_record(const char *line);
/* A copy of the field's value, or NULL. */
char *hook_field(const char *record, const char *key);
/* Decimal, or hexadecimal after "0x". */
bool hook_number(const char *record, const char *key, uint64_t *ret);

/* A code object. One log can hold several processes, which may reuse a reader's number. */
struct reader {
	uint64_t handle;
	unsigned process;
};

/* A zeroed one is empty. */
struct kernel_names {
	struct map by_place; /* to an index in `names` */
	struct strv names;
	size_t bytes;
	unsigned process; /* how many have printed their verdict */
};

/* Takes note of a "kernel", "coverage_site" or "analysis verdict" record. */
void kernel_names_read(struct kernel_names *names, const char *record, struct scan *scan);
/* The mangled name of the kernel that holds an instruction; NULL if unknown or ambiguous. */
const char *kernel_names_find(const struct kernel_names *names, struct reader reader,
			      const uint64_t *offset);
void kernel_names_release(struct kernel_names *names);

/* One of the two instructions of a race or a hazard. */
struct instruction {
	uint64_t offset;
	bool known;
	const char *role;
};

/*
 * Gives a finding its function, title, check, "offsets" and one stack for each instruction.
 * `kernel` may be NULL, and then `object` tells this site from the same offsets in other code.
 */
void hook_describe(struct finding *finding, const char *what, const char *kernel,
		   const char *object, const struct instruction pair[2]);
