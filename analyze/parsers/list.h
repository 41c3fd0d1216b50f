/* Every parser. Where two are triggered by one line, the earlier is asked first. */

/* Kernels and GPUs */

/* Sanitizers and valgrind */

/* Assertions and languages */

/* Test frameworks and simulators */

/* Last, whatever only looks like a failure */
PARSER(generic)
