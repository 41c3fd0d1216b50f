#include "analyze/reports/history/trend.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyze/reports/history/specific.h"
#include "base/map.h"
#include "base/text.h"

/* An unstable failure is gone once its passes would be this unlikely otherwise. */
#define DOUBT 0.01
#define KEY_SIZE 48

/*
 * The course of a failure up to some night. A stretch is nights in a row with the same result, a
 * spell is a failing stretch, and a blip is a spell of one failed run between passing nights.
 */
struct course {
	size_t flips;
	size_t lone_nights; /* stretches of one night, other than the first and the current one */
	size_t stretch;
	size_t blips;
	size_t lone_passes;    /* single passed runs between failing nights */
	size_t spell_failures; /* runs, in the latest spell */
	bool failing;
	bool both_on_one_commit;
	size_t passes_since_failure;
	struct night_tally total; /* from the first failure to the last */
	size_t declared_fixes;
};

/* No declared fix accounts for some blip, and the latest spell is no longer than one. */
static bool only_flickers(const struct course *course)
{
	return course->blips > course->declared_fixes && course->spell_failures == 1;
}

/*
 * A regression is one flip, and each fix that comes undone is two more, with long stretches
 * between. So a lone night weighs as much as two flips.
 */
static bool is_unstable(const struct course *course)
{
	return course->both_on_one_commit || course->lone_passes > course->declared_fixes ||
	       (only_flickers(course) && course->total.failed > 1) ||
	       course->flips + 2 * course->lone_nights >= 7 + 6 * course->declared_fixes;
}

/* The passes in a row that show the failure to be absent. */
static size_t passes_needed(const struct course *course)
{
	const struct night_tally *total = &course->total;
	double rate = (double)total->failed / (double)(total->failed + total->passed + 2);

	return is_unstable(course) ? (size_t)ceil(log(DOUBT) / log1p(-rate)) : 1;
}

static bool is_fixed(const struct course *course)
{
	return course->total.failed > 0 && course->passes_since_failure >= passes_needed(course);
}

static void course_add(struct course *course, const struct night_tally *night)
{
	bool failing = night->failed > 0;

	if (course->stretch > 0 && failing != course->failing) {
		course->lone_nights += course->flips > 0 && course->stretch == 1;
		course->blips += course->flips > 0 && !failing && course->spell_failures == 1;
		course->lone_passes +=
			course->total.failed > 0 && failing && course->passes_since_failure == 1;
		course->flips++;
		course->stretch = 0;
		if (failing)
			course->spell_failures = 0;
	}
	course->stretch++;
	course->failing = failing;
	if (!failing) {
		course->passes_since_failure += night->passed;
		return;
	}
	if (course->total.failed > 0)
		course->total.passed += course->passes_since_failure;
	course->total.passed += night->passed;
	course->total.failed += night->failed;
	course->spell_failures += night->failed;
	course->passes_since_failure = 0;
}

static const char *pair_key(char key[static KEY_SIZE], size_t number, int64_t test)
{
	snprintf(key, KEY_SIZE, "%zu/%" PRId64, number, test);
	return key;
}

/*
 * Passes count only from tests that failed on the nearest earlier failing night (or on the first),
 * so that a night which leaves those tests out proves nothing.
 */
static void tally_nights(const struct nights *nights, const struct observations *runs,
			 struct trend *trend)
{
	cleanup_map struct map failed = { 0 };
	char key[KEY_SIZE];
	bool is_new;

	trend->tallies = xcalloc(nights->count, sizeof(*trend->tallies));
	vec_foreach(run, runs) {
		if (run->failed) {
			map_add(&failed, pair_key(key, run->night, run->test), &is_new);
			trend->tallies[run->night].failed++;
		}
	}
	size_t reference = trend->first_seen;

	vec_foreach(run, runs) {
		if (trend->tallies[run->night].failed > 0)
			reference = run->night;
		if (!run->failed && map_find(&failed, pair_key(key, reference, run->test)))
			trend->tallies[run->night].passed++;
	}
}

