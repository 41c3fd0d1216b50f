#include "analyze/compare/run/run_seed.h"

#include "base/map.h"
#include "base/text.h"

/* GoogleTest counts its seed up for each repeat, so the first of such a series gives the rest. */
static bool continues_series(const struct seed *earlier, const struct seed *seed)
{
	long before, now;

	return str_starts(seed->text, "gtest=") &&
	       parse_long(env_entry_value(earlier->text), &before) &&
	       parse_long(env_entry_value(seed->text), &now) && now > before && now - 1 == before;
}

void seeds_mark_deciding(struct analysis *analysis)
{
	struct seeds *seeds = &analysis->printed_seeds;
	const struct finding *failure = analysis->primary;
	cleanup_map struct map chosen = { 0 };

	vec_foreach(seed, seeds) {
		cleanup_free char *tool = env_entry_name(seed->text);
		bool is_first;
		struct map_entry *entry = map_add(&chosen, tool, &is_first);
		bool comes_later = failure && !failure->log && seed->line > failure->last_line;

		if (is_first || !(comes_later || continues_series(seed - 1, seed)))
			entry->index = (size_t)(seed - seeds->items);
	}
	map_foreach(entry, &chosen)
		seeds->items[entry->index].decides = true;
}

static char *first_given(const struct strv *words)
{
	struct given_seed seed = { 0 };

	return seed_next_given(words, &seed)
		       ? xstrndup(words->items[seed.index] + seed.offset, seed.length)
		       : NULL;
}

static char *first_deciding(const struct seeds *seeds)
{
	vec_foreach(seed, seeds)
		if (seed->decides)
			return xstrdup(env_entry_value(seed->text));
	return NULL;
}

char *seed_of_run(const struct record *record, const struct analysis *analysis)
{
	char *seed = first_given(&record->labels) ?: first_given(&record->argv);

	return seed ?: first_deciding(&analysis->printed_seeds) ?: first_given(&record->env);
}
