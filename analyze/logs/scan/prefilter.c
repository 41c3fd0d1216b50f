#include "analyze/logs/scan/prefilter.h"

#include <assert.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define WINDOW 5
#define SIEVE_SIZE ((size_t)UINT16_MAX + 1)
/* False alarms that cost about as much as one tuning. */
#define ALARM_LIMIT 3000

/* For the hash. Any odd numbers would do. */
static const uint16_t factors[] = { 0x79b1, 0x9e37, 0x85eb, 0xc2b3 };

/* The compiler makes SSE2 or NEON of these, which every x86-64 and arm64 processor has. */
typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint16_t pairs __attribute__((vector_size(sizeof(bytes))));

#define PAIR_COUNT (sizeof(pairs) / sizeof(uint16_t))
#define STEP (2 * sizeof(bytes)) /* bytes looked at between two branches */

/* All digits become one. A log then has few distinct runs, and a sample shows nearly all of them.
 */
static inline pairs load_pairs(const char *at)
{
	bytes some;

	memcpy(&some, at, sizeof(some));
	some ^= '0';
#ifdef __SSE2__
	return (pairs)_mm_max_epu8((__m128i)some, _mm_set1_epi8(9));
#else
	bytes digits = (bytes)(some <= 9);

	return (pairs)((some & ~digits) | (digits & 9));
#endif
}

/* Of the runs of four bytes at each even distance from `at`. */
static inline pairs hash_runs(const char *at, uint16_t factor)
{
	return (load_pairs(at) * factor) ^ load_pairs(at + 2);
}

/* For a word, which has no padding. */
static uint16_t hash_run(const char *at, uint16_t factor)
{
	char padded[sizeof(bytes) + 2] = { 0 };

	memcpy(padded, at, WINDOW - 1);
	return hash_runs(padded, factor)[0];
}

static void index_word(struct prefilter *filter, size_t index)
{
	struct prefilter_word *word = &filter->items[index];

	for (size_t run = 0; run < 2; run++) {
		uint16_t hash = hash_run(word->text + word->window + run, filter->factor);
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
	filter->factor = filter->factor ?: factors[0];
	vec_push(filter, (struct prefilter_word){ .text = text,
						  .length = (uint16_t)length,
						  .window = (uint16_t)((length - WINDOW) / 2),
						  .owner = (uint8_t)owner });
	memcpy(filter->items[filter->count - 1].head, text, sizeof(filter->items->head));
	index_word(filter, filter->count - 1);
}

/* The runs at even positions are as good a sample as all. */
static void count_runs(struct prefilter *filter, const char *start, const char *end)
{
	for (const char *at = start; at < end; at += sizeof(bytes)) {
		pairs hashes = hash_runs(at, filter->factor);

		for (size_t i = 0; i < PAIR_COUNT; i++)
			filter->seen[hashes[i]]++;
	}
}

static uint32_t times_seen(const struct prefilter *filter, const char *run)
{
	return filter->seen[hash_run(run, filter->factor)];
}

/* Gives each word its rarest window. Returns how often those were seen. */
static uint64_t choose_windows(struct prefilter *filter)
{
	uint64_t total = 0;

	vec_foreach(word, filter) {
		uint64_t least = UINT64_MAX;

		for (uint16_t at = 0; least && at + WINDOW <= word->length; at++) {
			uint64_t cost = (uint64_t)times_seen(filter, word->text + at) +
					times_seen(filter, word->text + at + 1);

			if (cost < least) {
				least = cost;
				word->window = at;
			}
		}
		total += least;
	}
	return total;
}

/* A short word has no choice of window. Only another hash parts it from a common run. */
static void choose_factor(struct prefilter *filter, const char *start, const char *end)
{
	uint64_t least = UINT64_MAX;
	uint16_t best = factors[0];

	array_foreach(factor, factors) {
		filter->factor = *factor;
		memset(filter->seen, 0, SIEVE_SIZE * sizeof(*filter->seen));
		count_runs(filter, start, end);

		uint64_t cost = choose_windows(filter);

		if (cost < least) {
			least = cost;
			best = *factor;
		}
	}
	filter->factor = best;
	memset(filter->seen, 0, SIEVE_SIZE * sizeof(*filter->seen));
}

bool prefilter_wants_tuning(const struct prefilter *filter)
{
	/* Some alarms no tuning can avoid, so each tuning waits longer. */
	return filter->false_alarms >= filter->tunings * ALARM_LIMIT;
}

void prefilter_tune(struct prefilter *filter, const char *start, const char *end)
{
	if (!filter->tunings) {
		filter->sieve = xmalloc(SIEVE_SIZE);
		filter->seen = xcalloc(SIEVE_SIZE, sizeof(*filter->seen));
	}
	/* Most logs end before a second tuning, and later ones would lose too many counts. */
	if (filter->tunings == 1)
		choose_factor(filter, start, end);
	count_runs(filter, start, end);
	choose_windows(filter);
	memset(filter->buckets, 0, sizeof(filter->buckets));
	memset(filter->sieve, 0, SIEVE_SIZE);
	for (size_t i = 0; i < filter->count; i++)
		index_word(filter, i);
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
		    !memcmp(at - before, word->head, sizeof(word->head)) &&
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
	pairs vectors[] = { hash_runs(step, filter->factor),
			    hash_runs(step + sizeof(bytes), filter->factor) };
	uint16_t hashes[STEP / 2];
	unsigned known = filter->sieve ? 0 : UINT16_MAX; /* a bit for each run */
	const char *first = NULL;

	memcpy(hashes, vectors, sizeof(hashes));
	if (filter->sieve) {
#pragma GCC unroll 16
		for (size_t i = ARRAY_SIZE(hashes); i-- > 0;)
			known = 2 * known + filter->sieve[hashes[i]];
	}
	for (; known; known &= known - 1) {
		size_t i = (size_t)__builtin_ctz(known);

		if (add_owners_at(filter, hashes[i], start, step + 2 * i, end, owners) && !first)
			first = step + 2 * i;
	}
	return first;
}

/* The first step in which the sieve knows a run, or a position at or past `end`. */
static const char *skip_quiet_steps(const struct prefilter *filter, const char *at, const char *end)
{
	const uint8_t *sieve = filter->sieve;
	uint16_t factor = filter->factor;

	for (; sieve && at < end; at += STEP) {
		pairs vectors[] = { hash_runs(at, factor), hash_runs(at + sizeof(bytes), factor) };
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
