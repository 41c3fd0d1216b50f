#include "base/map.h"

#include <endian.h>

static uint64_t mix(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15;
	return value ^ (value >> 29);
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
	const char *at = bytes;
	uint64_t hash = mix(length + 1);
	uint64_t word;

	for (; length >= sizeof(word); at += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash ^ le64toh(word));
	}
	word = 0;
	if (length > 0)
		memcpy(&word, at, length);
	return mix(mix(hash ^ le64toh(word)));
}

static struct map_entry *slot_for(const struct map *map, const char *key, uint64_t hash)
{
	for (size_t i = hash;; i++) {
		struct map_entry *slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
			return slot;
	}
}

static void grow(struct map *map)
{
	struct map bigger = { .count = map->count, .capacity = MAX_OF(16, map->capacity * 2) };

	bigger.slots = xcalloc(bigger.capacity, sizeof(*bigger.slots));
	map_foreach(entry, map)
		*slot_for(&bigger, entry->key, entry->hash) = *entry;
	free(map->slots);
	*map = bigger;
}

struct map_entry *map_find(const struct map *map, const char *key)
{
	if (map->count == 0)
		return NULL;
	struct map_entry *slot = slot_for(map, key, hash_bytes(key, strlen(key)));

	return slot->key ? slot : NULL;
}

struct map_entry *map_add(struct map *map, const char *key, bool *ret_is_new)
{
	uint64_t hash = hash_bytes(key, strlen(key));

	if (map->count * 2 >= map->capacity)
		grow(map);
	struct map_entry *slot = slot_for(map, key, hash);

	if (ret_is_new)
		*ret_is_new = !slot->key;
	if (!slot->key) {
		*slot = (struct map_entry){ .key = xstrdup(key), .hash = hash };
		map->count++;
	}
	return slot;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
	for (size_t i = previous ? (size_t)(previous - map->slots) + 1 : 0; i < map->capacity; i++)
		if (map->slots[i].key)
			return &map->slots[i];
	return NULL;
}

void map_release(struct map *map)
{
	map_foreach(entry, map)
		free(entry->key);
	free(map->slots);
	*map = (struct map){ 0 };
}
