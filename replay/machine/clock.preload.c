/*
 * Moves the wall clock of a test by the nanoseconds in $REFAIL_CLOCK_OFFSET. No namespace can do
 * that. The clock keeps running, and deadlines that the test computes from it are moved back.
 *
 * A sanitizer reads the clock before any library is set up, and from inside its allocator. So the
 * clock is read without allocating, and by system call until the constructor has run.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "replay/machine/clock_offset.h"

#define NS_PER_SECOND INT64_C(1000000000)

/*
 * Defines our version of the C function `name` as moved_NAME. Declarations of these functions
 * differ between C libraries, so ours bear the name only for the linker.
 */
#define REPLACE(type, name, ...)                                                                   \
	__attribute__((visibility("default"))) type moved_##name(__VA_ARGS__) __asm__(#name);      \
	type moved_##name(__VA_ARGS__)

/* The C library's version of a function that REPLACE defines. */
#define REAL(name)                                                                                 \
	({                                                                                         \
		static void *found;                                                                \
		void *function = __atomic_load_n(&found, __ATOMIC_RELAXED) ?: find_real(#name);    \
		__atomic_store_n(&found, function, __ATOMIC_RELAXED);                              \
		(__typeof__(moved_##name) *)function;                                              \
	})

static int64_t offset_ns;
static int (*real_clock_gettime)(clockid_t, struct timespec *);

static void *find_real(const char *name)
{
#ifdef __GLIBC__
	/* Before glibc 2.36, dlsym finds the condition variables of an obsolete layout. */
	void *function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");

	if (function)
		return function;
#endif
	return dlsym(RTLD_NEXT, name);
}

__attribute__((constructor)) static void set_up(void)
{
	offset_ns = strtoll(getenv(CLOCK_OFFSET_VARIABLE) ?: "0", NULL, 10);
	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

static struct timespec add(struct timespec time, int64_t ns)
{
	int64_t fraction = time.tv_nsec + ns % NS_PER_SECOND + NS_PER_SECOND;

	time.tv_sec += ns / NS_PER_SECOND + fraction / NS_PER_SECOND - 1;
	time.tv_nsec = fraction % NS_PER_SECOND;
	return time;
}

REPLACE(int, clock_gettime, clockid_t clock, struct timespec *now)
{
	int r = real_clock_gettime ? real_clock_gettime(clock, now)
				   : (int)syscall(SYS_clock_gettime, clock, now);

	if (r == 0 &&
	    (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI))
		*now = add(*now, offset_ns);
	return r;
}

static struct timespec read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	moved_clock_gettime(clock, &now);
	return now;
}

REPLACE(time_t, time, time_t *ret)
{
	time_t now = read_clock(CLOCK_REALTIME).tv_sec;

	if (ret)
		*ret = now;
	return now;
}

REPLACE(int, gettimeofday, struct timeval *ret, struct timezone *zone)
{
	struct timespec now = read_clock(CLOCK_REALTIME);

	if (ret)
		*ret = (struct timeval){ now.tv_sec, now.tv_nsec / 1000 };
	if (zone)
		*zone = (struct timezone){ 0 };
	return 0;
}

REPLACE(int, timespec_get, struct timespec *ret, int base)
{
	*ret = read_clock(CLOCK_REALTIME);
	return base == TIME_UTC ? base : 0;
}

/*
 * A deadline as the kernel must get it. A condition variable or a timer does not tell which clock
 * it uses, but the wall clock is decades ahead of the others. Absurd values are left as they are.
 */
static const struct timespec *move_back(const struct timespec *deadline, struct timespec *moved)
{
	if (!deadline || deadline->tv_nsec < 0 || deadline->tv_nsec >= NS_PER_SECOND ||
	    deadline->tv_sec < read_clock(CLOCK_REALTIME).tv_sec / 2 ||
	    deadline->tv_sec / 2 > read_clock(CLOCK_REALTIME).tv_sec)
		return deadline;
	*moved = add(*deadline, -offset_ns);
	return moved;
}

#define MOVED(deadline) move_back(deadline, &(struct timespec){ 0 })

/* Replaces a function that waits for an object until a deadline. */
#define REPLACE_WAIT(name)                                                                         \
	REPLACE(int, name, void *object, const struct timespec *deadline)                          \
	{                                                                                          \
		return REAL(name)(object, MOVED(deadline));                                        \
	}

/* The same, for one that is also told the clock. */
#define REPLACE_CLOCK_WAIT(name)                                                                   \
	REPLACE(int, name, void *object, clockid_t clock, const struct timespec *deadline)         \
	{                                                                                          \
		return REAL(name)(object, clock, MOVED(deadline));                                 \
	}

REPLACE_WAIT(sem_timedwait)
REPLACE_WAIT(pthread_mutex_timedlock)
REPLACE_WAIT(pthread_rwlock_timedrdlock)
REPLACE_WAIT(pthread_rwlock_timedwrlock)
REPLACE_CLOCK_WAIT(sem_clockwait)
REPLACE_CLOCK_WAIT(pthread_mutex_clocklock)

REPLACE(int, pthread_cond_timedwait, void *condition, void *mutex, const struct timespec *deadline)
{
	return REAL(pthread_cond_timedwait)(condition, mutex, MOVED(deadline));
}

REPLACE(int, pthread_cond_clockwait, void *condition, void *mutex, clockid_t clock,
	const struct timespec *deadline)
{
	return REAL(pthread_cond_clockwait)(condition, mutex, clock, MOVED(deadline));
}

REPLACE(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *time,
	struct timespec *left)
{
	return REAL(clock_nanosleep)(clock, flags, flags & TIMER_ABSTIME ? MOVED(time) : time,
				     left);
}

REPLACE(int, timerfd_settime, int fd, int flags, const struct itimerspec *timer,
	struct itimerspec *old)
{
	if (!timer || !(flags & TFD_TIMER_ABSTIME))
		return REAL(timerfd_settime)(fd, flags, timer, old);
	struct itimerspec moved = { timer->it_interval, *MOVED(&timer->it_value) };

	return REAL(timerfd_settime)(fd, flags, &moved, old);
}
