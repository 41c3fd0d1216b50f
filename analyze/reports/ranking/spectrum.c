#include "analyze/reports/ranking/spectrum.h"

static void add_runs(struct ids *runs_by_line, size_t line, uint32_t runs)
{
	ids_extend(runs_by_line, line + 1, 0);
	runs_by_line->items[line] += runs;
}

void spectrum_add(struct spectrum *spectrum, const struct coverage *coverage)
{
	for (size_t line = 0; line < coverage->times.count; line++)
		for (unsigned level = 0;
		     level < SPECTRUM_LEVELS && coverage->times.items[line] >> level; level++)
			add_runs(&spectrum->runs_by_line[level], line, 1);
	spectrum->runs++;
}

void spectrum_join(struct spectrum *spectrum, const struct spectrum *more)
{
	for (unsigned level = 0; level < SPECTRUM_LEVELS; level++)
		for (size_t line = 0; line < more->runs_by_line[level].count; line++)
			add_runs(&spectrum->runs_by_line[level], line,
				 more->runs_by_line[level].items[line]);
	spectrum->runs += more->runs;
}

void spectrum_release(struct spectrum *spectrum)
{
	array_foreach(level, spectrum->runs_by_line)
		ids_release(level);
}

size_t spectrum_line_count(const struct spectrum *spectrum)
{
	return spectrum->runs_by_line[0].count;
}

static size_t runs_at(const struct spectrum *spectrum, uint32_t line, unsigned level)
{
	const struct ids *runs = &spectrum->runs_by_line[level];

	return line < runs->count ? runs->items[line] : 0;
}

size_t spectrum_runs_of(const struct spectrum *spectrum, uint32_t line)
{
	return runs_at(spectrum, line, 0);
}

struct counts spectrum_counts(const struct spectrum *failing, const struct spectrum *passing,
			      uint32_t line, unsigned level)
{
	size_t failed = runs_at(failing, line, level);
	size_t passed = runs_at(passing, line, level);

	return (struct counts){ failed, failing->runs - failed, passed, passing->runs - passed };
}
