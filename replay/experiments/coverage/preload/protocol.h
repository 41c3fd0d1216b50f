/* What refail and its library inside the test agree on. */
#pragma once

/* The folder that receives one run's counters, and the files below. */
#define COVERAGE_DIR_VARIABLE "REFAIL_COVERAGE_DIR"
/* For a run that hangs: the milliseconds after which each process saves its counters and halts. */
#define COVERAGE_HALT_VARIABLE "REFAIL_COVERAGE_HALT"

/* The programs and libraries with source-based coverage, one path a line. */
#define COVERAGE_OBJECTS_FILE "objects"
/* One for each process that died or hung. A line is a hexadecimal address, a space and a path. */
#define COVERAGE_STACK_PREFIX "stack-"
/* Made by the run's first process; its time is the start of the run. */
#define COVERAGE_STARTED_FILE "started"
