/* A program that has just been executed: its addresses, and what the kernel told it. */
#pragma once

#include "replay/pin/engine/tracer.h"

/*
 * Call at the exit of a successful exec. It hides the vDSO, so that the program asks the kernel
 * for the time; seeds AT_RANDOM; and moves the program, stack, heap and mappings by the seed.
 */
void layout_arrange(struct tracer *tracer, struct thread *thread);
