/*
 * Something that takes part in a run: a tracer, a fault injector, a taker of stacks.
 * Embed this struct as the first member of your own. Every hook is optional.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/strv.h"

struct watcher {
	/* Before the fork. It may add to the environment that exec gets, which is not recorded. */
	int (*prepare)(struct watcher *self, struct strv *env, struct error *err);
	/*
	 * In the child, before anything else. It may fork, stay between us and the test, and return
	 * only in the new process. `streams` are going to be the test's descriptors 0 to 2.
	 */
	int (*interpose)(struct watcher *self, const int streams[3], struct error *err);
	/* In the child, with its conditions already restored. The next step is exec. */
	int (*in_child)(struct watcher *self, struct error *err);
	/* In the parent, right after the fork. The child may not have reached exec yet. */
	int (*started)(struct watcher *self, pid_t child, struct error *err);
	/* poll found these events on `fd`. Set `fd` to -1 to hear no more of it. */
	void (*ready)(struct watcher *self, int events);
	/* waitpid reported on some process. Returns true if it was a ptrace stop, now dealt with.
	 */
	bool (*waited)(struct watcher *self, pid_t pid, int wait_status);
	/* The time is up, and every descendant of this process is about to be killed. */
	void (*timed_out)(struct watcher *self);
	/* The run is over. */
	void (*finish)(struct watcher *self);
	/* Frees the watcher, whether or not it ever started. */
	void (*destroy)(struct watcher *self);

	int fd; /* polled while the run lasts; -1 for none */
};

struct watchers {
	VEC_OF(struct watcher *);
};
