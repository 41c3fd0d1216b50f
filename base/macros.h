/* Small language helpers: array sizes, scope-bound cleanup and moves of ownership. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_foreach(item, array)                                                                 \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

/* Calls release(&variable) when the variable leaves its scope. Always initialize the variable. */
#define cleanup(release) __attribute__((cleanup(release)))
#define cleanup_free cleanup(free_pointer)
#define cleanup_fd cleanup(fd_close)

/* Moves a pointer or a descriptor out of a variable, so that its cleanup does nothing. */
#define take_ptr(variable)                                                                         \
	({                                                                                         \
		__typeof__(variable) taken_ = (variable);                                          \
		(variable) = NULL;                                                                 \
		taken_;                                                                            \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd if it is open, and leaves errno alone. Not for a file that was written. */
static inline void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(take_fd(fd));
	errno = saved;
}
