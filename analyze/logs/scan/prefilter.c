#include "analyze/logs/scan/prefilter.h"

#include <assert.h>

#define WINDOW 5
#define SIEVE_SIZE ((size_t)UINT16_MAX + 1)
/* False alarms that cost about as much as one tuning. */
#define ALARM_LIMIT 10000

/* The compiler makes SSE2 or NEON of these, which every x86-64 and arm64 processor has. */
typedef uint8_t bytes __attribute__((vector_size(16)));
typedef int8_t signed_bytes __attribute__((vector_size(sizeof(bytes))));
typedef uint16_t pairs __attribute__((vector_size(sizeof(bytes))));

#define PAIR_COUNT (sizeof(pairs) / sizeof(uint16_t))
#define STEP (2 * sizeof(bytes)) /* bytes looked at between two branches */

/* All digits become one. A log then has few distinct runs, and a sample shows nearly all of them.
 */
static inline pairs load_pairs(const char *at)
{
	bytes some;

	memcpy(&some, at, sizeof(some));

	bytes digits = (bytes)((signed_bytes)(some + (128 - '0')) < INT8_MIN + 10);

	return (pairs)(some | (digits & 0xf));
}

/* Of the runs of four bytes at each even distance from `at`. */
static inline pairs hash_runs(const char *at)
{
	return (load_pairs(at) * 0x79b1) ^ load_pairs(at + 2);
}

/* For a word, which has no padding. */
static uint16_t hash_run(const char *at)
{
	char padded[sizeof(bytes) + 2] = { 0 };

	memcpy(padded, at, WINDOW - 1);
	return hash_runs(padded)[0];
}

static void index_word(struct prefilter *filter, size_t index)
{
	struct prefilter_word *word = &filter->items[index];

	for (size_t run = 0; run < 2; run++) {
		uint16_t hash = hash_run(word->text + word->window + run);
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

/* Earlier samples still count, each half as much as the next. */
static void count_runs(uint32_t *seen, const char *start, const char *end)
{
	for (size_t i = 0; i < SIEVE_SIZE; i++)
		seen[i] -= seen[i] / 2;
	for (const char *at = start; at < end; at += sizeof(bytes)) {
		pairs even = hash_runs(at), odd = hash_runs(at + 1);

		for (size_t i = 0; i < PAIR_COUNT; i++) {
			seen[even[i]]++;
			seen[odd[i]]++;
		}
	}
}

static void choose_window(struct prefilter_word *word, const uint32_t *seen)
{
	uint64_t least = UINT64_MAX;

	for (uint16_t at = 0; least && at + WINDOW <= word->length; at++) {
		uint64_t cost = (uint64_t)seen[hash_run(word->text + at)] +
				seen[hash_run(word->text + at + 1)];

		if (cost < least) {
			least = cost;
			word->window = at;
		}
	}
}

bool prefilter_wants_tuning(const struct prefilter *filter)
{
	/* Some alarms no tuning can avoid, so each tuning waits longer. */
	return filter->false_alarms >= filter->tunings * ALARM_LIMIT;
}

void prefilter_tune(struct prefilter *filter, const char *start, const char *end)
{
	if (!filter->sieve) {
		filter->sieve = xmalloc(SIEVE_SIZE);
		filter->seen = xcalloc(SIEVE_SIZE, sizeof(*filter->seen));
	}
	count_runs(filter->seen, start, end);
	memset(filter->buckets, 0, sizeof(filter->buckets));
	memset(filter->sieve, 0, SIEVE_SIZE);
	vec_foreach(word, filter) {
		choose_window(word, filter->seen);
		index_word(filter, (size_t)(word - filter->items));
	}
	filter->false_alarms = 0;
	filter->tunings++;
}

void prefilter_release(struct prefilter *filter)
{
	vec_release(filter);
	free(filter->sieve);
	free(filter->seen);
}

/* Adds the owners of the words that have one of their runs at `at`. Returns whether any has. */
static bool add_owners_at(const struct prefilter *filter, uint16_t hash, const char *start,
			  const char *at, const char *end, struct owners *owners)
{
	bool found = false;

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

/* The same for each run of one step. Returns the position of the first that is a word's, or NULL.
 */
static const char *add_owners_in_step(const struct prefilter *filter, const char *start,
				      const char *step, const char *end, struct owners *owners)
{
	pairs vectors[] = { hash_runs(step), hash_runs(step + sizeof(bytes)) };
	uint16_t hashes[STEP / 2];
	const char *first = NULL;

	memcpy(hashes, vectors, sizeof(hashes));
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		if ((!filter->sieve || filter->sieve[hashes[i]]) &&
		    add_owners_at(filter, hashes[i], start, step + 2 * i, end, owners) && !first)
			first = step + 2 * i;
	return first;
}

/* The first step in which the sieve knows a run, or a position at or past `end`. */
static const char *skip_quiet_steps(const struct prefilter *filter, const char *at, const char *end)
{
	const uint8_t *sieve = filter->sieve;

	for (; sieve && at < end; at += STEP) {
		pairs vectors[] = { hash_runs(at), hash_runs(at + sizeof(bytes)) };
		uint64_t fours[STEP / 8]; /* these stay in registers, where pairs would not */
		uint8_t hits = 0;

		memcpy(fours, vectors, sizeof(fours));
#pragma GCC unroll 16
		for (size_t i = 0; i < STEP / 2; i++)
			hits |= sieve[(uint16_t)(fours[i / 4] >> 16 * (i % 4))];
		if (hits)
			break;
	}
	return at;
}

const char *prefilter_find(struct prefilter *filter, const char *start, const char *end)
{
	for (const char *at = start; (at = skip_quiet_steps(filter, at, end)) < end; at += STEP) {
		const char *hit = add_owners_in_step(filter, start, at, end, &(struct owners){ 0 });

		if (hit)
			return hit;
		filter->false_alarms++;
	}
	return NULL;
}

struct owners prefilter_owners(const struct prefilter *filter, const char *start, const char *end)
{
	struct owners owners = { 0 };

	for (const char *at = start; (at = skip_quiet_steps(filter, at, end)) < end; at += STEP)
		add_owners_in_step(filter, start, at, end, &owners);
	return owners;
}
