#include "replay/pin/memory/word_map.h"

#include "replay/pin/memory/mix.h"

#define FIRST_CAPACITY 64

static struct word_entry *slot_of(const struct word_map *map, uint64_t key)
{
	for (size_t i = mix(0, key);; i++) {
		struct word_entry *slot = &map->slots[i & (map->capacity - 1)];

		if (slot->key == key || !slot->key)
			return slot;
	}
}

static void grow(struct word_map *map)
{
	struct word_map old = *map;

	map->capacity = MAX_OF(2 * old.capacity, FIRST_CAPACITY);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].key)
			*slot_of(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

size_t word_map_get(const struct word_map *map, uint64_t key)
{
	return map->count ? slot_of(map, key)->value : 0;
}

size_t *word_map_at(struct word_map *map, uint64_t key)
{
	if (2 * map->count >= map->capacity)
		grow(map);
	struct word_entry *slot = slot_of(map, key);

	map->count += !slot->key;
	slot->key = key;
	return &slot->value;
}

void word_map_release(struct word_map *map)
{
	free(map->slots);
	*map = (struct word_map){ 0 };
}
