/* Ctrl-C as a request: long commands poll for it, tidy up and give their best answer so far. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only set a flag, and calls may give EINTR. */
void interrupt_catch(void);
/* The signal that asked, or 0. */
int interrupt_pending(void);

/* Holds back those of the signals that would end the process, while it has a child to end first. */
struct interrupt_delay {
	sigset_t before;
	sigset_t delayed;
};

struct interrupt_delay interrupt_delay_begin(void);
/* Whether one has come, caught or held back. */
bool interrupt_is_waiting(const struct interrupt_delay *delay);
void interrupt_delay_end(const struct interrupt_delay *delay);

/* Ends this process by `signal_number` itself, without a core dump of its own. */
_Noreturn void die_by_signal(int signal_number);
