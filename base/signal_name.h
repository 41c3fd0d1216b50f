/* The names of signals, without their "SIG". */
#pragma once

#include "base/alloc.h"

/* "SEGV", or the number for a signal without a name. signal_from_name gives 0 for neither. */
ALLOCATES char *signal_name(int number);
int signal_from_name(const char *name);
