/* Ctrl-C as a request: long commands poll for it, tidy up and give their best answer so far. */
#pragma once

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only set a flag, and calls may give EINTR. */
void interrupt_catch(void);
/* The signal that asked, or 0. */
int interrupt_pending(void);
/* Ends this process by `signal_number` itself, without a core dump of its own. */
_Noreturn void die_by_signal(int signal_number);
