/* Allocators that never return NULL. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *memory, size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t length);
ALLOCATES PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
ALLOCATES PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);

/* Has the kernel map the next `size` bytes of the heap at once, which costs less than page by page.
 */
void alloc_warm_up(size_t size);

/* Like xstrdup, but NULL stays NULL. */
char *xstrdup_or_null(const char *text);

/* Frees *slot and stores `owned` there. */
void str_replace(char **slot, char *owned);

/*
 * When memory runs out the process says so and exits 2. One that has a duty left, such as a child
 * to wait for, sets a handler, which must not return. Each thread has its own.
 */
void alloc_on_failure(void (*handler)(void));
_Noreturn void alloc_fail(void);
