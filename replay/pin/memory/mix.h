/* Hashing of words, and the stream of numbers that a seed gives. Both are the same everywhere. */
#pragma once

#include "base/macros.h"

#define MIX_INCREMENT UINT64_C(0x9e3779b97f4a7c15)

/* SplitMix64: advances `state` and returns the next number. */
static inline uint64_t draw(uint64_t *state)
{
	uint64_t word = *state += MIX_INCREMENT;

	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	uint64_t state = draw(&hash) ^ word;

	return draw(&state);
}

static inline bool one_in(uint64_t *state, uint64_t count)
{
	return draw(state) % count == 0;
}

/* From `least` to `most`, with each power of two about as likely as any other. */
static inline int64_t draw_scale(uint64_t *state, int64_t least, int64_t most)
{
	uint64_t doublings = 1;

	while (least << doublings < most)
		doublings++;
	int64_t low = least << draw(state) % doublings;
	int64_t value = low + (int64_t)(draw(state) % (uint64_t)low);

	return MIN_OF(value, most);
}
