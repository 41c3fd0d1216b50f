#include "capture/stacks/deaths.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "capture/stacks/dump.h"
#include "capture/stacks/task.h"

#define DEATH_LIMIT 16

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* Raised by the instruction or the call that the thread is at. */
#define FAULT_SIGNALS                                                                              \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |      \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGABRT))
/* Children die of others, such as SIGPIPE and SIGTERM, in the ordinary course of a script. */
#define NOTABLE_SIGNALS (FAULT_SIGNALS | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))
#define STOP_SIGNALS                                                                               \
	(SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS_SIGNALS                                                                           \
	(STOP_SIGNALS | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |           \
	 SIGNAL_BIT(SIGWINCH))

static bool signal_in(int number, uint64_t set)
{
	return number >= 1 && number <= 64 && (SIGNAL_BIT(number) & set);
}

bool signal_stops_process(int number)
{
	return signal_in(number, STOP_SIGNALS);
}

void deaths_see_signal(struct deaths *deaths, pid_t tid, int number)
{
	struct task task;
	siginfo_t info;

	if (signal_in(number, HARMLESS_SIGNALS) || !task_read(tid, &task) ||
	    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return;
	bool from_kernel = info.si_code > 0;
	bool is_crash =
		signal_in(number, FAULT_SIGNALS) && (from_kernel || info.si_pid == task.process);

	if (signal_in(number, task.handled_signals)) {
		deaths->in_handler = is_crash ? tid : deaths->in_handler;
		return;
	}
	if (task.process == deaths->last_dead ||
	    (task.process != deaths->root && !signal_in(number, NOTABLE_SIGNALS)))
		return;
	deaths->last_dead = task.process;
	if (++deaths->count > DEATH_LIMIT && task.process != deaths->root)
		return;
	struct death death = {
		.process = task.process,
		.tid = tid,
		.signal = number,
		.is_crash = is_crash,
		.has_address = from_kernel && (number == SIGSEGV || number == SIGBUS),
		.address = (uintptr_t)info.si_addr,
		.reraised = !from_kernel && deaths->in_handler == tid,
	};

	dump_death(&death, deaths->record);
}

void deaths_finish(const struct deaths *deaths)
{
	if (deaths->count > DEATH_LIMIT)
		record_warn(deaths->record,
			    "%u processes died of a signal; the first %d have stacks",
			    deaths->count, DEATH_LIMIT);
}
