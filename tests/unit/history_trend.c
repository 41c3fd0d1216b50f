/* The rules that classify a failure, on timelines written as text. */
#include "analyze/reports/history/trend.h"
#include "tests/unit/check.h"

/* One test under one configuration. A night is F (failed), P (passed) or a blank (did not run). */
struct series {
	int64_t test;
	const char *labels;
	const char *results;
	const char *seeds; /* a letter for each night, in upper case if its replays were stable */
};

#define MOST_SERIES 6
#define JUDGE(...) judge(NULL, 0, (const struct series[MOST_SERIES + 1]){ __VA_ARGS__ })
#define ONE(results) JUDGE({ 1, "", results, NULL })

static void add_night_number(struct buf *out, const char *label, size_t night)
{
	if (night != NO_NIGHT)
		buf_printf(out, " %s=%zu", label, night);
}

static char *describe(const struct trend *trend)
{
	struct buf out = { 0 };

	buf_printf(&out, "%s %s", trend_status_name(trend->status),
		   trend_pattern_name(trend->pattern));
	strv_foreach(label, &trend->only_with)
		buf_printf(&out, " %s", label);
	add_night_number(&out, "good", trend->last_good);
	add_night_number(&out, "bad", trend->first_bad);
	return buf_take(&out);
}

static struct observation observe(const struct series *series, size_t night,
				  const struct strv *labels)
{
	char seed = (char)(series->seeds ? series->seeds[night] : '\0');

	return (struct observation){ .night = night,
				     .test = series->test,
				     .labels = labels,
				     .failed = series->results[night] == 'F',
				     .seed = seed,
				     .is_stable = seed >= 'A' && seed <= 'Z' };
}

/* `commits` has a letter for each night; with NULL every night has its own commit. */
static char *judge(const char *commits, size_t declared_fixes, const struct series *series)
{
	struct strv labels[MOST_SERIES] = { 0 };
	struct observations runs = { 0 };
	struct nights nights = { 0 };

	for (size_t i = 0; series[i].results; i++)
		strv_split(&labels[i], series[i].labels, " ");
	for (size_t night = 0; series[0].results[night]; night++) {
		vec_push(&nights,
			 (struct night){ .date = xasprintf("%zu", night),
					 .commit = commits ? xstrndup(commits + night, 1) : NULL });
		for (size_t i = 0; series[i].results; i++)
			if (series[i].results[night] != ' ')
				vec_push(&runs, observe(&series[i], night, &labels[i]));
	}
	struct trend trend = trend_judge(&nights, &runs, declared_fixes);
	char *text = describe(&trend);

	trend_release(&trend);
	vec_foreach(night, &nights) {
		free(night->date);
		free(night->commit);
	}
	vec_release(&nights);
	vec_release(&runs);
	array_foreach(list, labels)
		strv_release(list);
	return text;
}

TEST(a_regression_is_new_then_known_then_fixed_then_returned)
{
	CHECK_OWNED(ONE("PPF"), "new regression good=1 bad=2");
	CHECK_OWNED(ONE("PPFF"), "known regression good=1 bad=2");
	CHECK_OWNED(ONE("PPFFP"), "fixed regression good=1 bad=2");
	CHECK_OWNED(ONE("PPFFPPF"), "returned regression good=5 bad=6");
	CHECK_OWNED(ONE("PPFFPPFFF"), "returned regression good=5 bad=6");
	CHECK_OWNED(ONE("PPFFPPFFFP"), "fixed regression good=5 bad=6");
}

TEST(a_failure_that_never_passed_has_no_good_commit)
{
	CHECK_OWNED(ONE("F"), "new from-start bad=0");
	CHECK_OWNED(ONE("FFF"), "known from-start bad=0");
}

TEST(nights_without_the_test_prove_nothing)
{
	CHECK_OWNED(ONE("P  F  "), "known regression good=0 bad=3");
	CHECK_OWNED(JUDGE({ 1, "", "PFF ", NULL }, { 2, "", "PFPP", NULL }),
		    "known regression good=0 bad=1");
}

TEST(flipping_back_and_forth_is_unstable)
{
	CHECK_OWNED(ONE("PFPPFPPPFP"), "known unstable bad=1");
	CHECK_OWNED(ONE("FFFPFFFFPFFF"), "known unstable bad=0");
	CHECK_OWNED(ONE("PPFFPPFFPPFFPPFF"), "known unstable bad=2");
}

TEST(a_rare_failure_is_no_regression)
{
	CHECK_OWNED(ONE("PPPPFPP"), "fixed one-off good=3 bad=4");
	CHECK_OWNED(ONE("PPFPPPPPF"), "returned unstable bad=2");
	CHECK_OWNED(ONE("PPFFPPPPFPP"), "known unstable bad=2");
	CHECK_OWNED(JUDGE({ 1, "cc=clang", "PFP", NULL }, { 1, "cc=gcc", "PPP", NULL }),
		    "known unstable bad=1");
}

