#include "analyze/reports/triage/measured.h"

#include "analyze/reports/stats/rate.h"
#include "analyze/reports/story/story.h"
#include "base/text.h"
#include "capture/record/results.h"

#define INCONCLUSIVE "inconclusive"

static const char *known_verdict(const char *word)
{
	static const char *const verdicts[] = { "stable", "flaky", "never", INCONCLUSIVE };

	array_foreach(verdict, verdicts)
		if (str_equal(*verdict, word))
			return *verdict;
	return NULL;
}

static void add_stability(struct measured *measured, const json_t *row)
{
	const char *verdict = known_verdict(json_get_string(row, "verdict"));
	int64_t replays = json_get_integer(row, "replays");
	int64_t reproduced = json_get_integer(row, "reproduced");

	if (!verdict || reproduced < 0 || reproduced > replays)
		return;
	measured->records++;
	if (!measured->verdict || str_equal(measured->verdict, INCONCLUSIVE))
		measured->verdict = verdict;
	if (str_equal(verdict, INCONCLUSIVE))
		return;
	if (!str_equal(measured->verdict, verdict))
		measured->verdict = "mixed";
	measured->replays += (size_t)replays;
	measured->reproduced += (size_t)reproduced;
}

void measured_add(struct measured *measured, const struct run_summary *run)
{
	cleanup_json json_t *stability = result_read(run->dir, RECORD_STABILITY);
	cleanup_record struct record record = { 0 };

	add_stability(measured, stability);
	if (measured->story.count == 0)
		story_of_folder(run->dir, &measured->story);
	/* `verify` always leaves a stability, so the other records need not be read again. */
	if (stability && record_load(run->dir, &record, NULL) == 0) {
		measured->verified += record.verification.is_present;
		measured->self_contained += record.verification.is_self_contained;
	}
	if (!measured->commit) {
		cleanup_json json_t *bisection =
			result_read_bisection(run->dir, run->started_ns, run->duration);

		measured->commit = xstrdup_or_null(json_get_string(bisection, "commit"));
	}
}

void measured_release(struct measured *measured)
{
	free(measured->commit);
	strv_release(&measured->story);
}

char *measured_describe(const struct measured *measured)
{
	if (measured->replays == 0)
		return xasprintf("%s: no replay was faithful", measured->verdict);
	struct interval rate = rate_interval(measured->reproduced, measured->replays);

	return xasprintf("%s: %zu of %zu replay%s reproduced it (%.0f%% to %.0f%%)",
			 measured->verdict, measured->reproduced, measured->replays,
			 plural(measured->replays), 100 * rate.low, 100 * rate.high);
}

char *measured_describe_verified(const struct measured *measured)
{
	return xasprintf("%zu of %zu verified record%s self-contained", measured->self_contained,
			 measured->verified, measured->verified == 1 ? " is" : "s are");
}

json_t *measured_to_json(const struct measured *measured)
{
	if (!measured->verdict)
		return NULL;
	json_t *json =
		json_pack("{s:s, s:I, s:I, s:I}", "verdict", measured->verdict, "records",
			  (json_int_t)measured->records, "replays", (json_int_t)measured->replays,
			  "reproduced", (json_int_t)measured->reproduced);

	if (measured->replays) {
		struct interval rate = rate_interval(measured->reproduced, measured->replays);

		json_set(json, "interval", json_pack("[f, f]", rate.low, rate.high));
	}
	return json;
}