/* The first night by which one test has both failed and passed on one commit, or NO_NIGHT. */
static size_t find_both_on_one_commit(const struct nights *nights, const struct observations *runs)
{
	cleanup_free size_t *commit_of = xcalloc(nights->count, sizeof(*commit_of));
	cleanup_map struct map first_nights = { 0 };
	cleanup_map struct map results = { 0 };
	char key[KEY_SIZE];
	bool is_new;

	for (size_t night = 0; night < nights->count; night++) {
		const char *commit = nights->items[night].commit;
		struct map_entry *first = commit ? map_add(&first_nights, commit, &is_new) : NULL;

		if (first && is_new)
			first->index = night;
		commit_of[night] = first ? first->index : night;
	}
	vec_foreach(run, runs) {
		struct map_entry *result =
			map_add(&results, pair_key(key, commit_of[run->night], run->test), &is_new);

		if (!is_new && result->index != run->failed)
			return run->night;
		result->index = run->failed;
	}
	return NO_NIGHT;
}

/* Goes back to the latest failing night that has enough passes just before it. */
static void find_onset(struct trend *trend, size_t needed)
{
	size_t failing = trend->last_seen;
	size_t passes = 0;

	trend->last_good = NO_NIGHT;
	for (size_t night = failing; trend->last_good == NO_NIGHT && night-- > 0;) {
		if (trend->tallies[night].failed > 0) {
			failing = night;
			passes = 0;
		} else if ((passes += trend->tallies[night].passed) >= needed) {
			trend->last_good = night;
		}
	}
	trend->first_bad = failing;
}

/* Several commits may be tested on one date, so a failure stays new until its own tests rerun. */
static bool is_new(const struct nights *nights, const struct trend *trend,
		   const struct course *course)
{
	return trend->first_seen == trend->last_seen && course->failing &&
	       str_equal(nights->items[trend->first_seen].date,
			 nights->items[nights->count - 1].date);
}

static void judge_runs(const struct nights *nights, const struct observations *runs,
		       size_t declared_fixes, struct trend *trend)
{
	struct course course = { .declared_fixes = declared_fixes };
	size_t both_from = find_both_on_one_commit(nights, runs);
	bool returned = false;

	tally_nights(nights, runs, trend);
	trend->passing_since = NO_NIGHT;
	for (size_t night = 0; night < nights->count; night++) {
		const struct night_tally *tally = &trend->tallies[night];

		if (tally->failed + tally->passed == 0)
			continue;
		returned = tally->failed > 0 &&
			   (is_fixed(&course) || (returned && !is_unstable(&course)));
		course.both_on_one_commit = night >= both_from;
		course_add(&course, tally);
		if (night > trend->last_seen && trend->passing_since == NO_NIGHT)
			trend->passing_since = night;
	}
	find_onset(trend, passes_needed(&course));
	trend->total = course.total;
	trend->status = is_fixed(&course)		 ? TREND_FIXED
			: returned			 ? TREND_RETURNED
			: is_new(nights, trend, &course) ? TREND_NEW
							 : TREND_KNOWN;
	trend->pattern = is_unstable(&course)		? PATTERN_UNSTABLE
			 : only_flickers(&course)	? PATTERN_ONE_OFF
			 : trend->last_good != NO_NIGHT ? PATTERN_REGRESSION
							: PATTERN_FROM_START;
	if (trend->status != TREND_FIXED)
		trend->passing_since = NO_NIGHT;
}

/* Returns whether the failure is specific to a configuration, and only then fills in `trend`. */
static bool judge_by_labels(const struct nights *nights, const struct observations *runs,
			    size_t declared_fixes, struct trend *trend)
{
	struct specificity specific = specificity_find(runs, trend->first_seen, trend->last_seen);
	struct observations within = { 0 };

	if (specific.labels.count == 0)
		return false;
	vec_foreach(run, runs)
		if (labels_match(run->labels, &specific.labels))
			vec_push(&within, *run);
	judge_runs(nights, &within, declared_fixes, trend);
	vec_release(&within);
	trend->only_with = specific.labels;
	if (trend->pattern == PATTERN_UNSTABLE && !specific.significant) {
		trend_release(trend);
		return false;
	}
	trend->pattern = PATTERN_CONFIGURATION;
	return true;
}

/* What may tell the runs of one test apart. */
typedef int64_t variant_of(const struct observation *run);

static int64_t command_of(const struct observation *run)
{
	return run->command;
}

static int64_t seed_of(const struct observation *run)
{
	return run->seed;
}

