/*
 * The run's one seccomp listener: the kernel allows no second. Tracing, injection and the taking
 * of stacks subscribe to the calls that they need, before the run begins.
 */
#pragma once

#include "capture/process/watcher.h"
#include "capture/record/record.h"
#include "capture/trace/filter.h"
#include "capture/trace/trap.h"

struct listener;

struct subscription {
	struct filter_rule rule;
	/* Called in order of subscription, until one answers. An unanswered call goes on. */
	void (*handle)(struct watcher *owner, struct trap *trap, const void *detail);
	struct watcher *owner;
	const void *detail;
};

/* The listener joins `watchers`, which owns it. Without subscriptions it does nothing. */
struct listener *listener_add(struct watchers *watchers, struct record *record);
void listener_subscribe(struct listener *listener, struct subscription subscription);
/* Makes a refusal of seccomp keep the test from starting. Otherwise it runs unwatched. */
void listener_require(struct listener *listener);
/* For a later watcher's `in_child`. The other end calls filter_receive. */
void listener_send_copy(const struct listener *listener, int socket);
/* Why no call will be trapped, or NULL. Known to a later watcher's `in_child` and `started`. */
const char *listener_refusal(const struct listener *listener);
