#include "capture/trace/listener.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/text.h"

#define STREAK_WORTH_OPENING 8

/* The subscriptions to one call of one architecture. */
struct route {
	uint32_t arch;
	int number;
	VEC_OF(const struct subscription *);
};

struct listener {
	struct watcher watcher;
	struct record *record;
	struct {
		VEC_OF(struct subscription);
	} subscriptions;
	struct {
		VEC_OF(struct route);
	} routes;
	struct buf program;
	/* Carries the listener from the child. The child's end closes on exec, which dates it. */
	int our_end;
	int child_end;
	int fd_in_child;
	bool required;
	/* The thread that made the last calls, how many in a row, and its folder in /proc. */
	pid_t last_tid;
	unsigned streak;
	int process_dir;
	struct error refusal;
};

/* Where two subscriptions to a call differ in their conditions, every such call is trapped. */
static void merge_rule(struct filter_rules *rules, const struct filter_rule *rule)
{
	vec_foreach(known, rules) {
		if (!str_equal(known->syscall, rule->syscall))
			continue;
		if (known->unless_flags != rule->unless_flags)
			known->unless_flags = 0;
		if (known->only_flags != rule->only_flags)
			known->only_flags = 0;
		if (known->only_values != rule->only_values)
			known->only_values = NULL;
		return;
	}
	vec_push(rules, *rule);
}

static int refuse(struct listener *listener, int result, struct error *err)
{
	fd_close(&listener->our_end);
	return listener->required ? error_say(err, -result, "%s", listener->refusal.message) : 0;
}

static int prepare(struct watcher *self, struct strv *env, struct error *err)
{
	struct listener *listener = (struct listener *)self;
	struct filter_rules rules = { 0 };
	int ends[2] = { -1, -1 };

	(void)env;
	if (listener->subscriptions.count == 0)
		return 0;
	vec_foreach(subscription, &listener->subscriptions)
		merge_rule(&rules, &subscription->rule);
	int r = filter_compile(&rules, &listener->program, &listener->refusal);

	vec_release(&rules);
	if (r == 0 && (listener->required || !notify_is_recent()))
		r = notify_probe(&listener->refusal);
	if (r == 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		r = error_set(&listener->refusal, errno, "cannot create a socket");
	if (r < 0)
		return refuse(listener, r, err);
	listener->our_end = ends[0];
	listener->child_end = ends[1];
	return 0;
}

static int in_child(struct watcher *self, struct error *err)
{
	struct listener *listener = (struct listener *)self;

	if (listener->child_end < 0)
		return 0;
	int fd = listener->fd_in_child = filter_install(&listener->program, listener->child_end);

	if (fd < 0)
		error_set(&listener->refusal, -fd, "cannot trap system calls");
	return fd < 0 ? refuse(listener, fd, err) : 0;
}

static int started(struct watcher *self, pid_t child, struct error *err)
{
	struct listener *listener = (struct listener *)self;
	bool no_new_privs = false;

	(void)child;
	if (listener->child_end < 0)
		return 0;
	fd_close(&listener->child_end);
	int fd = filter_receive(listener->our_end, &no_new_privs, &listener->refusal);

	if (fd < 0)
		return refuse(listener, fd, err);
	/* From Linux 6.6 the test and we can take turns on one CPU, which is several times faster.
	 */
	ioctl(fd, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
	self->fd = fd;
	listener->record->seccomp =
		(struct seccomp_note){ .is_present = true, .no_new_privs = no_new_privs };
	return 0;
}

static const struct route *find_route(struct listener *listener, uint32_t arch, int number)
{
	vec_foreach(route, &listener->routes)
		if (route->number == number && route->arch == arch)
			return route;
	cleanup_free char *name = syscall_name(arch, number);
	struct route route = { .arch = arch, .number = number };

	vec_foreach(subscription, &listener->subscriptions)
		if (str_equal(subscription->rule.syscall, name))
			vec_push(&route, subscription);
	return vec_push(&listener->routes, route);
}

static bool is_before_exec(struct listener *listener)
{
	char byte;

	if (listener->our_end >= 0 && recv(listener->our_end, &byte, 1, MSG_DONTWAIT) == 0)
		fd_close(&listener->our_end);
	return listener->our_end >= 0;
}

static int open_process_dir(struct listener *listener, pid_t tid)
{
	if (tid != listener->last_tid) {
		fd_close(&listener->process_dir);
		listener->last_tid = tid;
		listener->streak = 0;
	} else if (++listener->streak == STREAK_WORTH_OPENING) {
		cleanup_free char *path = xasprintf("/proc/%d", tid);

		fd_close(&listener->process_dir);
		listener->process_dir = open(path, O_PATH | O_CLOEXEC);
	}
	return listener->process_dir;
}

static void serve_one(struct listener *listener)
{
	struct trap trap;
	uint32_t arch;
	int number;

	if (!trap_receive(listener->watcher.fd, &trap, &arch, &number))
		return;
	const struct route *route = find_route(listener, arch, number);

	trap.process_dir = open_process_dir(listener, trap.tid);
	trap.before_exec = is_before_exec(listener);
	trap.is_native = syscall_is_native(arch);
	for (size_t i = 0; i < route->count && !trap.answered; i++) {
		const struct subscription *subscription = route->items[i];

		trap.name = subscription->rule.syscall;
		if (filter_rule_applies(&subscription->rule, trap.arguments))
			subscription->handle(subscription->owner, &trap, subscription->detail);
	}
	if (!trap.answered)
		trap_continue(&trap);
}

/* POLLIN if a call waits, and POLLHUP once no process has the filter any more. */
static int poll_listener(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&entry, 1, timeout_ms)) < 0 ? POLLHUP : entry.revents;
}

