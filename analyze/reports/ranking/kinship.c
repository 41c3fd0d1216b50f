#include "analyze/reports/ranking/kinship.h"

/* The groups that are in no family yet. */
struct pool {
	const struct spectrum **groups;
	size_t *runs_by_line; /* of the groups whose runs all execute the line */
	size_t runs;
};

static bool all_execute(const struct spectrum *group, uint32_t line)
{
	return spectrum_runs_of(group, line) == group->runs;
}

static void pool_count(struct pool *pool, const struct spectrum *group, bool add)
{
	size_t change = add ? group->runs : -group->runs;

	pool->runs += change;
	for (uint32_t line = 0; line < spectrum_line_count(group); line++)
		if (all_execute(group, line))
			pool->runs_by_line[line] += change;
}

/*
 * By the likelihood ratio. Ochiai would not do: it scores a line that every run executes above one
 * that explains a minority of the failures perfectly.
 */
static uint32_t most_telling_line(const struct pool *pool, const struct spectrum *passing,
				  size_t line_count)
{
	uint32_t best = NO_ID;
	double best_ratio = 0;

	for (uint32_t line = 0; line < line_count; line++) {
		size_t failed = pool->runs_by_line[line];
		size_t passed = spectrum_runs_of(passing, line);
		double ratio = counts_log_ratio(&(struct counts){ failed, pool->runs - failed,
								  passed, passing->runs - passed });

		if (ratio > best_ratio) {
			best_ratio = ratio;
			best = line;
		}
	}
	return best;
}

static void take_family(struct pool *pool, size_t count, uint32_t line, size_t *families)
{
	size_t members = 0;
	size_t first = count;

	for (size_t i = 0; i < count; i++)
		members += pool->groups[i] && all_execute(pool->groups[i], line);
	for (size_t i = 0; i < count; i++) {
		if (!pool->groups[i] || !all_execute(pool->groups[i], line))
			continue;
		first = MIN_OF(first, i);
		if (members >= KINSHIP_LEAST_GROUPS)
			families[i] = first;
		pool_count(pool, take_ptr(pool->groups[i]), false);
	}
}

size_t *kinship_find(const struct spectrum *const *groups, size_t count,
		     const struct spectrum *passing, size_t line_count)
{
	size_t *families = xcalloc(count + 1, sizeof(*families));
	cleanup_free const struct spectrum **left = xcalloc(count + 1, sizeof(*left));
	cleanup_free size_t *runs_by_line = xcalloc(line_count + 1, sizeof(*runs_by_line));
	struct pool pool = { .groups = left, .runs_by_line = runs_by_line };
	uint32_t line;

	for (size_t i = 0; i < count; i++) {
		families[i] = i;
		left[i] = groups[i];
		if (groups[i])
			pool_count(&pool, groups[i], true);
	}
	while ((line = most_telling_line(&pool, passing, line_count)) != NO_ID)
		take_family(&pool, count, line, families);
	return families;
}
