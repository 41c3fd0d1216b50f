/*
 * The counts and the faults of one run, in memory that refail shares with the preloaded library of
 * every process. One piece of code so decides for system calls and for allocations, and a count
 * runs on across threads and children. Nothing here allocates or takes a lock.
 */
#pragma once

#include <stdatomic.h>

#include "capture/stacks/call_path.h"

#define CALL_TABLE_FILE "calls"
#define RULE_LIMIT 64
#define FAULT_LIMIT 128	  /* distinct call paths that are reported */
#define SURVEY_LIMIT 8192 /* distinct call paths that a survey lists */
/* Once a rule has fired so often, its further faults are only counted: unwinding takes time. */
#define UNWIND_LIMIT 1000

enum allocator {
	ALLOCATOR_NONE, /* a system call */
	ALLOCATOR_MALLOC,
	ALLOCATOR_CALLOC,
	ALLOCATOR_REALLOC,
	ALLOCATOR_COUNT,
};

extern const char *const allocator_names[ALLOCATOR_COUNT];

enum action {
	ACTION_FAIL,
	ACTION_SURVEY, /* fail nothing, and list each distinct call path */
	ACTION_SEED,   /* answer getrandom from a seeded stream */
};

/* Which calls a rule picks. They are numbered from 1. */
struct trigger {
	enum action action;
	enum allocator allocator;
	int error;
	uint64_t first;
	uint64_t last;
	uint64_t step;
	uint64_t site; /* only calls by this call path are counted; 0 for all */
};

struct call_table_rule {
	struct trigger trigger;
	_Atomic uint64_t calls;
	_Atomic uint64_t fired;
	_Atomic bool threaded; /* a thread other than the first of a process made a surveyed call */
};

/* A call path, and the first call that came by it. */
struct call_table_site {
	_Atomic uint64_t key; /* 0 while the slot is free */
	_Atomic uint64_t count;
	uint64_t id;
	uint64_t occurrence;
	uint64_t order;
	uint32_t rule;
};

struct call_table_fault {
	char file[1024];
	char frames[CALL_PATH_TEXT_SIZE];
};

struct call_table {
	uint32_t rule_count;
	struct call_table_rule rules[RULE_LIMIT];
	_Atomic uint64_t next_order;
	_Atomic bool overflowed;
	_Atomic bool preloaded;
	_Atomic bool unreachable_allocator;
	struct call_table_site surveyed[SURVEY_LIMIT];
	struct call_table_site fault_sites[FAULT_LIMIT];
	struct call_table_fault faults[FAULT_LIMIT];
};

/* One call that a rule names. Its path is taken only if it is needed, and at most once. */
struct attempt {
	void (*take_path)(struct attempt *attempt);
	const char *file; /* or NULL */
	bool has_path;
	/* Set by take_path. */
	bool in_side_thread;
	bool for_sanitizer; /* which prints a report through libc; it is let through */
	struct call_path path;
};

/* Counts the call. True if the rule fires, and then a fault is on the books. */
bool call_table_judge(struct call_table *table, uint32_t rule, struct attempt *attempt);
/* A sanitizer starts this program to print a report, which no fault may spoil. */
bool program_is_exempt(const char *name);