static void ready(struct watcher *self, int events)
{
	if (events & POLLIN)
		serve_one((struct listener *)self);
	else if (events & POLLHUP)
		fd_close(&self->fd);
}

static void close_all_but(int kept)
{
	cleanup_strv struct strv names = { 0 };
	long fd;

	dir_list("/proc/self/fd", SIZE_MAX, &names, NULL);
	strv_foreach(name, &names)
		if (parse_long(name, &fd) && fd != kept)
			close((int)fd);
}

static _Noreturn void wave_through(int fd)
{
	struct trap trap;
	uint32_t arch;
	int number;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	close_all_but(fd);
	if (chdir("/") < 0)
		errno = 0; /* it only keeps a folder busy */
	while (!(poll_listener(fd, -1) & (POLLHUP | POLLNVAL)))
		if (trap_receive(fd, &trap, &arch, &number))
			trap_continue(&trap);
	_exit(0);
}

/*
 * A daemon that the test left behind still has the filter, and without a listener its calls would
 * fail with ENOSYS. A small process stays to let them through, and ends when the daemon does.
 */
static void finish(struct watcher *self)
{
	if (self->fd >= 0 && !(poll_listener(self->fd, 0) & POLLHUP) && fork() == 0)
		wave_through(self->fd);
	fd_close(&self->fd);
}

static void destroy(struct watcher *self)
{
	struct listener *listener = (struct listener *)self;

	fd_close(&self->fd);
	fd_close(&listener->our_end);
	fd_close(&listener->child_end);
	fd_close(&listener->process_dir);
	vec_foreach(route, &listener->routes)
		vec_release(route);
	vec_release(&listener->routes);
	vec_release(&listener->subscriptions);
	buf_release(&listener->program);
	free(listener);
}

struct listener *listener_add(struct watchers *watchers, struct record *record)
{
	struct listener *listener = xcalloc(1, sizeof(*listener));

	listener->watcher = (struct watcher){ .prepare = prepare,
					      .in_child = in_child,
					      .started = started,
					      .ready = ready,
					      .finish = finish,
					      .destroy = destroy,
					      .fd = -1 };
	listener->record = record;
	listener->our_end = listener->child_end = listener->fd_in_child = listener->process_dir =
		-1;
	vec_push(watchers, &listener->watcher);
	return listener;
}

void listener_subscribe(struct listener *listener, struct subscription subscription)
{
	vec_push(&listener->subscriptions, subscription);
}

void listener_require(struct listener *listener)
{
	listener->required = true;
}

void listener_send_copy(const struct listener *listener, int socket)
{
	filter_send(socket, listener->fd_in_child);
}

const char *listener_refusal(const struct listener *listener)
{
	return listener->refusal.code ? listener->refusal.message : NULL;
}
