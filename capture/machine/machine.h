/*
 * Facts about the machine that a test ran on. One table (table.c) captures, compares and restores
 * them. They are leaves of a record's conditions, under "host", so every value is a
 * string. A fact that either of two records lacks is not compared.
 *
 * Only the names from uname(2) are read for every run. The rest are read after a
 * failure, and after a replay.
 */
#pragma once

#include <sys/types.h>

#include "base/json.h"

/*
 * Conditions that tell a replay to go beyond the facts that it restores by itself. A replay's
 * record keeps those that took effect, so that a replay of it has them too.
 */
#define FORCED_PID "forced.pid"
#define FORCED_HOSTNAME "forced.hostname"
#define FORCED_CLOCK "forced.clock" /* when the test starts, in nanoseconds since 1970 */
#define FORCED_HERE "forced.here"   /* any value: restore no fact of the recorded machine */

/* The test whose machine is described. Zeroed, it stands for one that is about to start. */
struct machine_run {
	pid_t pid;
	double duration;
};

struct machine_difference {
	const char *what;
	char *a; /* the two values, shortened for a person to read */
	char *b;
	bool restorable;
};

/* Each returns the value of "host". */
json_t *machine_capture_names(void);
json_t *machine_capture(const struct machine_run *run);

/* Whether the fact at `path` differs enough to matter. If so, the caller frees ret->a and b. */
bool machine_compare(const char *path, const json_t *a, const json_t *b,
		     struct machine_difference *ret);

enum machine_access {
	MACHINE_SHARED,	     /* there is no namespace, so nothing can be restored */
	MACHINE_INTERACTIVE, /* job control needs the caller's process ids, unless one is forced */
	MACHINE_PRIVATE,
};

/*
 * For the process that will start a replayed test, with SIGTERM blocked. Unless `access` is
 * MACHINE_SHARED, it must have a mount namespace of its own, and the right to mount in it.
 *
 * Restores each fact that differs, where this machine allows it. A failure is no error: it shows
 * when the facts are captured again. `conditions` lose the recorded facts, and what could not be
 * forced. To give the test its process id this forks. Then only the child returns; the parent
 * passes SIGTERM on, and exits when the child does.
 */
void machine_restore(json_t *conditions, enum machine_access access);
/* Makes the next child of that process get the restored process id. False if there is none. */
bool machine_reserve_pid(void);
/* For the test's own process: makes it root of a new user namespace, with the group id `gid`. */
int machine_become_root(const char *gid, struct error *err);

/* Each restores a made-up value, to see whether that works, in a namespace as described above. */
int machine_try_files(struct error *err);
int machine_try_root(struct error *err);
int machine_try_pid(struct error *err);
int machine_try_uptime(struct error *err);
int machine_try_hostname(struct error *err);
