/* Alarms, POSIX timers and timer descriptors. The kernel never arms them: they run on virtual time.
 */
#pragma once

#include "replay/pin/engine/tracer.h"

/* Sets off those that are due. Returns whether there were any. */
bool timers_fire(struct tracer *tracer);
/* For a process that has ended, or with `is_exec` has become another program. */
void timers_drop_process(struct tracer *tracer, pid_t pid, bool is_exec);

void timers_enter_alarm(struct tracer *tracer, struct thread *thread);
/* setitimer and getitimer. */
void timers_enter_itimer(struct tracer *tracer, struct thread *thread);
/* timer_create and timerfd_create. */
void timers_leave_create(struct tracer *tracer, struct thread *thread);
/* The settime and gettime of both kinds. */
void timers_enter_time(struct tracer *tracer, struct thread *thread);
/* timer_delete and close. */
void timers_leave_delete(struct tracer *tracer, struct thread *thread);
