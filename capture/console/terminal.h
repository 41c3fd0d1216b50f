/* Pseudo-terminals that stand in for the terminal that a test had. */
#pragma once

#include "base/json.h"

/*
 * Opens one of the recorded size, with the modes of `model` if that is a terminal. Like a pipe,
 * ends[0] is ours and ends[1] is the test's. It passes output on byte for byte.
 */
int terminal_open(const json_t *conditions, int model, int ends[2], struct error *err);
