#include "analyze/reports/ranking/spectrum.h"

static uint32_t count_at(const struct ids *counts, uint32_t line)
{
	return line < counts->count ? counts->items[line] : 0;
}

static void add_runs(struct ids *runs_by_line, size_t line, uint32_t runs)
{
	ids_extend(runs_by_line, line + 1, 0);
	runs_by_line->items[line] += runs;
}

static unsigned repetition_level(uint32_t times)
{
	unsigned level = 0;

	while (level + 1 < TRAIT_LEVELS && times >> (level + 1))
		level++;
	return level;
}

static enum branch_level branch_level(uint32_t times, uint32_t next_times)
{
	if (next_times < times)
		return next_times ? BRANCH_SOMETIMES : BRANCH_NEVER;
	return next_times == times ? BRANCH_ALWAYS : BRANCH_MORE_OFTEN;
}

void spectrum_add(struct spectrum *spectrum, const struct catalog *catalog,
		  const struct coverage *coverage)
{
	for (uint32_t line = 0; line < coverage->times.count; line++) {
		uint32_t times = coverage->times.items[line];

		if (times == 0)
			continue;
		uint32_t next_times = count_at(&coverage->times, catalog_next_line(catalog, line));

		add_runs(&spectrum->runs_by_line, line, 1);
		add_runs(&spectrum->runs_by_trait[TRAIT_REPETITION][repetition_level(times)], line,
			 1);
		add_runs(&spectrum->runs_by_trait[TRAIT_BRANCH][branch_level(times, next_times)],
			 line, 1);
	}
	spectrum->runs++;
}

static void join_runs(struct ids *runs_by_line, const struct ids *more)
{
	for (size_t line = 0; line < more->count; line++)
		add_runs(runs_by_line, line, more->items[line]);
}

void spectrum_join(struct spectrum *spectrum, const struct spectrum *more)
{
	join_runs(&spectrum->runs_by_line, &more->runs_by_line);
	for (size_t kind = 0; kind < TRAIT_KIND_COUNT; kind++)
		for (size_t level = 0; level < TRAIT_LEVELS; level++)
			join_runs(&spectrum->runs_by_trait[kind][level],
				  &more->runs_by_trait[kind][level]);
	spectrum->runs += more->runs;
}

void spectrum_release(struct spectrum *spectrum)
{
	ids_release(&spectrum->runs_by_line);
	for (size_t kind = 0; kind < TRAIT_KIND_COUNT; kind++)
		array_foreach(level, spectrum->runs_by_trait[kind])
			ids_release(level);
}

size_t spectrum_line_count(const struct spectrum *spectrum)
{
	return spectrum->runs_by_line.count;
}

size_t spectrum_runs_of(const struct spectrum *spectrum, uint32_t line)
{
	return count_at(&spectrum->runs_by_line, line);
}

size_t spectrum_runs_at(const struct spectrum *spectrum, uint32_t line, enum trait_kind kind,
			unsigned level)
{
	return count_at(&spectrum->runs_by_trait[kind][level], line);
}

struct counts spectrum_counts(const struct spectrum *failing, const struct spectrum *passing,
			      size_t failed, size_t passed)
{
	return (struct counts){ failed, failing->runs - failed, passed, passing->runs - passed };
}
