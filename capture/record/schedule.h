/*
 * What a pinned record stores: the schedule that decides every source of chance in a run, and the
 * log of what the scheduler saw when it followed that schedule. replay/pin uses both.
 */
#pragma once

#include "base/fields.h"

/* Raise it whenever the same schedule would give another run. */
#define SCHEDULER_VERSION 1

/* The sources of chance other than the order of threads. Each has one value in a schedule. */
enum chance_kind {
	CHANCE_CLOCK,	/* nanoseconds since 1970 at the start */
	CHANCE_RANDOM,	/* seeds getrandom, /dev/urandom, AT_RANDOM and RDRAND */
	CHANCE_PID,	/* of the first process; 0 leaves it alone */
	CHANCE_LAYOUT,	/* seeds the addresses of the program, heap, stack and mappings */
	CHANCE_LISTING, /* seeds the order of directory entries; 0 sorts them by name */
	CHANCE_COUNT,
};

/* What the scheduler met and could not decide. */
enum loose {
	LOOSE_SPIN,
	LOOSE_OUTSIDE,
	LOOSE_PID,
	LOOSE_LAYOUT,
	LOOSE_CPU_TIMER,
	LOOSE_IO_URING,
	LOOSE_PTRACE,
	LOOSE_COUNT,
};

/* One departure from the plain order, in which a thread runs until it has to wait. */
struct forced_switch {
	int thread;	/* threads and processes are numbered from 1, in order of creation */
	uint64_t place; /* a system call or an instruction, whatever the address layout */
	int visit;	/* the thread's how-manieth time there */
	int next;	/* the thread that runs instead; 0 if this is a delay */
	int64_t delay_ns;
};

struct forced_switches {
	VEC_OF(struct forced_switch);
};

struct code_places {
	VEC_OF(uint64_t);
};

struct schedule {
	int version;   /* 0 if the run is not under the scheduler */
	uint64_t seed; /* chooses the sites, and the switches unless they are listed */
	uint64_t chance[CHANCE_COUNT];
	bool is_listed;
	struct forced_switches switches;
	struct strv aims;	    /* functions whose memory accesses are always sites */
	struct code_places sharing; /* functions in which earlier seeds saw threads share memory */
	struct code_places spins;   /* loops that are known to wait for another thread */
	int64_t longest_delay_ns;
	int64_t patience_ns;   /* CPU time after which a thread is preempted wherever it is */
	int64_t time_limit_ns; /* virtual time spent waiting, after which the run is hung */
	bool wants_switches;   /* log the forced switches, as a list that gives the same run */
	bool wants_steps;      /* log the forced steps, and the few others up to `last_step` */
	uint64_t last_step;
};

/* Why a thread stopped running. */
enum step_reason {
	STEP_STOPPED,
	STEP_DELAYED,
	STEP_SLEPT,
	STEP_WAITED,
	STEP_YIELDED,
	STEP_ENDED,
	STEP_REASON_COUNT,
};

/* One thread gives way to another. The strings are NULL where nothing is known. */
struct schedule_step {
	enum step_reason reason;
	int thread;
	int64_t delay_ns;
	char *program; /* the name of the file that it ran */
	char *function;
	char *file;
	int line;
	bool is_halfway; /* between the load and the store of one instruction */
	bool is_newborn; /* it has not run yet, and the place is where it was created */
	char *call;	 /* the system call that it is at */
	int next;
	char *next_function;
};

struct schedule_steps {
	VEC_OF(struct schedule_step);
};

struct schedule_log {
	bool is_complete; /* the scheduler saw the run to its end */
	bool has_hung;
	uint64_t hash; /* of every point that a thread passed, in order */
	uint64_t points;
	uint64_t failure_step; /* how many steps were taken before `failed_process` ended */
	int threads;
	bool has_threads; /* in one process; otherwise every thread is a process */
	int first_pid;
	int failed_process; /* the one whose end best explains a failure, or 0 */
	char *failed_program;
	int used_chance;       /* a bit for each enum chance_kind that the run asked for */
	int loose;	       /* a bit for each enum loose */
	char *random_sample;   /* the source and the first bytes of the last random input */
	bool has_all_switches; /* `switches` is not cut short */
	struct forced_switches switches;
	struct code_places sharing; /* functions in which threads shared memory */
	struct code_places spins;   /* where LOOSE_SPIN was met */
	struct schedule_steps steps;
};

/* How many seeds a search tried, and how many of them gave the failure. */
struct seed_search {
	uint64_t tried;
	uint64_t failed;
};

/* The member of a record. */
struct pin {
	struct schedule schedule;
	struct schedule_log log;
	/* Set by `refail pin` on the record that it writes. */
	int needed_chance; /* a bit for each enum chance_kind that the failure depends on */
	struct seed_search search;
};

extern const struct field_type schedule_type, schedule_log_type, seed_search_type, pin_type;

#define cleanup_schedule cleanup(schedule_release)
#define cleanup_schedule_log cleanup(schedule_log_release)
#define cleanup_pin cleanup(pin_release)

const char *chance_name(enum chance_kind source);
const char *step_reason_name(enum step_reason reason);
/* A clause such as "it waits for something outside the test". */
const char *loose_text(enum loose what);

static inline bool step_is_forced(const struct schedule_step *step)
{
	return step->reason == STEP_STOPPED || step->reason == STEP_DELAYED;
}

static inline bool pin_is_set(const struct pin *pin)
{
	return pin->schedule.version != 0;
}

/* Returns whether the place is new. */
bool code_places_add(struct code_places *places, uint64_t place);
bool code_places_have(const struct code_places *places, uint64_t place);

struct schedule schedule_copy(const struct schedule *schedule);
void schedule_release(struct schedule *schedule);
void schedule_log_release(struct schedule_log *log);
void pin_release(struct pin *pin);
