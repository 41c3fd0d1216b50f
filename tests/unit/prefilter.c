#include "analyze/logs/scan/prefilter.h"

#include "tests/unit/check.h"

#define TEXT_SIZE 300

static const char *const words[] = { "aab1b", "babbab", "abbbbaaab", "bbbbb", "abababababab" };

static uint64_t owners_by_memmem(const char *text, size_t length)
{
	uint64_t owners = 0;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (memmem(text, length, words[i], strlen(words[i])))
			owners |= UINT64_C(1) << i;
	return owners;
}

TEST(it_finds_what_memmem_finds_at_any_offset_tuned_or_not)
{
	static struct prefilter filter;
	unsigned seed = 1;
	char text[TEXT_SIZE];

	for (unsigned i = 0; i < ARRAY_SIZE(words); i++)
		prefilter_add(&filter, words[i], i);
	for (int round = 0; round < 20000; round++) {
		const char *start = text + rand_r(&seed) % 8;
		size_t length = (size_t)rand_r(&seed) % 100;
		uint64_t wanted;

		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = "aaabbb12"[rand_r(&seed) % 8];
		if (round >= 10000 && round % 1000 == 0)
			prefilter_tune(&filter, text, text + sizeof(text) / 2);
		wanted = owners_by_memmem(start, length);
		CHECK(prefilter_owners(&filter, start, start + length).bits[0] == wanted);
		CHECK(!prefilter_find(&filter, start, start + length) == !wanted);
	}
	prefilter_release(&filter);
}
