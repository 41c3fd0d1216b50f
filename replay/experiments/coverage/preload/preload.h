/*
 * A library that is preloaded into a test, so that its counters are saved however it ends.
 * Compilers save them only in exit(), but leave the function that does it in the symbol table.
 * Most of this runs in a signal handler, in a process whose heap may be ruined.
 */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

/* The definition of `function` that this library hides. */
#define NEXT(function)                                                                             \
	({                                                                                         \
		static __typeof__(function) *next_;                                                \
		next_ ?: (next_ = (__typeof__(function) *)dlsym(RTLD_NEXT, #function));            \
	})

/* Opens a file in the run's folder for appending, or gives -1. */
int run_file_open(const char *name);

/* Adds the loaded modules that have source-based coverage to COVERAGE_OBJECTS_FILE. */
void modules_list_objects(void);
/* Has each loaded module write its counters. False if none has any. */
bool modules_save_counters(void);
/* Writes the calling thread's stack to a COVERAGE_STACK_PREFIX file. */
void modules_write_stack(void);

/* While this is on, the thread allocates from a reserve and leaves the program's heap alone. */
void heap_use_reserve(bool on);