struct failing_variants {
	struct observations runs; /* of the variants that failed, each variant as a test */
	bool all_recur;		  /* on more than one night */
};

static struct failing_variants find_failing_variants(const struct observations *runs,
						     variant_of *variant)
{
	cleanup_map struct map failing = { 0 }; /* to a night, or NO_NIGHT once there are two */
	struct failing_variants found = { .all_recur = true };
	char key[KEY_SIZE];
	bool is_new;

	vec_foreach(run, runs)
		if (run->failed)
			map_add(&failing, pair_key(key, (size_t)variant(run), run->test), &is_new)
				->index = run->night;
	vec_foreach(run, runs) {
		struct map_entry *entry =
			map_find(&failing, pair_key(key, (size_t)variant(run), run->test));

		if (!entry)
			continue;
		vec_push(&found.runs, *run)->test ^= variant(run);
		if (entry->index != run->night)
			entry->index = NO_NIGHT;
	}
	map_foreach(entry, &failing)
		found.all_recur &= entry->index == NO_NIGHT;
	return found;
}

/* A seed that failed once may be chance. One that fails again, or in every replay, is not. */
static bool seeds_fail_steadily(const struct observations *by_seed)
{
	cleanup_map struct map failed = { 0 };
	char key[KEY_SIZE];
	bool is_steady = false;

	vec_foreach(run, by_seed) {
		bool is_new = true;

		if (!run->seed)
			return false;
		if (run->failed)
			map_add(&failed, pair_key(key, 0, run->test), &is_new);
		is_steady |= run->is_stable || !is_new;
	}
	return is_steady;
}

/*
 * The runs of one test seem to give both results when they differ in their seeds, or in arguments.
 * So the variants that failed are judged by themselves. If all of them come again night after
 * night, only they can show a fix. Returns whether that has settled the pattern.
 */
static bool judge_by_variants(const struct nights *nights, const struct observations *runs,
			      size_t declared_fixes, variant_of *variant, struct trend *trend)
{
	struct failing_variants failing = find_failing_variants(runs, variant);
	struct trend narrow = { .first_seen = trend->first_seen, .last_seen = trend->last_seen };

	judge_runs(nights, &failing.runs, declared_fixes, &narrow);
	bool is_explained =
		narrow.pattern != PATTERN_UNSTABLE &&
		(variant == seed_of ? seeds_fail_steadily(&failing.runs) : failing.all_recur);

	if (is_explained && failing.all_recur) {
		trend_release(trend);
		*trend = narrow;
	} else {
		trend_release(&narrow);
	}
	vec_release(&failing.runs);
	return is_explained;
}

struct trend trend_judge(const struct nights *nights, const struct observations *observations,
			 size_t declared_fixes)
{
	struct trend trend = { .first_seen = NO_NIGHT };

	vec_foreach(run, observations) {
		if (run->failed) {
			trend.first_seen = MIN_OF(trend.first_seen, run->night);
			trend.last_seen = run->night;
		}
	}
	if (judge_by_labels(nights, observations, declared_fixes, &trend))
		return trend;
	judge_runs(nights, observations, declared_fixes, &trend);
	if (trend.pattern != PATTERN_UNSTABLE)
		return trend;
	if (judge_by_variants(nights, observations, declared_fixes, seed_of, &trend))
		trend.pattern = PATTERN_SEED_DEPENDENT;
	else
		judge_by_variants(nights, observations, declared_fixes, command_of, &trend);
	return trend;
}

void trend_release(struct trend *trend)
{
	strv_release(&trend->only_with);
	free(take_ptr(trend->tallies));
}

const char *trend_status_name(enum trend_status status)
{
	static const char *const names[] = {
		[TREND_NEW] = "new",
		[TREND_RETURNED] = "returned",
		[TREND_KNOWN] = "known",
		[TREND_FIXED] = "fixed",
	};

	return names[status];
}

const char *trend_pattern_name(enum trend_pattern pattern)
{
	static const char *const names[] = {
		[PATTERN_REGRESSION] = "regression",
		[PATTERN_UNSTABLE] = "unstable",
		[PATTERN_CONFIGURATION] = "configuration",
		[PATTERN_FROM_START] = "from-start",
		[PATTERN_ONE_OFF] = "one-off",
		[PATTERN_SEED_DEPENDENT] = "seed-dependent",
	};

	return names[pattern];
}
