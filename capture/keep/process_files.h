/*
 * A rare look at the processes of a long run, through /proc, which the test cannot notice. It shows
 * the real programs behind a wrapper such as make, with their arguments and open files.
 */
#pragma once

#include "capture/record/record.h"

/* Absolute paths outside the system. */
struct process_files {
	struct strv code; /* programs and mapped files */
	struct strv data; /* working directories, files open for reading, and words of arguments */
	struct map known;
};

/* Looks at the test's process and at all below it. */
void process_files_sample(struct process_files *files, const struct record *record, pid_t test);
/* When the next look is due, in seconds since the start, for a run that has lasted `elapsed`. */
double process_files_next_due(double elapsed);
void process_files_release(struct process_files *files);
