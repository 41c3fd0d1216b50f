/* What later commands store beside a run, such as its stability and its bisection. */
#pragma once

#include "capture/record/record.h"

/* The result `name`, such as RECORD_STABILITY, in a record's folder; NULL if missing or damaged. */
json_t *result_read(const char *dir, const char *name);

/*
 * Where the bisection of a pack or a read-only record goes; NULL if the user has no cache. The
 * run's times name the file, so it follows a record that moves, and no later one inherits it.
 */
char *result_cached_bisection_path(int64_t started_ns, double duration);
/* The record's own bisection if that names a commit, or else the cached one; or NULL. */
json_t *result_read_bisection(const char *dir, int64_t started_ns, double duration);

static inline json_t *record_read_bisection(const struct record *record)
{
	return result_read_bisection(record->dir, record->started_ns, record->duration);
}
