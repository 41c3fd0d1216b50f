/* The ptrace requests for one thread, and the question whether it has stopped or truly sleeps. */
#pragma once

#include "replay/pin/engine/thread.h"

/* What a call returns, seen only by a tracer, when a signal has interrupted it. */
#define ERESTARTSYS 512
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

enum stop_kind {
	STOP_CALL, /* its entry or its exit */
	STOP_SIGNAL,
	STOP_CREATED, /* it has made a thread or a process */
	STOP_VFORKED,
	STOP_EXEC,
	STOP_GROUP,
	STOP_INTERRUPT,
	STOP_ASLEEP,
	STOP_DEAD,
	STOP_TICK, /* it still runs, after a few milliseconds */
};

struct stop {
	enum stop_kind kind;
	int signal;
};

/* Sets up this process's signals for waiting. `streams` are served by the replay's supervisor. */
void tracee_prepare(const int streams[3]);
/* `fd` is a copy of the seccomp listener that the supervisor serves, or negative. */
void tracee_note_listener(int fd);
int tracee_seize(pid_t pid, struct error *err);

/* With `steps` it runs one instruction, or as far as the kernel if that is a system call. */
void tracee_resume(struct thread *thread, bool steps);
void tracee_interrupt(struct thread *thread);
/* Leaves a thread in the stop that a signal asked for, until SIGCONT comes. */
void tracee_stay_stopped(struct thread *thread);
void tracee_detach(struct thread *thread);

/* For the thread that has been resumed. A stop also reads its registers. */
struct stop tracee_wait(struct thread *thread);
/* For any other: waits until it stops, dies or sleeps. Sets `*stirred` if it was not yet quiet. */
struct stop tracee_settle(struct thread *thread, bool *stirred);
/* Whether it is in a ptrace stop now. One that was left there is not, once it has been killed. */
bool tracee_is_stopped(const struct thread *thread);
/* Sleeps for up to `ns`, or until any tracee has news. */
void tracee_nap(int64_t ns);
/* The state letter that ps would show, or 0 if there is no such thread. */
char tracee_state(pid_t tid);

void tracee_set(struct thread *thread, enum register_role role, uint64_t value);
/* From a call's entry back to before its instruction. */
void tracee_cancel_call(struct thread *thread);
/* Has a thread at POSITION_CODE make a system call of ours, and returns the result. */
int64_t tracee_inject(struct thread *thread, long number,
		      const uint64_t arguments[CPU_CALL_ARGUMENTS]);

static inline bool result_is_interruption(int64_t result)
{
	return result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK);
}
