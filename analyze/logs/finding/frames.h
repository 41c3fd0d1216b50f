/* Telling the user's code from the runtime's, and one spelling for a function's name. */
#pragma once

#include "analyze/logs/finding/finding.h"

/*
 * A name without return type, parameters, qualifiers, "(anonymous namespace)::", ABI tags, symbol
 * versions and the suffixes of compiler clones (".cold", ".isra.0"). Template arguments stay.
 * NULL for a placeholder such as "??" or "<null>". Not for Go, whose names hold parentheses.
 */
char *function_name_clean(const char *text, size_t length);

/*
 * False for a frame marked `library` or `unreliable`, for one that names nothing, and for the
 * sanitizers, valgrind, the C and C++ libraries and test frameworks.
 */
bool frame_is_user(const struct frame *frame);
/* The innermost frame of user code, or NULL. */
const struct frame *stack_user_frame(const struct stack *stack);

/* "fill_row", "prog+0x11a9" or "0x4011a9": whatever the frame knows. */
ALLOCATES char *frame_name(const struct frame *frame);

/* How many named frames of user code identify a stack. */
#define IDENTITY_DEPTH 3

/* The frames of a stack that count, innermost first. */
struct top_frames {
	const struct frame *items[8];
	size_t count;
};

struct top_frames stack_top_frames(const struct stack *stack, size_t depth, bool with_inlined);
/* The sorted names of the functions that recur in a stack, or NULL if none does. */
char *stack_recursion(const struct stack *stack);
