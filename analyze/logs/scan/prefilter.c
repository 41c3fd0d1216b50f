#include "analyze/logs/scan/prefilter.h"

#include <assert.h>

#define WINDOW 5
#define STEP 16 /* bytes looked at between two branches */
#define SIEVE_BITS 16
#define SIEVE_SIZE ((size_t)1 << SIEVE_BITS)

static uint32_t hash_run(const char *at)
{
	uint32_t run;

	memcpy(&run, at, sizeof(run));
	return (run * UINT32_C(0x9e3779b1)) >> (32 - SIEVE_BITS);
}

static void index_word(struct prefilter *filter, size_t index)
{
	struct prefilter_word *word = &filter->items[index];

	for (size_t run = 0; run < 2; run++) {
		uint32_t hash = hash_run(word->text + word->window + run);
		uint16_t *bucket = &filter->buckets[hash % PREFILTER_BUCKETS];

		if (filter->sieve)
			filter->sieve[hash] = 1;
		word->next[run] = *bucket;
		*bucket = (uint16_t)(1 + 2 * index + run);
	}
}

void prefilter_add(struct prefilter *filter, const char *text, unsigned owner)
{
	size_t length = strlen(text);

	assert(length >= WINDOW);
	vec_push(filter, (struct prefilter_word){ .text = text,
						  .length = (uint16_t)length,
						  .window = (uint16_t)((length - WINDOW) / 2),
						  .owner = (uint8_t)owner });
	index_word(filter, filter->count - 1);
}

void prefilter_tune(struct prefilter *filter, const char *start, const char *end)
{
	cleanup_free uint32_t *seen = xcalloc(SIEVE_SIZE, sizeof(*seen));

	for (; end - start >= WINDOW; start++)
		seen[hash_run(start)]++;
	memset(filter->buckets, 0, sizeof(filter->buckets));
	free(filter->sieve);
	filter->sieve = xcalloc(SIEVE_SIZE, 1);
	vec_foreach(word, filter) {
		uint32_t least = UINT32_MAX;

		for (uint16_t at = 0; at + WINDOW <= word->length; at++) {
			uint32_t cost = seen[hash_run(word->text + at)] +
					seen[hash_run(word->text + at + 1)];

			if (cost < least) {
				least = cost;
				word->window = at;
			}
		}
		index_word(filter, (size_t)(word - filter->items));
	}
}

void prefilter_release(struct prefilter *filter)
{
	vec_release(filter);
	free(filter->sieve);
}

/* Adds the owners of the words that have one of their runs at `at`. Returns whether any has. */
static inline bool add_owners_at(const struct prefilter *filter, const char *start, const char *at,
				 const char *end, struct owners *owners)
{
	uint32_t hash = hash_run(at);
	bool found = false;

	if (filter->sieve && !filter->sieve[hash])
		return false;
	for (size_t link = filter->buckets[hash % PREFILTER_BUCKETS]; link;) {
		const struct prefilter_word *word = &filter->items[(link - 1) / 2];
		size_t run = (link - 1) % 2;
		ptrdiff_t before = word->window + (ptrdiff_t)run;

		if (at - start >= before && end - at >= word->length - before &&
		    at[-before] == word->text[0] &&
		    !memcmp(at - before, word->text, word->length)) {
			owners->bits[word->owner / 64] |= UINT64_C(1) << word->owner % 64;
			found = true;
		}
		link = word->next[run];
	}
	return found;
}

/* The first step in which the sieve knows a run, or a position at or past `end`. */
static const char *skip_quiet_steps(const struct prefilter *filter, const char *at, const char *end)
{
	const uint8_t *sieve = filter->sieve;

	for (; sieve && at < end; at += STEP) {
		uint8_t hits = 0;

#pragma GCC unroll 8
		for (size_t i = 0; i < STEP; i += 2)
			hits |= sieve[hash_run(at + i)];
		if (hits)
			break;
	}
	return at;
}

const char *prefilter_find(const struct prefilter *filter, const char *start, const char *end)
{
	for (const char *at = start; (at = skip_quiet_steps(filter, at, end)) < end; at += STEP)
		for (size_t i = 0; i < STEP; i += 2)
			if (add_owners_at(filter, start, at + i, end, &(struct owners){ 0 }))
				return at + i;
	return NULL;
}

struct owners prefilter_owners(const struct prefilter *filter, const char *start, const char *end)
{
	struct owners owners = { 0 };

	for (const char *at = start; (at = skip_quiet_steps(filter, at, end)) < end; at += STEP)
		for (size_t i = 0; i < STEP; i += 2)
			add_owners_at(filter, start, at + i, end, &owners);
	return owners;
}
