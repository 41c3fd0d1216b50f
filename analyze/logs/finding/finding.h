/* One report in a log. Every parser makes this one type, and all that follows reads only it. */
#pragma once

#include "base/json.h"

/* More than these are dropped, and the finding says so. */
#define STACK_FRAME_LIMIT 128
#define FINDING_STACK_LIMIT 16

/* Strings are owned. What the log does not show is NULL or 0. */
struct frame {
	char *function; /* as function_name_clean gives it */
	char *file;
	long line;
	long column;

	uint64_t address;
	char *module; /* a path, or the name of a kernel module */
	uint64_t module_offset;
	char *build_id;
	char *symbol;		/* what the offset counts from: "name.cold", as printed */
	uint64_t symbol_offset; /* function+0x1f/0x80 */
	uint64_t symbol_size;
	bool returns; /* the address is where a call returns to, so the call lies just before it */

	bool inlined; /* into the frame that follows it */
	/*
	 * Not the user's code: a runtime, a library or reporting machinery. A parser sets it for
	 * what only it knows; frame_is_user knows the C and C++ runtimes.
	 */
	bool library;
	bool unreliable; /* a guess of the unwinder, such as the kernel's "? name" */
	/* Only shown: an inlined kernel function, which a log without symbols would not have. */
	bool aside;
};

/* Innermost frame first. */
struct stack {
	VEC_OF(struct frame);
	char *role;	 /* one word: "access", "freed", "allocated", "previous", "thread", … */
	char *heading;	 /* the tool's own line above it, or NULL */
	bool identifies; /* part of the finding's identity; the others are only shown */
	size_t dropped;	 /* frames past the limit */
};

struct stacks {
	VEC_OF(struct stack);
};

enum finding_weight {
	WEIGHT_FAILURE, /* it fails the run, and says why */
	/*
	 * It fails the run, but does not say why. With a `test`, it is a harness's verdict on that
	 * test. Without, it is a closing count, make's "Error 1" or a library's stop routine.
	 */
	WEIGHT_VERDICT,
	WEIGHT_CONTEXT, /* it fails nothing: an injected fault, a diagnosis, a stack that we took */
};

enum finding_leak {
	LEAK_NONE,
	LEAK_DIRECT,
	LEAK_INDIRECT, /* or only possible: which of these a run has varies with its data */
};

/* How the identifying stacks of two findings are compared. */
enum finding_match {
	MATCH_UNORDERED = 1 << 0, /* in any order, as the two sides of a race */
	MATCH_OFFSET = 1 << 1,	  /* two sites in one function differ by symbol_offset */
	MATCH_RECURSION = 1 << 2, /* by the functions that repeat, whichever is on top */
};

/* The kinds that the engine itself treats specially. */
#define KIND_INJECTION "fault-injection"
#define KIND_DIAGNOSIS "diagnosis"
#define KIND_TEST "test"
/* Stacks that refail took. Only a crash's can tell two failures apart, if both runs have one. */
#define KIND_CRASH "crash"
#define KIND_HANG "hang"
#define KIND_STACKS "stacks"

/*
 * A finding's identity is its kind, its type, its `check`, and the top frames of user code in its
 * identifying stacks, or else its function, file and line. docs/same-failure.md has the rules.
 */
struct finding {
	const char *kind; /* a string literal: "asan", "kasan", "assert", "test", "hdl", … */
	char *type;	  /* the tool's own words, or NULL */
	char *message;	  /* for people; it may have several lines */

	/*
	 * Where it happened. What a parser leaves NULL is filled in from the first frame of user
	 * code in the first stack, after symbols are resolved. A NULL title is composed then too.
	 */
	char *function;
	char *file;
	long line;
	char *title;

	/*
	 * The test case that it belongs to, named as the harness's filter takes it. If a parser
	 * leaves it NULL, it becomes the case in whose lines the finding begins; see
	 * scan_case_begin.
	 */
	char *test;
	bool whole_program; /* `test` is a program with cases of its own, as under CTest or Meson */

	/*
	 * Text that must be equal in the same failure: an asserted expression, or a message with
	 * its cycle. The engine masks addresses, pids and the like in it. Leave out what may vary
	 * at one site, such as the size of an overflow. NULL if the frames say it all.
	 */
	char *check;
	/* What an assertion met, masked as `check` is. It counts where both findings show it. */
	char *values;
	/*
	 * The looser text that merges repeats in one log and groups failures across runs, used
	 * verbatim. NULL stands for `check` with every number masked, which is nearly always right.
	 */
	char *cause;
	struct stacks stacks;
	unsigned match; /* enum finding_match */

	enum finding_weight weight;
	enum finding_leak leak;
	bool fatal;	     /* the process or the kernel ended with it */
	bool expected;	     /* by the harness; set with finding_mark_expected */
	bool quoted;	     /* only a TAP comment has it, so a run that exits 0 expected it */
	bool infrastructure; /* a diagnosis that blames the machine, not the test */
	char *damage;	     /* why the report is cut off or garbled, or NULL */
	json_t *details;     /* the kind's own fields, which join its JSON object; or NULL */

	uint64_t count; /* how often it was reported; 0 is taken as 1 */
	uint64_t first_line;
	uint64_t last_line;

	/* The engine sets the rest. */
	char *log; /* the name of a record's further log; NULL for the console */
	char *signature;
	char *group;
	char *check_site; /* see finding_check_site */
	bool explained;	  /* a verdict for which another finding gives the reason */
	bool required;	  /* another run has the same failure only if it has this finding too */
};

struct findings {
	VEC_OF(struct finding);
};

#define cleanup_finding cleanup(finding_release)
#define cleanup_findings cleanup(findings_release)

/* Each release leaves a zeroed struct, ready for use again. */
void frame_release(struct frame *frame);
void stack_release(struct stack *stack);
void finding_release(struct finding *finding);
void findings_release(struct findings *findings);

/* Takes over what `frame` owns, and zeroes it. */
void stack_add_frame(struct stack *stack, struct frame *frame);

/*
 * The result stays valid until the next stack is added. At the limit, the last stack is emptied and
 * used again.
 */
struct stack *finding_add_stack(struct finding *finding, const char *role, bool identifies);
/* Both give NULL if there is none. */
struct stack *finding_last_stack(const struct finding *finding);
struct stack *finding_find_stack(const struct finding *finding, const char *role);

/* Takes over the reference to `value`. */
void finding_set_detail(struct finding *finding, const char *key, json_t *value);
/* Adds a line to the message, up to a few KiB. */
void finding_add_message(struct finding *finding, const char *text);
/* Keeps the first reason that it is given. */
PRINTF_LIKE(2, 3) void finding_set_damage(struct finding *finding, const char *format, ...);

/* For XFAIL, should_fail and the like: the finding is still shown, but fails no run. */
void finding_mark_expected(struct finding *finding);

static inline bool finding_fails(const struct finding *finding)
{
	return finding->weight != WEIGHT_CONTEXT;
}

json_t *finding_to_json(const struct finding *finding);
json_t *findings_to_json(const struct findings *findings);
