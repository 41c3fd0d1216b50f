#include <math.h>

#include "analyze/reports/ranking/kinship.h"
#include "tests/unit/check.h"

static bool scores(const char *formula, struct counts counts, double wanted)
{
	return fabs(formula_find(formula)->score(&counts) - wanted) < 1e-9;
}

TEST(formulas_match_their_definitions)
{
	struct counts counts = { 3, 1, 2, 8 };

	CHECK(scores("ochiai", counts, 3 / sqrt(4 * 5)));
	CHECK(scores("tarantula", counts, 0.75 / (0.75 + 0.2)));
	CHECK(scores("dstar", counts, 9.0 / 3));
}

TEST(formulas_stay_finite_without_passing_runs)
{
	struct counts counts = { 2, 0, 0, 0 };

	CHECK(scores("ochiai", counts, 1));
	CHECK(scores("tarantula", counts, 1));
	CHECK(scores("dstar", counts, 8));
}

TEST(files_are_told_apart_below_their_common_folder)
{
	static const struct {
		const char *path;
		enum file_scope scope;
	} files[] = {
		{ "src/latest.c", SCOPE_PRODUCT },    { "contest/a.c", SCOPE_PRODUCT },
		{ "tests/deep/a.c", SCOPE_TEST },     { "src/test_a.c", SCOPE_TEST },
		{ "src/a_test.cc", SCOPE_TEST },      { "/usr/include/stdio.h", SCOPE_EXCLUDED },
		{ "src/vendor/z.c", SCOPE_EXCLUDED }, { "src/a.pb.cc", SCOPE_EXCLUDED },
	};
	cleanup_catalog struct catalog catalog = { 0 };
	cleanup_strv struct strv excluded = { 0 };

	strv_split(&excluded, "./vendor/ *.pb.cc", " ");
	array_foreach(file, files)
		catalog_add_file(&catalog, "/home/test/project", file->path);
	cleanup_free enum file_scope *scopes = scope_of_files(&catalog, &excluded);

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		CHECK(scopes[i] == files[i].scope);
}

/* Lines 1 to 4 of f and line 6 of g, which one failing run executed; a passing one ran line 1. */
static char *ranked(const struct clues *clues)
{
	cleanup_catalog struct catalog catalog = { 0 };
	cleanup_coverage struct coverage coverage = { 0 };
	struct spectrum failing = { 0 };
	struct spectrum passing = { 0 };
	enum file_scope scope = SCOPE_PRODUCT;
	uint32_t file = catalog_add_file(&catalog, "/p", "a.c");
	struct ranking ranking;
	struct buf out = { 0 };

	catalog_add_function(&catalog, file, "f", 1, 4);
	catalog_add_function(&catalog, file, "g", 6, 6);
	coverage_add(&coverage, catalog_add_line(&catalog, file, 1), 1);
	spectrum_add(&passing, &catalog, &coverage);
	for (uint64_t line = 2; line <= 6; line += 2)
		coverage_add(&coverage, catalog_add_line(&catalog, file, line), 1);
	spectrum_add(&failing, &catalog, &coverage);
	catalog_assign_functions(&catalog);
	ranking_make(&(struct ranking_input){ &catalog, &scope, &failing, &passing,
					      formula_find("ochiai"), clues },
		     &ranking);
	vec_foreach(suspect, &ranking.lines) {
		cleanup_free char *rank = suspect_rank_text(suspect);

		buf_printf(&out, "%s:%u=%.2f ", rank, catalog.lines.items[suspect->line].number,
			   suspect->score);
	}
	ranking_release(&ranking);
	spectrum_release(&failing);
	spectrum_release(&passing);
	return buf_take(&out);
}

TEST(equal_scores_share_their_ranks)
{
	CHECK_OWNED(ranked(NULL), "1-3:2=1.00 1-3:4=1.00 1-3:6=1.00 4:1=0.71 ");
}

/* Line 1 scores 0.71 by its spectrum, 1 as a branch and 0.71 by its count. The best of f is 1. */
TEST(a_line_gains_from_how_it_ran_and_from_its_function)
{
	CHECK_OWNED(ranked(&(struct clues){ 0 }), "1-3:2=1.00 1-3:4=1.00 1-3:6=1.00 4:1=0.87 ");
}

TEST(a_clue_lifts_its_line_and_by_half_its_function)
{
	char file[] = "a.c";
	struct clue clue = { .kind = CLUE_STACK, .strength = 1, .file = file, .line = 4 };
	struct clues clues = { .items = &clue, .count = 1 };

	CHECK_OWNED(ranked(&clues), "1:4=1.00 2:2=0.83 3:1=0.75 4:6=0.67 ");
	clue.line = 3; /* which holds no code */
	CHECK_OWNED(ranked(&clues), "1-2:2=0.83 1-2:4=0.83 3:1=0.75 4:6=0.67 ");
	clue.line = 50; /* a clue that touches no suspect changes no score */
	CHECK_OWNED(ranked(&clues), "1-3:2=1.00 1-3:4=1.00 1-3:6=1.00 4:1=0.87 ");
}

/* Each string is one failing run, with a "1" for each line that it executed. */
static char *families_of(const char *const *runs)
{
	uint32_t passed[] = { 20, 0, 0, 2 };
	uint32_t executed[8][4] = { 0 };
	struct spectrum passing = { .runs_by_line = { passed, 4, 4 }, .runs = 20 };
	struct spectrum spectra[8];
	const struct spectrum *groups[8] = { 0 };
	struct buf out = { 0 };
	size_t count = 0;

	for (; runs[count]; count++) {
		for (size_t line = 0; line < 4; line++)
			executed[count][line] = runs[count][line] == '1';
		spectra[count] =
			(struct spectrum){ .runs_by_line = { executed[count], 4, 4 }, .runs = 1 };
		groups[count] = &spectra[count];
	}
	cleanup_free size_t *families = kinship_find(groups, count, &passing, 4);

	for (size_t i = 0; i < count; i++)
		buf_printf(&out, "%zu", families[i]);
	return buf_take(&out);
}

#define FAMILIES(...) families_of((const char *const[]){ __VA_ARGS__, NULL })

TEST(failures_that_share_a_rare_line_are_one_family)
{
	CHECK_OWNED(FAMILIES("1001", "1101", "1011"), "000");
	CHECK_OWNED(FAMILIES("1100", "1010", "1100", "1010", "1100", "1010"), "010101");
}

TEST(a_common_line_or_a_mere_pair_makes_no_family)
{
	CHECK_OWNED(FAMILIES("1100", "1010", "1001"), "012");
	CHECK_OWNED(FAMILIES("1100", "1100", "1010"), "012");
}
