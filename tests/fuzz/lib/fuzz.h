/* What the fuzz targets share. A target only parses: it never runs what its input names. */
#pragma once

#include "base/json.h"

struct input {
	const char *bytes;
	size_t length;
};

/* Each target defines this. */
void fuzz_one(struct input input);

/* Fails the input if a property does not hold. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Takes what comes before the next line "--cut--", or all that is left. */
struct input input_cut(struct input *input);
bool input_starts(struct input input, const void *prefix, size_t length);
ALLOCATES char *input_text(struct input input);

/* A private folder, which lasts as long as the fuzzer. */
const char *fuzz_folder(void);
/* Writes a file there. Its path stays valid as long as the folder. */
const char *fuzz_file(const char *name, struct input contents);
/* A refail.json without rules, so that none of the caller's is found. */
const char *fuzz_no_config(void);

/* Requires that the value can be written as JSON, and releases it. */
void require_json(json_t *value);
/* Requires that what was printed since the last call holds nothing that a terminal acts on. */
void require_printable_output(void);
