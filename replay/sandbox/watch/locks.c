#include "replay/sandbox/watch/locks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/timerfd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"

#define TICK_NS 50000000
/* A call that we have let go may not have taken its lock yet, so one free tick proves nothing. */
#define FREE_TICKS_BEFORE_RELEASE 4

struct lock {
	char *path;    /* as recorded */
	bool is_flock; /* or else it is one of fcntl; neither kind sees the other */
	bool is_shared;
	off_t start; /* the range, as in struct flock */
	off_t length;
	int host;
	int copy;
	bool keeps_run_out; /* we hold the copy; or else the host's file, or neither */
	unsigned free_ticks;
};

struct locks {
	struct watcher watcher; /* its fd is a timer, which ticks while there are locks */
	const struct sandbox *sandbox;
	VEC_OF(struct lock);
};

/* `type` is F_RDLCK, F_WRLCK or F_UNLCK. False only if another holder is in the way. */
static bool set_lock(const struct lock *lock, int fd, short type)
{
	int operation = type == F_UNLCK ? LOCK_UN : type == F_RDLCK ? LOCK_SH : LOCK_EX;
	int r = lock->is_flock ? flock(fd, operation | LOCK_NB)
			       : fcntl(fd, F_OFD_SETLK,
				       &(struct flock){ .l_type = type,
							.l_start = lock->start,
							.l_len = lock->length });

	return r == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool take_on_host(const struct locks *locks, const struct lock *lock)
{
	bool is_taken = set_lock(lock, lock->host, lock->is_shared ? F_RDLCK : F_WRLCK);

	if (path_under(lock->path, locks->sandbox->record->workspace))
		set_lock(lock, lock->host, F_UNLCK);
	return is_taken;
}

static bool run_holds_copy(const struct lock *lock)
{
	struct flock holder = { .l_type = F_WRLCK, .l_start = lock->start, .l_len = lock->length };

	if (!lock->is_flock)
		return fcntl(lock->copy, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
	return !set_lock(lock, lock->copy, F_WRLCK) || !set_lock(lock, lock->copy, F_UNLCK);
}

static void lock_release(struct lock *lock)
{
	fd_close(&lock->host);
	fd_close(&lock->copy);
	free(lock->path);
}

static void set_timer(const struct locks *locks)
{
	struct timespec tick = { .tv_nsec = locks->count > 0 ? TICK_NS : 0 };

	timerfd_settime(locks->watcher.fd, 0, &(struct itimerspec){ tick, tick }, NULL);
}

static void ready(struct watcher *self, int events)
{
	struct locks *locks = (struct locks *)self;
	uint64_t ticks;

	(void)events;
	fd_read(self->fd, &ticks, sizeof(ticks));
	for (size_t i = locks->count; i-- > 0;) {
		struct lock *lock = &locks->items[i];

		if (lock->keeps_run_out) {
			lock->keeps_run_out = !take_on_host(locks, lock);
			if (!lock->keeps_run_out)
				set_lock(lock, lock->copy, F_UNLCK);
		} else if (run_holds_copy(lock)) {
			lock->free_ticks = 0;
		} else if (++lock->free_ticks == FREE_TICKS_BEFORE_RELEASE) {
			lock_release(lock);
			*lock = locks->items[--locks->count];
		}
	}
	if (locks->count == 0)
		set_timer(locks);
}

/* fcntl gives an exclusive lock only on a descriptor that could write. Nothing is written. */
static int open_for_locking(const char *path, bool must_write)
{
	return open(path, (must_write ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* NULL if the host has no such file, or if the run has that very file open. */
static struct lock *find_or_add(struct locks *locks, const struct trap *trap, struct lock wanted)
{
	cleanup_free char *opened = xasprintf("/proc/%d/fd/%d", trap->tid, (int)trap->arguments[0]);
	cleanup_free char *seen = file_link_target(opened);
	struct stat copy;
	struct stat real;

	if (!seen || seen[0] != '/')
		return NULL;
	cleanup_free char *path = layout_recorded(locks->sandbox, seen);
	cleanup_free char *host = sandbox_host_path(locks->sandbox, path);

	vec_foreach(lock, locks)
		if (lock->is_flock == wanted.is_flock && lock->start == wanted.start &&
		    lock->length == wanted.length && str_equal(lock->path, path))
			return lock;
	if (stat(opened, &copy) < 0 || stat(host, &real) < 0 ||
	    (copy.st_dev == real.st_dev && copy.st_ino == real.st_ino) ||
	    (!S_ISREG(real.st_mode) && !S_ISDIR(real.st_mode)) ||
	    (wanted.start > 0 && real.st_size > 0))
		return NULL;
	wanted.host = open_for_locking(host, !wanted.is_flock && access(host, W_OK) == 0);
	wanted.copy = open_for_locking(opened, false);
	wanted.path = take_ptr(path);
	vec_push(locks, wanted);
	set_timer(locks);
	return &locks->items[locks->count - 1];
}

/* A shared lock of fcntl is kept out only by an exclusive one, which takes a writable copy. */
static void keep_run_out(const struct locks *locks, struct lock *lock)
{
	if (!lock->is_flock && lock->is_shared) {
		cleanup_free char *path = xasprintf("/proc/self/fd/%d", lock->copy);
		int writable = open_for_locking(path, true);

		if (writable >= 0) {
			fd_close(&lock->copy);
			lock->copy = writable;
		}
	}
	lock->keeps_run_out = true;
	set_lock(lock, lock->copy, lock->is_shared ? F_WRLCK : F_RDLCK);
	effects_note(locks->sandbox->effects, lock->path, "free, as far as is known",
		     "locked by another process, which kept the replay out");
}

static void mirror(struct locks *locks, const struct trap *trap, struct lock wanted)
{
	struct lock *lock = find_or_add(locks, trap, wanted);

	if (!lock)
		return;
	lock->is_shared = wanted.is_shared;
	lock->free_ticks = 0;
	if (!take_on_host(locks, lock)) {
		keep_run_out(locks, lock);
	} else if (lock->keeps_run_out) {
		lock->keeps_run_out = false;
		set_lock(lock, lock->copy, F_UNLCK);
	}
}

static void handle_flock(struct watcher *self, struct trap *trap, const void *detail)
{
	(void)detail;
	mirror((struct locks *)self, trap,
	       (struct lock){ .is_flock = true, .is_shared = trap->arguments[1] & LOCK_SH });
}

static void handle_fcntl(struct watcher *self, struct trap *trap, const void *detail)
{
	struct flock asked;

	(void)detail;
	if (trap->is_native && trap_read(trap, trap->arguments[2], &asked, sizeof(asked)) &&
	    asked.l_type != F_UNLCK)
		mirror((struct locks *)self, trap,
		       (struct lock){ .is_shared = asked.l_type == F_RDLCK,
				      .start = asked.l_start,
				      .length = asked.l_len });
}

static void destroy(struct watcher *self)
{
	struct locks *locks = (struct locks *)self;

	vec_foreach(lock, locks)
		lock_release(lock);
	vec_release(locks);
	fd_close(&self->fd);
	free(locks);
}

void locks_add(struct watchers *watchers, struct listener *listener, const struct sandbox *sandbox)
{
	static const uint32_t commands[] = { F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, 0 };
	struct filter_rule of_flock = { "flock", .unless_flags = LOCK_UN, .flags_argument = 1 };
	struct filter_rule of_fcntl = { "fcntl", .only_values = commands, .flags_argument = 1 };
	struct locks *locks = xcalloc(1, sizeof(*locks));

	locks->sandbox = sandbox;
	locks->watcher = (struct watcher){ .ready = ready,
					   .destroy = destroy,
					   .fd = timerfd_create(CLOCK_MONOTONIC,
								TFD_NONBLOCK | TFD_CLOEXEC) };
	vec_push(watchers, &locks->watcher);
	listener_subscribe(listener,
			   (struct subscription){ of_flock, handle_flock, &locks->watcher, NULL });
	listener_subscribe(listener,
			   (struct subscription){ of_fcntl, handle_fcntl, &locks->watcher, NULL });
}
