#include "base/alloc.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/temporary.h"

static _Thread_local void (*failure_handler)(void);

void alloc_on_failure(void (*handler)(void))
{
	failure_handler = handler;
}

void alloc_fail(void)
{
	if (failure_handler)
		take_ptr(failure_handler)();
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	temporary_remove_all();
	_exit(2);
}

static void *checked(void *memory)
{
	if (!memory)
		alloc_fail();
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xstrdup_or_null(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		alloc_fail();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void str_replace(char **slot, char *owned)
{
	free(*slot);
	*slot = owned;
}

void alloc_warm_up(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = xmalloc(size + page);

#ifdef MADV_POPULATE_WRITE
	madvise(memory + (page - (uintptr_t)memory % page) % page, size, MADV_POPULATE_WRITE);
#endif
	free(memory);
}
