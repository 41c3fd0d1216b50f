/* The parts of the preloaded library. None of this is in the program itself. */
#pragma once

#include "capture/stacks/call_path.h"

void own_call_path_setup(void);
/* The calling thread's path, without the frames of this library. */
void own_call_path(struct call_path *ret);

/* Whether a function's code is in the program, rather than in a library behind a stub. */
bool is_defined_in_program(void *function);
/*
 * Rewrites the start of `function` to jump to `replacement`. *ret_original then does what
 * `function` did. It works on x86-64 only, and only for the usual prologues.
 */
bool redirect_function(void *function, void *replacement, void **ret_original);
