/* A preload that fails allocation number $FAIL_AT of those that are made on behalf of libarchive.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 6

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *ptr, size_t size) __asm__("__libc_realloc");

static long countdown;

/* The first backtrace loads a library, which allocates. */
static __attribute__((constructor)) void start(void)
{
	const char *number = getenv("FAIL_AT");
	void *frame;

	backtrace(&frame, 1);
	countdown = number ? strtol(number, NULL, 10) : 0;
}

static bool fails(void)
{
	void *frames[DEPTH];
	Dl_info place;

	for (int i = countdown > 0 ? backtrace(frames, DEPTH) : 0; i-- > 0;) {
		if (!dladdr(frames[i], &place) || !strstr(place.dli_fname, "libarchive"))
			continue;
		if (--countdown == 0)
			errno = ENOMEM;
		return countdown == 0;
	}
	return false;
}

void *malloc(size_t size)
{
	return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : real_realloc(ptr, size);
}
