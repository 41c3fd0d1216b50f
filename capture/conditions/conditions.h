/*
 * The conditions that a process inherits, apart from argv, environment and directory.
 * One table (table.c) drives capturing, storing, restoring, comparing and `why`.
 *
 * They are held as one JSON object, whose keys are top-level keys of run.json. Every leaf is a
 * string, and a dotted path names it:
 *
 *	limits.nofile.soft  "1024" or "unlimited"     limits.nofile.hard
 *	umask               "0022"                    cpus         "0-3,8"
 *	signals.PIPE        "ignored", "blocked" or "ignored,blocked"; absent by default
 *	nice                "0"                       personality  "0x40000"
 *	capabilities.*      ids.*
 *	streams.stdin       "null", "file", "pipe", "socket", "terminal", "closed" or "other"
 *	streams.stdout      streams.stderr            the same; stderr may also be "stdout"
 *	open.24, open.tty   "open": an inherited descriptor above 2, and the controlling terminal
 *	host.*, forced.*    see capture/machine/machine.h
 */
#pragma once

#include "capture/conditions/difference.h"
#include "capture/machine/machine.h"

/* This key is not stored: a record fills it in from its "descriptors" and "has_terminal". */
#define CONDITIONS_OPEN "open"
/* Shells give out 3 to 63. Descriptors from this one up are noted only after a failure. */
#define FIRST_HIGH_DESCRIPTOR 64

/* This process's conditions. Call it before changing any of them. */
json_t *conditions_capture(void);
/* Adds the facts about the machine, which are too slow to read for every test. */
void conditions_capture_machine(json_t *conditions, const struct machine_run *run);
/* Whether a top-level key of run.json belongs to the conditions. */
bool conditions_has_key(const char *key);

const char *conditions_get(const json_t *conditions, const char *path);
/* A NULL value removes the leaf. */
void conditions_set(json_t *conditions, const char *path, const char *value);
/* How many CPUs a list such as "0-3,8" names. */
size_t conditions_count_cpus(const char *list);
/* Takes "nofile=256" or "stack=8M", as --limit does, and sets the soft limit. */
int conditions_set_limit(json_t *conditions, const char *assignment, struct error *err);

/* Raises this process's soft limits, which were meant for the test, as far as they go. True if any
 * rose. */
bool conditions_lift_own_limits(void);

/* The nearest to `wanted` that a child of this process can be given. */
json_t *conditions_fit(const json_t *wanted);
/* As machine_restore, for fitted conditions. Where the test cannot be root, they then say so. */
void conditions_restore_machine(json_t *conditions, enum machine_access access);
/* Takes on conditions that conditions_fit returned. For a child, just before exec. */
int conditions_apply(const json_t *conditions, struct error *err);

void conditions_compare(const json_t *a, const json_t *b, struct differences *out);
