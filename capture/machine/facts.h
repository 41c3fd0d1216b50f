/* The rows of the table of machine facts, and the functions behind them. Private to this folder. */
#pragma once

#include "capture/machine/machine.h"

/* The value of a limit that is not set, or of a file that is missing. */
#define FACT_NONE "none"

/* One side of a comparison. */
struct fact_value {
	const char *text;
	const json_t *host; /* the other facts of that machine */
};

struct fact {
	const char *key;  /* in "host" */
	const char *what; /* its word in drift; NULL for a fact that is never compared */
	/* Returns NULL if the fact cannot be read. */
	char *(*capture)(const struct fact *fact, const struct machine_run *run);
	const char *source; /* for `capture` and `restore`: a file, or a cgroup controller */
	/* For two unequal texts: whether the difference matters. NULL: it always does. */
	bool (*differs)(struct fact_value a, struct fact_value b);
	/* A short form of `text`, to be read beside `other`. NULL: the text itself. */
	char *(*show)(const char *text, const char *other);
	/* NULL if it cannot be restored. */
	int (*restore)(const struct fact *fact, struct fact_value wanted, struct error *err);
};

/* system.c */
char *first_line_capture(const struct fact *fact, const struct machine_run *run);
char *seccomp_capture(const struct fact *fact, const struct machine_run *run);
char *memory_capture(const struct fact *fact, const struct machine_run *run);
bool memory_differs(struct fact_value a, struct fact_value b);
char *page_size_capture(const struct fact *fact, const struct machine_run *run);
char *load_capture(const struct fact *fact, const struct machine_run *run);
char *cpu_model_capture(const struct fact *fact, const struct machine_run *run);
char *cpu_flags_capture(const struct fact *fact, const struct machine_run *run);
char *size_show(const char *text, const char *other);
/* For lists of words: those that `other` lacks. */
char *words_show(const char *text, const char *other);
/* What follows `key` and any blanks or colons, on the first line of a file to start with it. */
char *file_field(const char *path, const char *key);

/* cgroup.c */
char *cgroup_limit_capture(const struct fact *fact, const struct machine_run *run);
char *cgroup_hits_capture(const struct fact *fact, const struct machine_run *run);
bool cgroup_pids_differ(struct fact_value a, struct fact_value b);

/* files.c */
int first_line_restore(const struct fact *fact, struct fact_value wanted, struct error *err);
char *hosts_capture(const struct fact *fact, const struct machine_run *run);
bool hosts_differ(struct fact_value a, struct fact_value b);
char *hosts_show(const char *text, const char *other);
int hosts_restore(const struct fact *fact, struct fact_value wanted, struct error *err);
char *localtime_capture(const struct fact *fact, const struct machine_run *run);
bool localtime_differs(struct fact_value a, struct fact_value b);
char *localtime_show(const char *text, const char *other);
int localtime_restore(const struct fact *fact, struct fact_value wanted, struct error *err);
char *shm_capture(const struct fact *fact, const struct machine_run *run);
int shm_restore(const struct fact *fact, struct fact_value wanted, struct error *err);

/* locales.c */
char *locales_capture(const struct fact *fact, const struct machine_run *run);
int locales_restore(const struct fact *fact, struct fact_value wanted, struct error *err);

/* namespaces.c */
int hostname_restore(const char *name, struct error *err);
char *uptime_capture(const struct fact *fact, const struct machine_run *run);
bool uptime_differs(struct fact_value a, struct fact_value b);
char *uptime_show(const char *text, const char *other);
int uptime_restore(const struct fact *fact, struct fact_value wanted, struct error *err);

/* pid.c */
char *pid_capture(const struct fact *fact, const struct machine_run *run);
char *pid_namespace_capture(const struct fact *fact, const struct machine_run *run);
bool pid_differs(struct fact_value a, struct fact_value b);
int pid_restore(const struct fact *fact, struct fact_value wanted, struct error *err);
