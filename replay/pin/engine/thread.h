/* A traced thread, as the scheduler knows it. */
#pragma once

#include <sched.h>

#include "capture/elf/source.h"
#include "replay/pin/memory/space.h"

enum thread_state {
	THREAD_READY,	/* stopped by ptrace, or the one that runs */
	THREAD_DELAYED, /* stopped by ptrace until `delayed_until` */
	THREAD_HELD,	/* stopped by ptrace until the child of its vfork lets go */
	THREAD_BLOCKED, /* asleep in the kernel, or stopped by a signal */
	THREAD_DEAD,	/* a zombie */
	THREAD_GONE,	/* reaped or let go */
};

enum position {
	POSITION_CODE,
	POSITION_CALL_ENTRY, /* the kernel has not begun the call, so it can still be changed */
	POSITION_IN_CALL,
};

/* A point is a moment at which the running thread may be stopped. */
enum point_kind {
	POINT_NONE,
	POINT_START,
	POINT_WOKEN,
	POINT_RESUMED, /* its turn has come again after it was stopped */
	POINT_CALL,
	POINT_EXIT,	  /* about to end its whole process */
	POINT_AFTER_CALL, /* it has just woken or created another thread */
	POINT_SITE,
	POINT_POLL,  /* it reads the clock */
	POINT_YIELD, /* it asks for others to run */
	POINT_SPIN,  /* it can do nothing until others have run */
};

struct point {
	enum point_kind kind;
	uint64_t place;
	uint64_t object; /* at a site, the address of the lock or the memory that it is about to use
			  */
};

/* Which blocked threads a system call can wake. */
enum reach {
	REACH_NOBODY,
	REACH_FUTEXES,
	REACH_FILES, /* those that wait for a descriptor or a lock on a file */
	REACH_ALL,   /* by a signal or a death; this also finds stopped threads that were killed */
};

struct call {
	long number;
	uint64_t arguments[CPU_CALL_ARGUMENTS]; /* as the thread gave them */
	uint64_t pc;
	enum reach reach;
	bool may_sleep;	  /* it often does, so it is not worth a blocking wait */
	bool is_changed;  /* its registers must be put back at its exit */
	bool is_answered; /* the kernel skips it, and it returns `result` */
	int64_t result;
	bool is_sleep; /* it waits for time alone, or for a signal */
	bool has_timeout;
	bool has_expired;
	bool will_restart; /* a signal interrupted it; unless a handler runs, it comes again */
	bool is_restart;
	bool has_created; /* a thread or a process */
};

/* An instruction that loads and stores without a lock. See update.h. */
struct update {
	enum {
		UPDATE_NONE,
		UPDATE_ARRIVED,
		UPDATE_LOADED,
		UPDATE_STORING
	} stage;
	struct point site;
	uint64_t pc;
	size_t length;
	uint64_t loaded;
	uint64_t lost; /* what other threads have stored since */
};

struct thread {
	pid_t tid;
	pid_t pid;
	int number;
	int process_number;
	struct space *space;
	const struct module *program; /* NULL if it is no ELF file that we can read */
	enum thread_state state;
	int64_t deadline; /* of its call's timeout, in virtual time */
	int64_t delayed_until;
	struct thread *vfork_parent;

	/* Under ptrace. While it is blocked, the registers are those of the call's entry. */
	struct registers registers;
	bool has_new_registers;
	enum position position;
	struct call call;
	int signal; /* to deliver when it goes on */
	bool is_running;
	bool is_stepping;
	bool is_interrupted;	 /* a PTRACE_INTERRUPT is on its way */
	bool is_group_stopped;	 /* by SIGSTOP or the like */
	bool is_past_breakpoint; /* the one at its PC is dealt with, and must not trap again */
	uint64_t lifted;	 /* the breakpoint that is out of the code while it steps */

	/* For scheduling. */
	struct point point; /* reached, but not yet decided */
	struct update update;
	struct word_map visits;
	uint64_t queued;     /* the lowest goes first */
	uint64_t stopped_at; /* the run's count of points when it was forced to stop, or 0 */
	uint64_t priority;
	uint64_t next_object; /* that of its latest point */
	unsigned passed_over;
	uint64_t delay_places; /* at which it could have been held up */
	bool has_woken;	       /* during the present search for wake-ups */
	bool skips_call_point; /* it has passed that point, and was sent back to take a signal */
	uint64_t signals_seen; /* the run's count of signals when it reached its call */
	unsigned polls;	       /* since it last did anything that others can see */
	unsigned private_calls;
	uint64_t spin_state;
	size_t step_to_locate; /* one more than the index of the step that lacks its place */
	bool is_newborn;       /* a thread, not a process, that has not run yet */
	struct source_place birthplace;

	uint64_t random_state;
	cpu_set_t affinity;
	unsigned watchpoints_version;
};

struct threads {
	VEC_OF(struct thread *);
};
