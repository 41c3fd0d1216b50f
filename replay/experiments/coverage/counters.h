/* Makes a replay save its coverage counters in a folder of its own, and reads them from there. */
#pragma once

#include "analyze/reports/coverage/gcov.h"
#include "analyze/reports/coverage/llvm.h"
#include "replay/core/changes.h"
#include "replay/experiments/coverage/replay_files.h"

/* Set `tracefile` if there is one, and zero the rest. */
struct counters {
	/* Each run writes an lcov tracefile here, under its working directory; or NULL. */
	const char *tracefile;
	char *library_dir; /* holds the library that saves the counters of a run that crashes */
	struct gcov_reader gcov;
	struct llvm_reader llvm;
	struct map builds;  /* from a program's path to the digest that it had in the first run */
	struct map digests; /* of the files that have been hashed */
};

#define cleanup_counters cleanup(counters_close)

/* `scratch` is a folder that every replay can see. */
int counters_open(struct counters *counters, const char *scratch, struct catalog *catalog,
		  struct error *err);
void counters_close(struct counters *counters);

/* Adds to `changes` what sends the counters of a replay of `record` to the new folder `dir`. */
void counters_redirect(const struct counters *counters, const struct record *record,
		       const char *dir, struct changes *changes);
/*
 * -ENODATA if the run left none. -ESTALE if they cannot be read with the files at hand, or come
 * from another build than those of an earlier call.
 */
int counters_read(struct counters *counters, const char *dir, const struct replay_files *files,
		  struct coverage *coverage, struct error *err);
