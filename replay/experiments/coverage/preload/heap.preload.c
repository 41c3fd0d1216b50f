/*
 * Saving counters calls malloc and fopen, and the crash may be malloc's own complaint about a
 * corrupt heap. Until then every call is passed on as a tail call, which leaves no frame behind.
 */
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "replay/experiments/coverage/preload/preload.h"

#define RESERVE_SIZE ((size_t)8 << 20)
#define HEADER_SIZE alignof(max_align_t)

static alignas(max_align_t) char reserve[RESERVE_SIZE];
static atomic_size_t reserve_used;
static __thread __attribute__((tls_model("initial-exec"))) bool use_reserve;

static struct {
	__typeof__(malloc) *malloc;
	__typeof__(calloc) *calloc;
	__typeof__(realloc) *realloc;
	__typeof__(free) *free;
} next;

void heap_use_reserve(bool on)
{
	use_reserve = on;
}

static void find_next_heap(void)
{
	if (next.free || use_reserve)
		return;
	use_reserve = true; /* dlsym may allocate */
	next.malloc = NEXT(malloc);
	next.calloc = NEXT(calloc);
	next.realloc = NEXT(realloc);
	next.free = NEXT(free);
	use_reserve = false;
}

/* Zeroed, and preceded by its size. NULL if the ordinary heap is to be used. */
static void *from_reserve(size_t size)
{
	find_next_heap();
	if (!use_reserve || size > RESERVE_SIZE)
		return NULL;
	size_t taken = (size + 2 * HEADER_SIZE - 1) / HEADER_SIZE * HEADER_SIZE;
	size_t start = atomic_fetch_add(&reserve_used, taken);

	if (start + taken > RESERVE_SIZE)
		return NULL;
	memcpy(reserve + start, &size, sizeof(size));
	return reserve + start + HEADER_SIZE;
}

static bool is_in_reserve(const void *memory)
{
	return (uintptr_t)memory - (uintptr_t)reserve < RESERVE_SIZE;
}

EXPORTED void *malloc(size_t size)
{
	return from_reserve(size) ?: next.malloc(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	size_t total = size && nmemb > SIZE_MAX / size ? SIZE_MAX : nmemb * size;

	return from_reserve(total) ?: next.calloc(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	if (!ptr)
		return from_reserve(size) ?: next.realloc(ptr, size);
	find_next_heap();
	if (!is_in_reserve(ptr))
		return next.realloc(ptr, size);

	void *moved = malloc(size);
	size_t old_size;

	memcpy(&old_size, (char *)ptr - HEADER_SIZE, sizeof(old_size));
	return moved ? memcpy(moved, ptr, old_size < size ? old_size : size) : NULL;
}

EXPORTED void free(void *ptr)
{
	find_next_heap();
	if (!use_reserve && !is_in_reserve(ptr))
		next.free(ptr);
}
