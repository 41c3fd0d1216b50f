/* A hash table from words other than 0 to counts. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

struct word_map {
	struct word_entry {
		uint64_t key;
		size_t value;
	} * slots;
	size_t count;
	size_t capacity;
};

/* 0 if the key is missing. */
size_t word_map_get(const struct word_map *map, uint64_t key);
/* The key's value, which starts as 0. The pointer is valid until the next call. */
size_t *word_map_at(struct word_map *map, uint64_t key);
void word_map_release(struct word_map *map);
