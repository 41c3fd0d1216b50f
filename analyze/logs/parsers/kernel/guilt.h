/* Which frame of a kernel stack is to blame: the first that neither reports nor merely serves. */
#pragma once

#include "analyze/logs/finding/finding.h"

/*
 * Drops the unwinder's guesses, and marks the frames above the guilty one as `library`.
 * `named` is the function that the report's first line names, or NULL.
 */
void guilt_assign(struct stack *stack, const char *named);

/* For the stack of a stalled CPU: marks the timer interrupt that noticed the stall. */
void guilt_skip_watchdog(struct stack *stack);

/* The first confirmed frame whose function begins with `prefix`, leading underscores aside. */
const struct frame *guilt_find_frame(const struct stack *stack, const char *prefix);
/* Passes over a driver's wrapper of should_fail, and over the probe that fail_function uses. */
void guilt_skip_injector(struct stack *stack);
