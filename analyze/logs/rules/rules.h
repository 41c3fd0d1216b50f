/* What a project and a record add to the built-in rules: patterns, noise and frames to ignore. */
#pragma once

#include "analyze/logs/reader/line.h"
#include "analyze/logs/rules/own_format.h"
#include "analyze/logs/rules/pattern.h"
#include "analyze/logs/rules/test_filters.h"
#include "capture/record/record.h"

#define CONFIG_NAME "refail.json"

/* What a line that matches a pattern means. */
enum meaning {
	MEANS_FAILURE,
	MEANS_PASS,	      /* a run without such a line failed */
	MEANS_IGNORE,	      /* the line is neither a finding nor a difference */
	MEANS_INFRASTRUCTURE, /* if the run failed, the machine is to blame */
	MEANS_DIAGNOSIS,      /* if the run failed, this is why */
	MEANS_SEED,	      /* the match ends in a seed, which `name` names */
};

struct line_rule {
	struct pattern *pattern;
	enum meaning meaning;
	char *name; /* this and the advice may be NULL */
	char *advice;
	char *variable; /* how a seed is given back: this is set to it, */
	char *argument; /* or this is added with the seed appended */
	bool matched;	/* set by the scan */
};

struct line_rules {
	VEC_OF(struct line_rule);
};

struct rules {
	struct line_rules lines;
	struct own_formats formats;
	struct test_filters test_filters;
	struct patterns ignored_frames;
	struct patterns noise; /* text that differs between two runs of one failure */
	char *build;	       /* a shell command, or NULL */
	struct strv keeps;     /* globs, as they are written */
	struct strv excludes;
	struct strv writable;
};

#define cleanup_rules cleanup(rules_release)

/* `record` is NULL for a bare log. A NULL `config` is looked for with config_find. */
int rules_load(struct rules *rules, const struct record *record, const char *config,
	       struct error *err);
int rules_add_settings(struct rules *rules, const struct settings *settings, struct error *err);
void rules_release(struct rules *rules);

/* A pattern may be written for the line with its prefixes or without. */
bool line_rule_matches(const struct line_rule *rule, const struct log_line *line);
bool rules_ignore_line(const struct rules *rules, const struct log_line *line);

/*
 * The refail.json that applies, or NULL: the nearest from the record's directory up to its
 * workspace, else from the caller's directory upward, else the copy inside the record. `record` may
 * be NULL. A file that belongs to another user and lies above the caller's directory is passed
 * over.
 */
char *config_find(const struct record *record);
/*
 * The "build" command and the folder to run it in; both are untouched if there is none. A record's
 * own copy of the file lies in no source tree, and does not count.
 */
int config_find_build(const struct record *record, char **ret_command, char **ret_folder,
		      struct error *err);
/* Adds "keep" and "exclude" to the record's settings. */
void config_add_keeping(struct record *record);
/* Appends the paths of "allow_write", made absolute. */
void config_list_writable(const struct record *record, struct strv *paths);
/* An error gives the file, the line and the cause. */
int config_load(struct rules *rules, const char *path, struct error *err);
