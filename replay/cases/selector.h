/* Makes a replay run only some of a program's test cases. */
#pragma once

#include "analyze/logs/rules/rules.h"
#include "replay/cases/harnesses.h"
#include "replay/core/replay.h"

struct case_selector {
	struct harness harness;
	bool takes_arguments; /* the command is the test program, and no script around it */
	struct strv listed;   /* as the harness lists them */
	struct strv names;    /* the same, as its log names them */
	struct rules rules;   /* owns the texts of a project's own filter */
};

#define cleanup_case_selector cleanup(case_selector_release)

/* False if nothing is known that would choose among the record's test cases. */
bool case_selector_find(const struct loaded_record *loaded, struct case_selector *selector);
/* Fills in `names`, which may take a replay under `changes`. They stay empty if it lists none. */
void case_selector_list(struct case_selector *selector, const struct loaded_record *loaded,
			const struct changes *changes);
/* Adds to `changes` what runs these cases alone. */
void case_selector_apply(const struct case_selector *selector, const struct record *record,
			 const struct strv *names, struct changes *changes);
void case_selector_release(struct case_selector *selector);

/* Whether the listed case is `test`, or holds it as a subtest. */
bool case_holds(const char *name, const char *test);
/* A replay that only answers a question, in the new temporary folder `*ret_out`. */
bool replay_aside(const struct loaded_record *loaded, struct changes *changes, char **ret_out,
		  struct replay *replay);
