/* Lines that are known by heart: diagnoses of common troubles, and seeds chosen at run time. */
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

struct seed_line {
	const char *trigger;
	const char *tool; /* NULL: the line repeats a seed that the run was given */
};

/* Each ends with a zeroed row. */
extern const struct diagnosis diagnoses[];
extern const struct seed_line seed_lines[];

/* Both give NULL if the line is no such thing. */
const struct diagnosis *diagnosis_of_line(const char *text);
const struct seed_line *seed_line_of(const char *text);
/* "TOOL=value" if the line tells of a seed that the run chose, or NULL. */
char *seed_chosen_in(const char *text);

/* Whether the line has a word such as "error", "mismatch" or "cannot". */
bool line_complains(const char *text);
