#include "replay/experiments/inject/survey.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/inject/report.h"

#define SURVEY_FILE_LIMIT (16 * MIB)
#define LEAST_TIMEOUT 5.0
#define TIMEOUT_FACTOR 10

int sweep_plan_calls(struct sweep_plan *plan, const char *list, struct error *err)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };
	cleanup_strv struct strv calls = { 0 };

	strv_split(&calls, list, ",");
	if (calls.count == 0)
		return error_say(err, EINVAL, "--calls names no call; try --calls malloc,write");
	strv_foreach(call, &calls)
		strv_push_unique(&plan->calls, call);
	int r = inject_rules_parse(&plan->calls, &rules, err);

	if (r < 0)
		return r;
	vec_foreach(rule, &rules)
		if (strstr(rule->spec, ":when=") || rule->trigger.site ||
		    rule->trigger.action != ACTION_FAIL)
			return error_say(err, EINVAL,
					 "a sweep picks the calls to fail itself; in --calls, give "
					 "'%s' only error= and path=",
					 rule->call);
	return 0;
}

static int read_probes(const struct sweep_plan *plan, const char *dir, struct sweep *sweep,
		       struct error *err)
{
	cleanup_free char *path = path_join(dir, RECORD_SURVEY);
	cleanup_json json_t *survey = NULL;
	int r = json_read_file(path, SURVEY_FILE_LIMIT, &survey, err);
	json_t *each;
	size_t i;

	if (r < 0)
		return r;
	json_array_foreach(json_object_get(survey, "call_paths"), i, each) {
		size_t rule = (size_t)json_get_integer(each, "rule");
		const char *call = json_get_string(each, "call");
		const char *site = json_get_string(each, "site");

		if (rule < plan->calls.count && call && site)
			vec_push(&sweep->probes,
				 { .calls = plan->calls.items[rule],
				   .call = xstrdup(call),
				   .site = xstrdup(site),
				   .occurrence = (uint64_t)json_get_integer(each, "occurrence"),
				   .by_site = json_get_bool(each, "threaded") });
	}
	if (!json_get_bool(survey, "complete"))
		strv_push_owned(&sweep->warnings,
				xasprintf("only the first %d call paths are tried; narrow --calls",
					  SURVEY_LIMIT));
	return 0;
}

static int read_survey(const struct sweep_plan *plan, const struct trial *trial,
		       struct sweep *sweep, struct error *err)
{
	cleanup_record struct record record = { 0 };
	int r = record_load(trial->dir, &record, err);

	if (r < 0)
		return r;
	strv_extend(&sweep->warnings, &record.warnings);
	sweep->baseline = json_incref(trial->report);
	sweep->timeout = plan->timeout > 0
				 ? plan->timeout
				 : MAX_OF(LEAST_TIMEOUT, TIMEOUT_FACTOR * record.duration);
	r = read_probes(plan, trial->dir, sweep, err);
	if (r == 0 && sweep->probes.count == 0)
		sweep->obstacle = xstrdup("the run makes none of these calls; try other --calls");
	return r;
}

int sweep_survey(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		 struct error *err)
{
	cleanup_strv struct strv specs = { 0 };

	strv_foreach(call, &plan->calls)
		strv_push_owned(&specs, xasprintf("%s:survey", call));
	cleanup(trial_release) struct trial trial = sweep_trial(plan, &specs);

	pool->activity = "listing call paths";
	int r = pool_run(pool, &trial, 1, err);

	if (r < 0)
		return r;
	const char *title = json_get_string(json_object_get(trial.report, "replayed"), "title");

	if (!trial.done)
		sweep->obstacle = xstrdup("the sweep was stopped before it knew the call paths");
	else if (trial.failed)
		sweep->obstacle =
			xasprintf("the run does not pass again even without a fault (%s); "
				  "see refail replay",
				  title ? title : "it failed");
	return sweep->obstacle ? 0 : read_survey(plan, &trial, sweep, err);
}
