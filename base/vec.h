/* Growable arrays of any type. A zeroed one is empty. Pushing may move the items. */
#pragma once

#include "base/alloc.h"

/* The members of a vector: `struct frames { VEC_OF(struct frame); };` */
#define VEC_OF(type)                                                                               \
	type *items;                                                                               \
	size_t count;                                                                              \
	size_t capacity

/* Returns `items` with room for at least `wanted` of them. */
ALLOCATES void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Appends a value and yields a pointer to the stored copy. */
#define vec_push(vec, ...)                                                                         \
	({                                                                                         \
		__typeof__(vec) vec_ = (vec);                                                      \
		__typeof__(vec_->items[0]) item_ = __VA_ARGS__;                                    \
		vec_->items =                                                                      \
			vec_grow(vec_->items, &vec_->capacity, vec_->count + 1, sizeof(item_));    \
		vec_->items[vec_->count] = item_;                                                  \
		&vec_->items[vec_->count++];                                                       \
	})

#define vec_foreach(item, vec)                                                                     \
	for (__typeof__(*(vec)->items) *item = (vec)->items;                                       \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof((vec)->items[0]), compare)    \
			  : (void)0)

/* Frees the array, but nothing that its items own. */
#define vec_release(vec)                                                                           \
	(free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))
