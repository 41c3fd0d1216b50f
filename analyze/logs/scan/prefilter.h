/*
 * Finds any of several hundred literal words at the speed of finding a few.
 *
 * Any five bytes of a word hold a run of four that starts at an even position of the text. So it is
 * enough to look up every second run of four in a small table, and to compare words only on a hit.
 * prefilter_tune picks the five bytes of each word that the log at hand holds least often.
 *
 * The table look-ups are the cost. Vector shuffles alone, as ripgrep uses for a few words, cannot
 * tell so many apart, and AVX2's gathers and Vectorscan were both measured to be slower.
 */
#pragma once

#include "base/vec.h"

#define PREFILTER_BUCKETS 4096

#define OWNER_LIMIT 128

/* A set of the numbers below OWNER_LIMIT. */
struct owners {
	uint64_t bits[OWNER_LIMIT / 64];
};

static inline bool owners_have(struct owners owners, unsigned owner)
{
	return owners.bits[owner / 64] >> (owner % 64) & 1;
}

/* Removes the lowest and returns it; OWNER_LIMIT if there is none. */
static inline unsigned owners_take_first(struct owners *owners)
{
	for (unsigned i = 0; i < ARRAY_SIZE(owners->bits); i++) {
		uint64_t bits = owners->bits[i];

		if (bits) {
			owners->bits[i] &= bits - 1;
			return 64 * i + (unsigned)__builtin_ctzll(bits);
		}
	}
	return OWNER_LIMIT;
}

struct prefilter_word {
	const char *text;
	char head[4]; /* a copy, which rules out most places without a further load */
	uint16_t length;
	uint16_t window;  /* where its five bytes start */
	uint16_t next[2]; /* for each of its two runs, 1 + the next run in the bucket */
	uint8_t owner;
};

struct prefilter {
	VEC_OF(struct prefilter_word);
	uint16_t buckets[PREFILTER_BUCKETS];
	uint16_t factor; /* of the hash */

	/* These are too costly for a small log, and NULL until it is tuned. */
	uint8_t *sieve;	     /* finer than the buckets */
	uint32_t *seen;	     /* how often the samples held each hash */
	size_t false_alarms; /* since the latest tuning */
	size_t tunings;
};

/* `text` has at least five bytes and outlives the filter. `owner` is below OWNER_LIMIT. */
void prefilter_add(struct prefilter *filter, const char *text, unsigned owner);
/* Whether tuning would pay: it has not been done, or the log has changed its ways since. */
bool prefilter_wants_tuning(const struct prefilter *filter);
void prefilter_release(struct prefilter *filter);

/* These may read, but do not match, up to 64 bytes past `end`. */

void prefilter_tune(struct prefilter *filter, const char *start, const char *end);
/* A position inside the first word, give or take its length; or NULL. */
const char *prefilter_find(struct prefilter *filter, const char *start, const char *end);
/* The owner of each word in the text. */
struct owners prefilter_owners(const struct prefilter *filter, const char *start, const char *end);
