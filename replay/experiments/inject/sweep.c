#include "replay/experiments/inject/sweep.h"

#include <inttypes.h>

#include "base/text.h"
#include "replay/experiments/inject/confirm.h"
#include "replay/experiments/inject/survey.h"

/* Bugs are recorded after each batch, so a sweep that is stopped has records of most. */
#define TRIALS_PER_JOB 16

char *probe_rule(const struct probe *probe)
{
	if (probe->by_site)
		return xasprintf("%s:site=%s:when=1", probe->calls, probe->site);
	return xasprintf("%s:when=%" PRIu64, probe->calls, probe->occurrence);
}

struct trial sweep_trial(const struct sweep_plan *plan, struct strv *rules)
{
	struct trial trial = { .loaded = plan->loaded, .changes.no_namespace = plan->no_namespace };

	strv_extend(rules, &plan->loaded->record.settings.inject);
	changes_set_inject(&trial.changes, rules);
	return trial;
}

struct trial probe_trial(const struct sweep_plan *plan, const struct probe *probe, double timeout)
{
	cleanup_strv struct strv specs = { 0 };

	strv_push_owned(&specs, probe_rule(probe));
	struct trial trial = sweep_trial(plan, &specs);

	if (timeout > 0)
		changes_set_timeout(&trial.changes, timeout);
	return trial;
}

static void take_result(struct sweep *sweep, struct probe *probe, const struct trial *trial)
{
	if (trial->trouble)
		strv_push_unique(&sweep->warnings, trial->trouble);
	if (!trial->done)
		return;
	probe->reaction = reaction_read(trial->report, probe->site, sweep->baseline);
	if (probe->reaction.kind == REACTION_MISSED && !probe->by_site) {
		reaction_release(&probe->reaction);
		probe->by_site = true;
		return;
	}
	probe->tried = true;
	sweep->tried++;
	sweep->counts[probe->reaction.kind]++;
}

/* Gives a trial to each probe in [first, end) that has no result yet. */
static int try_probes(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		      size_t first, size_t end, struct error *err)
{
	cleanup_free struct trial *trials = xcalloc(end - first, sizeof(*trials));
	cleanup_free size_t *indexes = xcalloc(end - first, sizeof(*indexes));
	cleanup_free char *activity = xasprintf("failing call paths %zu to %zu of %zu", first + 1,
						end, sweep->probes.count);
	size_t count = 0;

	for (size_t i = first; i < end; i++) {
		if (sweep->probes.items[i].tried)
			continue;
		indexes[count] = i;
		trials[count++] = probe_trial(plan, &sweep->probes.items[i], sweep->timeout);
	}
	pool->activity = activity;
	int r = count > 0 && !pool_is_over(pool) ? pool_run(pool, trials, count, err) : 0;

	pool->activity = NULL;
	for (size_t i = 0; i < count; i++) {
		take_result(sweep, &sweep->probes.items[indexes[i]], &trials[i]);
		trial_release(&trials[i]);
	}
	return r;
}

static struct bug *find_bug(const struct sweep *sweep, const char *cause)
{
	vec_foreach(bug, &sweep->bugs)
		if (str_equal(sweep->probes.items[bug->probe].reaction.cause, cause))
			return bug;
	return NULL;
}

static int sweep_batch(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		       size_t first, size_t end, struct error *err)
{
	int r = try_probes(plan, pool, sweep, first, end, err);

	/* Again for those whose count led to another call path. */
	if (r == 0)
		r = try_probes(plan, pool, sweep, first, end, err);
	for (size_t i = first; r == 0 && i < end; i++) {
		const char *cause = sweep->probes.items[i].reaction.cause;
		struct bug *bug = cause ? find_bug(sweep, cause) : NULL;

		if (bug) {
			bug->call_paths++;
		} else if (cause) {
			bug = vec_push(&sweep->bugs, { .probe = i, .call_paths = 1 });
			r = pool_is_over(pool) ? 0 : sweep_confirm(plan, pool, sweep, bug, err);
		}
	}
	return r;
}

