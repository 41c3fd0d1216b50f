#include "replay/trials/load.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"

#define WORKERS_PER_CPU 2
#define BURST_SECONDS 0.002

/* Bursts with naps between them: each waking preempts the test, which steady spinning seldom does.
 */
static _Noreturn void work(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(0, ~0U, 0);
	while (getppid() == parent) {
		double until = clock_seconds() + BURST_SECONDS;

		while (clock_seconds() < until)
			continue;
		usleep(50);
	}
	_exit(0);
}

void load_start(struct load *load)
{
	pid_t parent = getpid();
	cpu_set_t cpus;
	long count = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus)
								    : sysconf(_SC_NPROCESSORS_ONLN);

	for (long i = 0; i < count * WORKERS_PER_CPU; i++) {
		pid_t pid = fork();

		if (pid == 0)
			work(parent);
		if (pid > 0)
			vec_push(&load->workers, pid);
	}
}

void load_stop(struct load *load)
{
	vec_foreach(pid, &load->workers)
		kill(*pid, SIGKILL);
	vec_foreach(pid, &load->workers)
		TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
	vec_release(&load->workers);
}
