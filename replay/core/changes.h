/*
 * How a replay departs from its record on purpose. An experiment is a replay with changes.
 * A zeroed struct stands for none. It owns its strings, and can travel to another host as JSON.
 */
#pragma once

#include "capture/record/record.h"

struct assignment {
	char *name;
	char *value; /* NULL unsets it */
};

struct assignments {
	VEC_OF(struct assignment);
};

struct file_change {
	char *path;
	char *source; /* NULL: there is no file at `path` */
	bool has_mode;
	int mode;
};

/* A member is stored, copied and released by its row in changes.c. */
struct changes {
	/* What the run gets. */
	struct strv argv; /* empty: as recorded */
	struct strv added_arguments;
	struct assignments env;
	struct assignments conditions;
	char *input; /* a file to read in place of the recorded standard input */
	bool replaces_inject;
	struct strv inject;
	struct strv under; /* a prefix for the command, such as valgrind */
	struct pin pin;	   /* if set, the run follows its schedule */
	bool current;	   /* today's files in place of the kept ones */
	char *new_seed;	   /* replaces each seed that the run is given, and none is pinned */
	struct path_maps maps;
	struct {
		VEC_OF(struct file_change);
	} files;

	/* How it is hosted. */
	bool has_timeout; /* without one it gets the recorded timeout, or a generous one */
	double timeout;	  /* seconds; 0 for none */
	bool no_namespace;
	struct strv allow_write; /* paths at which its writes are real */
	bool unwatched;		 /* do not learn which files it uses */

	/* How it is judged. */
	struct strv accepted; /* see drift_accept */
	bool strict;	      /* the same failure also needs an equal console */
	bool loose;	      /* the same cause is enough: lines and values may have moved */
	/* The failure is known to come back with today's unkept files, so they are no drift. */
	bool trusts_unkept;
};

extern const struct field_type changes_type;

#define cleanup_changes cleanup(changes_release)

/* A NULL value unsets the variable. A secret's placeholder is filled in as the record's are. */
void changes_set_env(struct changes *changes, const char *name, const char *value);
void changes_set_argv(struct changes *changes, const struct strv *argv);
/* `path` and `value` are those of conditions_set. */
void changes_set_condition(struct changes *changes, const char *path, const char *value);
/* The run reads `source` in place of the recorded standard input; with NULL, nothing. */
void changes_set_stdin(struct changes *changes, const char *source);
/* Replaces the record's --inject rules. */
void changes_set_inject(struct changes *changes, const struct strv *specs);
/*
 * The run sees the contents of `source` at the absolute `path`; with NULL, no file there. Unless
 * the caller gives the result a mode, it has that of the file it replaces.
 */
struct file_change *changes_set_file(struct changes *changes, const char *path, const char *source);
/* What is in `replacement` today appears at the recorded path `old`. Both are absolute. */
void changes_map(struct changes *changes, const char *old, const char *replacement);
void changes_set_timeout(struct changes *changes, double seconds);

/* `changes` may be NULL. */
struct changes changes_copy(const struct changes *changes);
void changes_release(struct changes *changes);

/* Whether the run gets other files than the kept ones. */
bool changes_alter_files(const struct changes *changes);
/* Whether any is about the run, and not only about how it is hosted or judged. */
bool changes_alter_run(const struct changes *changes);
