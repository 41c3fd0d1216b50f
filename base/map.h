/* A hash table from strings, which it copies, to an index or a pointer. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

struct map_entry {
	char *key;
	uint64_t hash;
	union {
		size_t index;
		void *pointer;
	};
};

struct map {
	struct map_entry *slots;
	size_t count;
	size_t capacity;
};

#define cleanup_map cleanup(map_release)

/* Visits the entries in no particular order. */
#define map_foreach(entry, map)                                                                    \
	for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

/* An entry stays valid until the next map_add. A new entry's value is zero. */
struct map_entry *map_find(const struct map *map, const char *key);
struct map_entry *map_add(struct map *map, const char *key, bool *ret_is_new);
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
void map_release(struct map *map);

/* Fast and the same on every machine, but not proof against an adversary. */
uint64_t hash_bytes(const void *bytes, size_t length);
