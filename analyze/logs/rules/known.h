/* Lines that are known by heart: diagnoses of common troubles. */
#pragma once

#include "base/alloc.h"

struct diagnosis {
	const char *trigger; /* literal text of the line */
	const char *also;    /* more text that the line must hold, or NULL */
	const char *name;
	const char *advice;
	bool infrastructure;
	bool harmless_too; /* runs that pass print it as well */
};

/* It ends with a zeroed row. */
extern const struct diagnosis diagnoses[];

/* NULL if the line is no such thing. */
const struct diagnosis *diagnosis_of_line(const char *text);

/* Whether the line has a word such as "error", "mismatch" or "cannot". */
bool line_complains(const char *text);
