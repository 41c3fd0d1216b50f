/*
 * How a replay departs from its record on purpose. An experiment is a replay with changes.
 * Changes are a JSON object, so that they can travel to a replay on another host. Start from
 * json_object(); NULL stands for none.
 */
#pragma once

#include "capture/record/record.h"

/* A NULL value unsets the variable. A secret's placeholder is filled in as the record's are. */
void changes_set_env(json_t *changes, const char *name, const char *value);
void changes_set_argv(json_t *changes, const struct strv *argv);
/* `path` and `value` are those of conditions_set. */
void changes_set_condition(json_t *changes, const char *path, const char *value);
/* The run sees the contents of `source` at the absolute `path`; with NULL, no file there. */
void changes_set_file(json_t *changes, const char *path, const char *source);
/* The permission bits of a file that changes_set_file supplies. */
void changes_set_mode(json_t *changes, const char *path, mode_t mode);
/* The run reads `source` in place of the recorded standard input. */
void changes_set_stdin(json_t *changes, const char *source);
/* Replaces the record's --inject rules. */
void changes_set_inject(json_t *changes, const struct strv *specs);

/* Holds the process id or the host name fixed; see replay/sandbox/pins.h. */
void changes_pin(json_t *changes, const char *pin, const char *value);

/* Today's files in place of the kept ones. */
void changes_use_current(json_t *changes);
/* What is in `replacement` today appears at the recorded path `old`. Both are absolute. */
void changes_map(json_t *changes, const char *old, const char *replacement);

/* Runs the command behind a prefix, such as valgrind. */
void changes_run_under(json_t *changes, const struct strv *prefix);
void changes_set_trace(json_t *changes);
/* Seconds; 0 for none. Without this a replay gets the recorded timeout, or a generous one. */
void changes_set_timeout(json_t *changes, double seconds);
/* Drift whose `what`, `name`, "what:name" or file name is `word`, or "all", counts as requested. */
void changes_accept_drift(json_t *changes, const char *word);
/* The same failure also needs an equal console. */
void changes_set_strict(json_t *changes);
/* The same failure needs only the same cause: line numbers and values may have moved. */
void changes_set_loose(json_t *changes);
/* The unchanged record is known to reproduce, so a miss needs no inquiry into unkept files. */
void changes_trust_unkept(json_t *changes);
void changes_refuse_namespace(json_t *changes);

/* Whether any is about the run, and not only about how it is hosted, watched or judged. */
bool changes_alter_run(const json_t *changes);
/* Makes `record`, a copy of the original, into the record of the changed run. */
int changes_apply(const json_t *changes, struct record *record, struct error *err);
