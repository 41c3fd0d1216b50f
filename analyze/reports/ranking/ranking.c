#include "analyze/reports/ranking/ranking.h"

#include <math.h>

#include "base/text.h"

/* What a clue says of the other lines of its function. */
#define NEARBY_SHARE 0.5
/* A failing test's own lines fit the spectrum perfectly, and are seldom the fault. */
#define TEST_CODE_SHARE 0.5
/* A crash cuts the counts short, so they mostly point where its stack does. They then only break
 * ties. */
#define CRASH_TRAIT_SHARE 0.01
/* A fault often lies beside the line that shows it, so a line's function counts too. */
#define FUNCTION_SHARE (1.0 / 3)
/* Of two functions whose best lines tie, the one with more such lines is the likelier. */
#define NEXT_LINE_SHARE 0.1
/* Scores are rounded, so that equal ones are equal whatever way the arithmetic went. */
#define SCORE_STEPS 1e9

/* The strongest clue of one kind for each line and each function. */
struct clue_index {
	const struct clue **by_line;
	const struct clue **by_function;
	bool used; /* some suspect has such evidence */
};

static void keep_stronger(const struct clue **slot, const struct clue *clue)
{
	if (!*slot || clue->strength > (*slot)->strength)
		*slot = clue;
}

/* For a line without code, such as a declaration: the function with code on both sides of it. */
static uint32_t function_around(const struct catalog *catalog, uint32_t file, size_t number)
{
	const struct ids *lines = &catalog->files.items[file].lines;
	size_t before = number;
	size_t after = number;

	while (after < lines->count && lines->items[after] == NO_ID)
		after++;
	if (after >= lines->count)
		return NO_ID;
	while (before > 0 && lines->items[before] == NO_ID)
		before--;
	uint32_t function = catalog->lines.items[lines->items[after]].function;

	return before && catalog->lines.items[lines->items[before]].function == function ? function
											 : NO_ID;
}

static void index_clue(const struct catalog *catalog, const struct clue *clue, uint32_t file,
		       struct clue_index *index)
{
	if (file == NO_ID) {
		for (size_t id = 0; id < catalog->functions.count && clue->function; id++)
			if (str_equal(catalog->functions.items[id].name, clue->function))
				keep_stronger(&index->by_function[id], clue);
		return;
	}
	uint32_t line = catalog_find_line(catalog, file, (uint64_t)clue->line);
	uint32_t function = function_around(catalog, file, (size_t)clue->line);

	if (line != NO_ID)
		keep_stronger(&index->by_line[line], clue);
	if (function != NO_ID)
		keep_stronger(&index->by_function[function], clue);
}

static struct clue_index index_clues(const struct catalog *catalog, const struct clues *clues,
				     enum clue_kind kind)
{
	struct clue_index index = {
		.by_line = xcalloc(catalog->lines.count + 1, sizeof(*index.by_line)),
		.by_function = xcalloc(catalog->functions.count + 1, sizeof(*index.by_function)),
	};
	const char *spelled = NULL;
	uint32_t file = NO_ID;

	vec_foreach(clue, clues) {
		if (clue->kind != kind)
			continue;
		if (!str_equal(clue->file, spelled))
			file = clue->file ? catalog_find_file(catalog, clue->file) : NO_ID;
		spelled = clue->file;
		index_clue(catalog, clue, file, &index);
	}
	return index;
}

static double evidence_strength(const struct clue_match *evidence)
{
	if (!evidence->clue)
		return 0;
	return evidence->clue->strength * (evidence->exact ? 1 : NEARBY_SHARE);
}

static struct clue_match find_evidence(const struct clue_index *index, uint32_t line,
				       uint32_t function)
{
	struct clue_match exact = { index->by_line[line], true };
	struct clue_match nearby = { function == NO_ID ? NULL : index->by_function[function],
				     false };

	return evidence_strength(&nearby) > evidence_strength(&exact) ? nearby : exact;
}

static void add_clues(const struct ranking_input *input, struct suspects *lines)
{
	struct clue_index indexes[CLUE_KIND_COUNT] = { 0 };
	double best_spectrum = 1;
	double total_weight = 1;

	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++)
		indexes[kind] = index_clues(input->catalog, input->clues, kind);
	vec_foreach(suspect, lines) {
		const struct catalog_line *line = &input->catalog->lines.items[suspect->line];

		for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
			suspect->evidence[kind] =
				find_evidence(&indexes[kind], suspect->line, line->function);
			indexes[kind].used |= suspect->evidence[kind].clue != NULL;
		}
		suspect->test_code = input->scopes[line->file] == SCOPE_TEST;
		if (input->formula->unbounded)
			best_spectrum = fmax(best_spectrum, suspect->spectrum);
	}
	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
		total_weight += indexes[kind].used ? clue_kind_weight(kind) : 0;
		free(indexes[kind].by_line);
		free(indexes[kind].by_function);
	}
	vec_foreach(suspect, lines) {
		for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++)
			suspect->score += best_spectrum * clue_kind_weight(kind) *
					  evidence_strength(&suspect->evidence[kind]);
		suspect->score *= (suspect->test_code ? TEST_CODE_SHARE : 1) / total_weight;
	}
}

static double rounded(double score)
{
	return round(score * SCORE_STEPS) / SCORE_STEPS;
}

