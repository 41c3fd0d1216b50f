/* What /proc says of a thread. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct task {
	char name[64];
	char state; /* as ps shows it */
	pid_t process;
	pid_t parent;
	uint64_t handled_signals; /* caught or ignored; signal n is bit n - 1 */
};

struct task_ids {
	VEC_OF(pid_t);
};

/* False if the thread is gone. */
bool task_read(pid_t tid, struct task *ret);
/* Where a thread that waits in the kernel left its own code, or 0. It need not be stopped. */
uint64_t task_waiting_address(pid_t tid);

/* Appends the threads of a process, in order of id. */
void task_list_threads(pid_t process, struct task_ids *threads);
/* Appends the living descendants of a process, parents before their children. */
void task_list_descendants(pid_t process, struct task_ids *processes);
