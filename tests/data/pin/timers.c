/* No bug: every way to wait for a time must take that time, on the clock that the test sees. */
#include "check.h"
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>

#define TAKES_AN_HOUR(call)                                                                        \
	do {                                                                                       \
		time_t before = time(NULL);                                                        \
		assert(call);                                                                      \
		assert(time(NULL) - before >= HOUR && time(NULL) - before <= HOUR + 1);            \
	} while (0)
#ifndef HOUR
#define HOUR 1
#endif

int main(void)
{
	const struct timespec hour = { .tv_sec = HOUR };
	const struct itimerspec once = { .it_value = hour };
	int ends[2], fd = timerfd_create(CLOCK_MONOTONIC, 0);
	struct epoll_event event;
	struct timespec until;
	uint64_t expirations;
	fd_set readable;
	sigset_t alarms;
	timer_t timer;
	sem_t never;

	assert(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0);
	FD_ZERO(&readable);
	FD_SET(ends[0], &readable);
	sigemptyset(&alarms);
	sigaddset(&alarms, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarms, NULL);
	timer_create(CLOCK_REALTIME, NULL, &timer);

	TAKES_AN_HOUR(sleep(HOUR) == 0);
	TAKES_AN_HOUR(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, HOUR * 1000) == 0);
	TAKES_AN_HOUR(select(ends[0] + 1, &readable, NULL, NULL, &(struct timeval){ HOUR, 0 }) ==
		      0);
	assert(!FD_ISSET(ends[0], &readable));
	TAKES_AN_HOUR(epoll_wait(epoll_create(1), &event, 1, HOUR * 1000) == 0);
	TAKES_AN_HOUR(sigtimedwait(&alarms, NULL, &hour) < 0 && errno == EAGAIN);
	TAKES_AN_HOUR(alarm(HOUR) == 0 && sigwaitinfo(&alarms, NULL) == SIGALRM);
	TAKES_AN_HOUR(!timer_settime(timer, 0, &once, NULL) && sigwaitinfo(&alarms, NULL) > 0);
	TAKES_AN_HOUR(!timerfd_settime(fd, 0, &once, NULL) && read(fd, &expirations, 8) == 8);
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += HOUR;
	TAKES_AN_HOUR(sem_timedwait(&never, &until) < 0 && errno == ETIMEDOUT);
}
