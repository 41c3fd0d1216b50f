/* Takes the stacks of processes, and adds them to a record's logs. */
#pragma once

#include "capture/record/record.h"

#define RECORD_STACKS RECORD_LOGS "/refail-stacks.log"

#define DUMP_PROCESS_LIMIT 64
#define DUMP_THREAD_LIMIT 256 /* of one process */
#define DUMP_SECONDS 20	      /* for all the processes of one dump */

/* A thread that is stopped with a signal that will end its process. */
struct death {
	pid_t process;
	pid_t tid;
	int signal;
	bool is_crash;	  /* the thread brought it on itself, so its stack says where */
	bool has_address; /* of the memory that it could not reach */
	uint64_t address;
	bool reraised; /* by a handler of the first signal: the crash is what that one interrupted
			*/
};

/*
 * Both leave the threads stopped, so that none sees a call of its own interrupted: the run's main
 * loop hears of each stop. Trouble becomes a warning of the record.
 */
void dump_death(const struct death *death, struct record *record);
/* Every descendant of this process. */
void dump_hang(struct record *record);
