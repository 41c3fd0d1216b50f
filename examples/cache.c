/*
 * A cache that holds CACHE_SLOTS entries (default 64), and a test that looks up the keys it is
 * given. The bug: an entry is used after a later lookup has evicted it, which takes a small cache.
 * Build it with -fsanitize=address.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SLOTS 64

struct entry {
	const char *key;
	int hits;
};

static struct entry *slots[MOST_SLOTS];
static long slot_count = MOST_SLOTS;
static long oldest;

static void cache_evict(long slot)
{
	free(slots[slot]);
	slots[slot] = NULL;
}

static struct entry *cache_insert(const char *key)
{
	struct entry *entry = calloc(1, sizeof(*entry));

	if (!entry)
		abort();
	entry->key = key;
	cache_evict(oldest);
	slots[oldest] = entry;
	oldest = (oldest + 1) % slot_count;
	return entry;
}

static struct entry *cache_lookup(const char *key)
{
	for (long slot = 0; slot < slot_count; slot++)
		if (slots[slot] && strcmp(slots[slot]->key, key) == 0)
			return slots[slot];
	return cache_insert(key);
}

static void count_hit(struct entry *entry)
{
	entry->hits++;
}

int main(int argc, char **argv)
{
	const char *setting = getenv("CACHE_SLOTS");
	long wanted = setting ? strtol(setting, NULL, 10) : 0;

	if (wanted > 0 && wanted < MOST_SLOTS)
		slot_count = wanted;
	struct entry *home = cache_lookup("home");

	for (int i = 1; i < argc; i++) {
		cache_lookup(argv[i]);
		count_hit(home);
	}
	printf("cache: %d lookups\n", home->hits);
	return 0;
}
