#include "analyze/reports/ranking/trait.h"

#include "base/text.h"

struct trait trait_find(const struct spectrum *failing, const struct spectrum *passing,
			const struct formula *formula, uint32_t line, enum trait_kind kind)
{
	struct trait best = { .kind = kind };

	for (unsigned first = 0; first < TRAIT_LEVELS; first++) {
		/* Neighbouring counts are alike, but the ways of a branch are not. */
		unsigned end = kind == TRAIT_REPETITION ? TRAIT_LEVELS : first + 1;
		size_t failed = 0;
		size_t passed = 0;

		if (spectrum_runs_at(failing, line, kind, first) == 0)
			continue;
		for (unsigned last = first; last < end; last++) {
			failed += spectrum_runs_at(failing, line, kind, last);
			passed += spectrum_runs_at(passing, line, kind, last);
			struct counts counts = spectrum_counts(failing, passing, failed, passed);
			double score = formula->score(&counts);

			/* Of equal ranges the widest says most: "8 or more times". */
			if (score > best.score ||
			    (score == best.score && first == best.first_level))
				best = (struct trait){ kind, first, last, counts, score };
		}
	}
	return best;
}

const char *trait_kind_name(enum trait_kind kind)
{
	return kind == TRAIT_REPETITION ? "repetition" : "branch";
}

static char *describe_levels(const struct trait *trait)
{
	static const char *const branch_words[] = {
		[BRANCH_NEVER] = "never leads to the next line",
		[BRANCH_SOMETIMES] = "only sometimes leads to the next line",
		[BRANCH_ALWAYS] = "always leads to the next line",
		[BRANCH_MORE_OFTEN] = "runs less often than the next line",
	};
	unsigned least = 1U << trait->first_level;

	if (trait->kind == TRAIT_BRANCH)
		return xstrdup(branch_words[trait->first_level]);
	if (trait->last_level == 0)
		return xstrdup("runs just once");
	if (trait->last_level + 1 == TRAIT_LEVELS)
		return xasprintf("runs %u or more times", least);
	return xasprintf("runs %u to %u times", least, (2U << trait->last_level) - 1);
}

char *trait_describe(const struct trait *trait)
{
	cleanup_free char *levels = describe_levels(trait);
	size_t failed = trait->counts.failed_executed;

	return xasprintf("%s in %zu failing run%s and %zu passing", levels, failed, plural(failed),
			 trait->counts.passed_executed);
}