int sweep_run(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *ret,
	      struct error *err)
{
	size_t batch = TRIALS_PER_JOB * (size_t)MAX_OF(pool->options.jobs, 1);
	const struct loaded_record *loaded = plan->loaded;

	if (loaded->analysis.failed)
		return error_say(err, EINVAL,
				 "%s is a failure (%s); a sweep starts from a run that passed",
				 loaded->path, loaded->analysis.title);
	int r = sweep_survey(plan, pool, ret, err);

	for (size_t first = 0; r == 0 && first < ret->probes.count && !pool_is_over(pool);
	     first += batch)
		r = sweep_batch(plan, pool, ret, first, MIN_OF(first + batch, ret->probes.count),
				err);
	return r;
}

void sweep_release(struct sweep *sweep)
{
	vec_foreach(probe, &sweep->probes) {
		free(probe->call);
		free(probe->site);
		reaction_release(&probe->reaction);
	}
	vec_foreach(bug, &sweep->bugs)
		free(bug->record);
	vec_release(&sweep->probes);
	vec_release(&sweep->bugs);
	strv_release(&sweep->warnings);
	json_decref(sweep->baseline);
	free(sweep->obstacle);
}

static json_t *copy_or_null(json_t *value)
{
	return value ? json_incref(value) : json_null();
}

static json_t *probe_to_json(const struct probe *probe)
{
	cleanup_free char *rule = probe_rule(probe);
	json_t *json = json_object();

	json_set(json, "call", json_text(probe->call));
	json_set(json, "inject", json_text(rule));
	json_set(json, "result", json_text(reaction_kind_name(probe->reaction.kind)));
	json_set(json, "ending", json_text(probe->reaction.ending));
	return json;
}

static json_t *trial_to_json(const struct probe *probe)
{
	static const char *const place[] = { "function", "file", "line" };
	json_t *json = probe_to_json(probe);

	array_foreach(key, place)
		json_set(json, *key, copy_or_null(json_object_get(probe->reaction.fault, *key)));
	return json;
}

static json_t *bug_to_json(const struct bug *bug, const struct probe *probe)
{
	json_t *json = probe_to_json(probe);

	json_set(json, "record", json_text(bug->record));
	json_set_count(json, "call_paths", bug->call_paths);
	json_set_count(json, "replays", bug->replays);
	json_set_count(json, "reproduced", bug->reproduced);
	json_set(json, "finding", copy_or_null(probe->reaction.finding));
	json_set(json, "fault", copy_or_null(probe->reaction.fault));
	return json;
}

json_t *sweep_to_json(const struct sweep_plan *plan, const struct sweep *sweep)
{
	json_t *json = json_object();
	json_t *counts = json_object();
	json_t *failures = json_array();
	json_t *trials = json_array();

	for (enum reaction_kind kind = 0; kind < REACTION_KIND_COUNT; kind++)
		json_set(counts, reaction_kind_name(kind),
			 json_integer((json_int_t)sweep->counts[kind]));
	vec_foreach(bug, &sweep->bugs)
		json_append(failures, bug_to_json(bug, &sweep->probes.items[bug->probe]));
	vec_foreach(probe, &sweep->probes)
		if (probe->tried)
			json_append(trials, trial_to_json(probe));
	json_set(json, "record", json_text(plan->loaded->path));
	json_set(json, "calls", json_texts(&plan->calls));
	json_set_count(json, "call_paths", sweep->probes.count);
	json_set(json, "complete",
		 json_boolean(!sweep->obstacle && sweep->tried == sweep->probes.count));
	json_set(json, "reason", json_text(sweep->obstacle));
	json_set(json, "counts", counts);
	json_set(json, "failures", failures);
	json_set(json, "trials", trials);
	json_set(json, "warnings", json_texts(&sweep->warnings));
	return json;
}
