/* What test runners do with a command that they run themselves, and that a wrapper must do too. */
#pragma once

#include "base/strv.h"

/*
 * The full path that CTest would run for `command`, which need not exist. CTest tries it as a path
 * from the working directory, and then its file name in each of `folders`, a list like PATH.
 */
ALLOCATES char *ctest_find_program(const char *command, const char *folders);

/* Whether a runner only asks a test program for the names of its tests. That is no run. */
bool runner_lists_tests(const struct strv *argv);
