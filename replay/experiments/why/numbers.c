#include "replay/experiments/why/numbers.h"

#include <inttypes.h>

#include "base/text.h"
#include "capture/aspects/words.h"
#include "replay/core/vary.h"

/* A run's use of memory varies a little from one time to the next, so finer steps mean nothing. */
static const struct byte_limit {
	const char *name;
	uint64_t step;
} byte_limits[] = {
	{ "as", MIB },		{ "core", 1 },	   { "data", MIB }, { "fsize", 1 },
	{ "memlock", 4 * KIB }, { "msgqueue", 1 }, { "rss", MIB },  { "stack", 64 * KIB },
};

struct sweep {
	const struct record *failing;
	const struct differences *factors;
	const bool *as_failing;
	size_t factor;
	struct number_pair number;
};

static bool is_limit(const struct difference *factor)
{
	return factor->aspect == ASPECT_CONDITION && str_starts(factor->path, "limits.");
}

static const struct byte_limit *byte_limit_of(const struct difference *factor)
{
	array_foreach(limit, byte_limits)
		if (is_limit(factor) && str_equal(factor->name, limit->name))
			return limit;
	return NULL;
}

bool numbers_are_bytes(const struct difference *factor)
{
	return byte_limit_of(factor) != NULL;
}

uint64_t numbers_step(const struct difference *factor)
{
	return numbers_are_bytes(factor) ? byte_limit_of(factor)->step : 1;
}

static bool parse_limit(const char *text, uint64_t *ret)
{
	*ret = THRESHOLD_UNLIMITED;
	return str_equal(text, "unlimited") || parse_size(text, ret);
}

static bool read_numbers(const struct difference *factor, struct number_pair *number)
{
	if (!factor->a || !factor->b)
		return false;
	if (is_limit(factor))
		return parse_limit(factor->a, &number->a) && parse_limit(factor->b, &number->b);
	return factor->aspect == ASPECT_ARGV && !strcasestr(factor->name, "seed") &&
	       words_differ_in_number(factor->a, factor->b, number);
}

/* The number to try takes the place of the factor's passing value. */
static int describe_number(const void *context, const void *question, struct changes *changes,
			   struct error *err)
{
	const struct sweep *sweep = context;
	uint64_t value = *(const uint64_t *)question;
	const char *word = sweep->factors->items[sweep->factor].a;
	cleanup_free char *setting =
		value == THRESHOLD_UNLIMITED
			? xstrdup("unlimited")
			: xasprintf("%.*s%" PRIu64 "%s", (int)sweep->number.prefix, word, value,
				    word + strlen(word) - sweep->number.suffix);
	size_t count = sweep->factors->count;
	cleanup_free struct difference *items = xcalloc(count, sizeof(*items));

	(void)err;
	memcpy(items, sweep->factors->items, count * sizeof(*items));
	items[sweep->factor].setting = setting;
	changes_vary(changes, sweep->failing,
		     &(struct differences){ .items = items, .count = count }, sweep->as_failing);
	return 0;
}

int numbers_find_threshold(struct experiment *experiment, const struct differences *factors,
			   const struct rates *rates, const struct explanation *explanation,
			   size_t factor, struct threshold *ret, struct error *err)
{
	cleanup_free bool *as_failing = xcalloc(factors->count, sizeof(*as_failing));
	struct sweep sweep = { &experiment->loaded->record, factors, as_failing, factor, { 0 } };
	struct replayer replayer = replayer_for(experiment, describe_number, &sweep);

	if (!read_numbers(&factors->items[factor], &sweep.number))
		return 0;
	vec_foreach(member, explanation)
		as_failing[member->difference] = member->difference != factor;
	*ret = (struct threshold){ .fails = sweep.number.a, .passes = sweep.number.b };
	experiment->pool->activity = "finding the threshold";
	return threshold_find(&replayer.oracle, rates, numbers_step(&factors->items[factor]), ret,
			      err);
}