static void list_executed_lines(const struct ranking_input *input, struct suspects *lines)
{
	for (uint32_t line = 0; line < spectrum_line_count(input->failing); line++) {
		struct suspect suspect = {
			.line = line,
			.counts = spectrum_counts(input->failing, input->passing,
						  spectrum_runs_of(input->failing, line),
						  spectrum_runs_of(input->passing, line)),
		};

		if (!suspect.counts.failed_executed ||
		    input->scopes[input->catalog->lines.items[line].file] == SCOPE_EXCLUDED)
			continue;
		suspect.score = suspect.spectrum = rounded(input->formula->score(&suspect.counts));
		vec_push(lines, suspect);
	}
}

static bool ends_function(const struct catalog *catalog, uint32_t line)
{
	uint32_t next = catalog_next_line(catalog, line);

	return next == NO_ID ||
	       catalog->lines.items[next].function != catalog->lines.items[line].function;
}

/* The score becomes the mean of the spectrum and of each kind of trait. */
static void add_traits(const struct ranking_input *input, struct suspect *suspect)
{
	for (enum trait_kind kind = 0; kind < TRAIT_KIND_COUNT; kind++) {
		struct trait trait = trait_find(input->failing, input->passing, input->formula,
						suspect->line, kind);
		double gain = rounded(trait.score) - suspect->spectrum;

		if (gain <= 0 ||
		    (kind == TRAIT_BRANCH && ends_function(input->catalog, suspect->line)))
			continue;
		suspect->score +=
			gain * (input->crashed ? CRASH_TRAIT_SHARE : 1.0 / (TRAIT_KIND_COUNT + 1));
		if (!input->crashed && trait.score > suspect->trait.score)
			suspect->trait = trait;
	}
}

static void move_towards_functions(const struct catalog *catalog, struct suspects *lines)
{
	cleanup_free double *best = xcalloc(catalog->functions.count + 1, sizeof(*best));

	vec_foreach(suspect, lines) {
		uint32_t function = catalog->lines.items[suspect->line].function;

		if (function != NO_ID)
			best[function] = fmax(best[function], suspect->score);
	}
	vec_foreach(suspect, lines) {
		uint32_t function = catalog->lines.items[suspect->line].function;

		if (function != NO_ID)
			suspect->score += FUNCTION_SHARE * (best[function] - suspect->score);
	}
}

/* Within a tie, in the order of the source. */
static int by_score(const void *first, const void *second, void *context)
{
	const struct catalog *catalog = context;
	const struct suspect *a = first;
	const struct suspect *b = second;
	const struct catalog_line *a_line = &catalog->lines.items[a->line];
	const struct catalog_line *b_line = &catalog->lines.items[b->line];

	if (a->score != b->score)
		return a->score < b->score ? 1 : -1;
	if (a_line->file != b_line->file)
		return strcmp(catalog->files.items[a_line->file].path,
			      catalog->files.items[b_line->file].path);
	return (a_line->number > b_line->number) - (a_line->number < b_line->number);
}

static void assign_ranks(struct suspects *suspects)
{
	for (size_t first = 0, end = 0; first < suspects->count; first = end) {
		do
			end++;
		while (end < suspects->count &&
		       suspects->items[end].score == suspects->items[first].score);
		for (size_t i = first; i < end; i++) {
			suspects->items[i].rank = first + 1;
			suspects->items[i].last_rank = end;
		}
	}
}

/* Takes the lines in order. Each counts `decay` times as much as its function's previous one. */
static void list_functions(const struct catalog *catalog, double decay, struct ranking *ranking)
{
	cleanup_free struct tally {
		size_t index;
		size_t lines;
	} *tallies = xcalloc(catalog->functions.count + 1, sizeof(*tallies));

	vec_foreach(suspect, &ranking->lines) {
		uint32_t function = catalog->lines.items[suspect->line].function;

		if (function == NO_ID)
			continue;
		struct tally *tally = &tallies[function];

		if (tally->lines == 0) {
			tally->index = ranking->functions.count;
			vec_push(&ranking->functions, *suspect)->score = 0;
		}
		ranking->functions.items[tally->index].score +=
			suspect->score * (1 - decay) * pow(decay, (double)tally->lines++);
	}
}

static void put_in_order(const struct catalog *catalog, struct suspects *suspects)
{
	vec_foreach(suspect, suspects)
		suspect->score = rounded(suspect->score);
	if (suspects->count > 1)
		qsort_r(suspects->items, suspects->count, sizeof(suspects->items[0]), by_score,
			(void *)catalog);
	assign_ranks(suspects);
}

void ranking_make(const struct ranking_input *input, struct ranking *ret)
{
	*ret = (struct ranking){ 0 };
	list_executed_lines(input, &ret->lines);
	if (input->clues) {
		vec_foreach(suspect, &ret->lines)
			add_traits(input, suspect);
		move_towards_functions(input->catalog, &ret->lines);
		add_clues(input, &ret->lines);
	}
	put_in_order(input->catalog, &ret->lines);
	list_functions(input->catalog, input->clues ? NEXT_LINE_SHARE : 0, ret);
	put_in_order(input->catalog, &ret->functions);
}

void ranking_release(struct ranking *ranking)
{
	vec_release(&ranking->lines);
	vec_release(&ranking->functions);
}

char *evidence_describe(const struct clue_match *evidence)
{
	return xasprintf("%s%s", evidence->exact ? "" : "in the same function as ",
			 evidence->clue->source);
}

char *suspect_rank_text(const struct suspect *suspect)
{
	return suspect->rank == suspect->last_rank
		       ? xasprintf("%zu", suspect->rank)
		       : xasprintf("%zu-%zu", suspect->rank, suspect->last_rank);
}
