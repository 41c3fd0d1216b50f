/* One way in which two runs, `a` and `b`, were set up differently. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

enum severity {
	SEVERITY_REQUESTED,
	SEVERITY_SUSPECT,
	SEVERITY_BLOCKING,
};

/* The parts of a run. capture/aspects compares them, and replay/core/vary.h varies them. */
enum aspect {
	ASPECT_CONDITION, /* the process's state and the machine: see conditions.h */
	ASPECT_ARGV,
	ASPECT_PROGRAM,
	ASPECT_PLACE, /* the working directory and the commit */
	ASPECT_ENV,
	ASPECT_STDIN, /* its contents; what kind of thing it is, is a condition */
	ASPECT_INJECT,
	ASPECT_FILE,
};

struct difference {
	enum aspect aspect;
	char *path;	  /* of a condition: "limits.nofile.soft" */
	const char *what; /* "env", "arg", "file", "limit", "hard-limit", "umask", "host", … */
	char *name;	  /* "nofile", "PIPE"; where `what` says it all, the same word */
	/* The two states, for showing. NULL stands for unset or absent. */
	char *a;
	char *b;
	enum severity severity; /* if a replay cannot restore it */
	bool restorable;	/* a replay can set it, so an experiment can vary it */

	/* What it takes to give `a` the state of `b`. */
	char *setting;	 /* b's exact value, or a file with b's contents; NULL for none */
	size_t position; /* of an argument, as in struct word_edit */
	size_t target;
	mode_t mode; /* of b's file */
};

struct differences {
	VEC_OF(struct difference);
};

#define cleanup_differences cleanup(differences_release)

/* Appends a blocking, restorable difference, and returns it for the caller to adjust. */
struct difference *differences_add(struct differences *differences, enum aspect aspect,
				   const char *what, const char *name, const char *a,
				   const char *b);
/* Drops those for which `is_kept`, which may adjust them, returns false. */
void differences_filter(struct differences *differences,
			bool (*is_kept)(struct difference *difference, void *context),
			void *context);
void difference_release(struct difference *difference);
void differences_release(struct differences *differences);

/* [{"what", "name", "a", "b"}] */
json_t *differences_to_json(const struct differences *differences);