TEST(a_short_regression_shows_in_several_runs_or_has_a_declared_fix)
{
	CHECK_OWNED(JUDGE({ 1, "", "PFP", NULL }, { 2, "", "PFP", NULL }),
		    "fixed regression good=0 bad=1");
	CHECK_OWNED(judge(NULL, 1, (struct series[]){ { 1, "", "PFP", NULL }, { 0 } }),
		    "fixed regression good=0 bad=1");
	CHECK_OWNED(ONE("PPFPPPPPFFF"), "known regression good=7 bad=8");
}

TEST(an_unstable_failure_needs_many_passes_to_be_fixed_or_to_have_a_good_commit)
{
	CHECK_OWNED(ONE("FPFPFPPP"), "known unstable bad=0");
	CHECK_OWNED(ONE("FPFPFPPPPPPPPP"), "fixed unstable bad=0");
	CHECK_OWNED(ONE("PPPPPPPPPPPPFPFPF"), "known unstable good=3 bad=12");
}

TEST(both_results_on_one_commit_are_unstable)
{
	CHECK_OWNED(judge("abb", 0, (struct series[]){ { 1, "", "PPF", NULL }, { 0 } }),
		    "new unstable bad=2");
	CHECK_OWNED(JUDGE({ 1, "", "PF", NULL }, { 1, "", "PP", NULL }), "new unstable bad=1");
}

TEST(a_declared_fix_explains_its_flips)
{
	CHECK_OWNED(ONE("PFPF"), "returned unstable bad=1");
	CHECK_OWNED(judge(NULL, 1, (struct series[]){ { 1, "", "PFPF", NULL }, { 0 } }),
		    "returned regression good=2 bad=3");
}

TEST(a_failure_under_one_label_is_specific_to_it)
{
	CHECK_OWNED(JUDGE({ 1, "cc=clang os=a", "PF", NULL }, { 1, "cc=gcc os=a", "PP", NULL }),
		    "new configuration cc=clang good=0 bad=1");
	CHECK_OWNED(JUDGE({ 1, "cc=clang", "PFF ", NULL }, { 1, "cc=gcc", "PPPP", NULL }),
		    "known configuration cc=clang good=0 bad=1");
	CHECK_OWNED(JUDGE({ 1, "cc=clang", "F F F", NULL }, { 1, "cc=gcc", " P P ", NULL }),
		    "known configuration cc=clang bad=0");
}

TEST(a_configuration_may_be_several_values_or_several_labels)
{
	CHECK_OWNED(JUDGE({ 1, "t=arm", "FF", NULL }, { 1, "t=mips", "FF", NULL },
			  { 1, "t=x86", "PP", NULL }),
		    "known configuration t=arm t=mips bad=0");
	CHECK_OWNED(JUDGE({ 1, "cc=gcc o=2", "FF", NULL }, { 1, "cc=gcc o=0", "PP", NULL },
			  { 1, "cc=clang o=2", "PP", NULL }, { 1, "cc=clang o=0", "PP", NULL }),
		    "known configuration cc=gcc o=2 bad=0");
}

TEST(a_flaky_test_is_not_blamed_on_the_labels_it_happened_to_have)
{
	CHECK_OWNED(JUDGE({ 1, "cc=clang", "PFPPFPFP", NULL }, { 1, "cc=gcc", "PPPPPPPP", NULL }),
		    "known unstable bad=1");
	CHECK_OWNED(JUDGE({ 1, "host=a", "F  P ", NULL }, { 1, "host=b", " P  P", NULL },
			  { 1, "host=c", "  F  ", NULL }),
		    "known unstable bad=0");
}

TEST(many_flaky_failures_under_one_label_are_specific_to_it)
{
	CHECK_OWNED(JUDGE({ 1, "cc=clang", "FPFFPFPFFPFF", NULL },
			  { 1, "cc=gcc", "PPPPPPPPPPPP", NULL }),
		    "known configuration cc=clang bad=0");
}

TEST(one_pass_among_many_failures_is_no_fix)
{
	CHECK_OWNED(ONE("FFFFFFFFFPFFFFFFFFFF"), "known unstable bad=0");
	CHECK_OWNED(judge(NULL, 1, (struct series[]){ { 1, "", "FFFFPFFFF", NULL }, { 0 } }),
		    "returned regression good=4 bad=5");
}

TEST(a_failure_that_is_steady_for_its_seeds_depends_on_them)
{
	CHECK_OWNED(JUDGE({ 1, "", "FFF", "aaa" }, { 1, "", "PPP", "bbb" }),
		    "known seed-dependent bad=0");
	CHECK_OWNED(JUDGE({ 1, "", "PFFP", "aaaa" }, { 1, "", "PPPP", "bbbb" }),
		    "fixed seed-dependent good=0 bad=1");
	CHECK_OWNED(JUDGE({ 1, "", "FPFPPF", "Abcdef" }), "known seed-dependent bad=0");
}

TEST(fresh_seeds_alone_do_not_tell_a_seed_from_chance)
{
	CHECK_OWNED(JUDGE({ 1, "", "FPFPPF", "abcdef" }), "known unstable bad=0");
	CHECK_OWNED(JUDGE({ 1, "", "FPFPPF", "aaaaaa" }, { 1, "", "PPPPPP", "bbbbbb" }),
		    "known unstable bad=0");
}
