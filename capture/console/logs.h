/* Logs that a run writes to files: those named by --log, and a sanitizer's log_path. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

#define LOG_TAIL_BYTES 256

/* A log file as it was before the run, so that only what the run adds is read. */
struct log_file {
	char *path;
	bool existed;
	bool is_match; /* of a glob, so that it may be an old log that the run left alone */
	struct stat before;
	char tail[LOG_TAIL_BYTES];
	off_t followed; /* how far log_file_follow has read; -1 before it has started */
};

struct log_files {
	VEC_OF(struct log_file);
	struct strv globs; /* absolute */
};

/* Call before the run. Relative paths and globs start at `cwd`. */
void log_files_open(struct log_files *logs, const struct strv *paths, const char *cwd);
void log_files_release(struct log_files *logs);
/* Adds the files that have come to match a glob. */
void log_files_discover(struct log_files *logs);

static inline bool log_files_any(const struct log_files *logs)
{
	return logs->count > 0 || logs->globs.count > 0;
}

/* Appends to `out` some of what the run has written since the last call; false if nothing. */
bool log_file_follow(struct log_file *log, struct buf *out);
/* Copies the run's part of each into the record's logs folder. */
void log_files_collect(struct log_files *logs, struct record *record,
		       const struct secrets *secrets);
/* The same for the files that sanitizers in `env` name after the test's pid or a child's. */
void sanitizer_logs_collect(const struct strv *env, const char *cwd, pid_t test,
			    struct record *record, const struct secrets *secrets);
