/* What /proc says of a thread. */
#pragma once

#include "capture/process/tree.h"

struct task {
	char name[64];
	char state; /* as ps shows it */
	pid_t process;
	uint64_t handled_signals; /* caught or ignored; signal n is bit n - 1 */
};

/* False if the thread is gone. */
bool task_read(pid_t tid, struct task *ret);
/* Where a thread that waits in the kernel left its own code, or 0. It need not be stopped. */
uint64_t task_waiting_address(pid_t tid);

/* Appends the threads of a process, its first thread first. */
void task_list_threads(pid_t process, struct pids *threads);
