/*
 * Fault localization over a regression. Add the failing runs, then the passing ones, and finish.
 * Failing runs are sorted into causes, and each cause is ranked against all of the passing runs.
 */
#pragma once

#include "analyze/compare/run/analysis.h"
#include "analyze/reports/ranking/chain.h"
#include "analyze/reports/ranking/commit.h"
#include "analyze/reports/ranking/ranking.h"
#include "analyze/reports/ranking/sources.h"

struct localize_options {
	const struct formula *formula;
	const struct strv *excluded; /* see scope_of_files */
	size_t top;		     /* how many lines and functions a report lists */
	bool spectrum_only;
	bool together; /* all failures have one cause */
};

/* One run. For a bare tracefile, `record` and `analysis` are NULL. */
struct observation {
	const char *name;
	const struct record *record;	 /* its folder must last until localization_finish */
	const struct analysis *analysis; /* of the replay that gave the coverage */
	const struct coverage *coverage;
	const char *group; /* equal for failures of one cause */
};

struct cause {
	char *group;
	char *title;
	bool wrong_answer; /* its report says what was noticed, and not where it went wrong */
	bool crashed;	   /* or hung: there is a stack of where it stopped */
	size_t joined;	   /* how many other groups of failures were found to share its code */
	struct strv runs;
	struct spectrum failing;
	struct clues clues;
	struct blamed_commit commit;

	/* The first of its runs stands for all. A record without a `dir` is absent. */
	struct record example;
	struct coverage example_coverage;
	struct strv injections; /* the titles of the faults that were injected */
	/* The passing run that is most like the example. */
	struct record nearest;
	double nearness;

	struct ranking ranking;
	struct chain chain;
};

struct omission {
	char *run;
	char *reason;
};

/* Set `options`, and zero the rest. */
struct localization {
	struct localize_options options;
	struct catalog catalog;
	struct spectrum passing;
	struct {
		VEC_OF(struct cause);
	} causes; /* once finished, those with the most runs come first */
	struct {
		VEC_OF(struct omission);
	} left_out;
	struct strv warnings;
	struct sources sources; /* of the files that the listed lines and functions lie in */
	bool current;		/* every run used today's files, not its kept ones */
};

#define cleanup_localization cleanup(localization_release)

void localization_add_failing(struct localization *localization, const struct observation *run);
void localization_add_passing(struct localization *localization, const struct observation *run);
PRINTF_LIKE(3, 4)
void localization_leave_out(struct localization *localization, const char *run, const char *format,
			    ...);
void localization_finish(struct localization *localization);
/* Forgets every run, and keeps the options. */
void localization_release(struct localization *localization);

/* Where a suspect is. The strings last as long as the localization. */
struct place {
	const char *file;
	size_t line;
	const char *function; /* or NULL */
	const char *source;   /* the line's text without its indentation, or NULL */
};

struct place localization_place(const struct localization *localization, uint32_t line);
/* For people: relative to the current directory, or else to the cause's workspace. */
ALLOCATES char *cause_short_path(const struct cause *cause, const char *path);
/* "3 failing and 40 passing runs, ranked by Ochiai and the stack" */
ALLOCATES char *cause_describe_basis(const struct localization *localization,
				     const struct cause *cause);
