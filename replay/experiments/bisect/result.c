#include "replay/experiments/bisect/result.h"

#include <math.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/results.h"

#define BISECT_FORMAT 1
#define FILE_LIMIT (64 * MIB)

static const char *const status_names[] = {
	[SEARCH_UNFINISHED] = "unfinished",
	[SEARCH_FOUND] = "found",
	[SEARCH_RANGE] = "range",
	[SEARCH_BAD_PASSES] = "bad-passes",
	[SEARCH_BAD_UNTESTABLE] = "bad-untestable",
	[SEARCH_GOOD_FAILS] = "good-fails",
	[SEARCH_GOOD_UNTESTABLE] = "good-untestable",
};

static size_t get_count(const json_t *object, const char *key)
{
	int64_t count = json_get_integer(object, key);

	return count > 0 && count < INT32_MAX ? (size_t)count : 0;
}

json_t *step_to_json(const struct bisection *bisection, const struct step *step)
{
	const struct tally *tally = &bisection->search.tallies[step->node];
	const char *result = tally->skipped	 ? "skipped"
			     : tally->reproduced ? "bad"
			     : tally->passed	 ? "good"
						 : "open";
	json_t *json = json_copy(step->commit);

	json_set(json, "result", json_string(result));
	json_set_count(json, "reproduced", tally->reproduced);
	json_set_count(json, "passed", tally->passed);
	json_set_count(json, "other", tally->other);
	json_set(json, "reason", json_text(step->reason));
	if (step->search)
		json_set(json, "search", json_incref(step->search));
	return json;
}

/* A digest of all that decides how a commit fares. Steps hold only while it stays the same. */
static struct digest setup_of(const struct bisection *bisection)
{
	const struct bisect_request *request = bisection->request;
	const struct record *record = &bisection->loaded->record;
	cleanup_json json_t *setup = json_pack(
		"[o, f, b, o, o, o, o, o]", json_bytes(request->build ? request->build : ""),
		request->build_timeout, request->incremental, json_from_strv(request->maps),
		fields_to_json(&changes_type, request->changes), json_from_strv(&record->argv),
		json_from_strv(&record->env), json_text(bisection->loaded->analysis.group));

	if (request->held)
		json_append(setup, json_string(request->held->digest.hex));
	if (request->other_is_good)
		json_append(setup, json_true());
	cleanup_free char *text = json_format(setup, JSON_COMPACT | JSON_SORT_KEYS);

	return digest_of_bytes(text, strlen(text));
}

static json_t *names_of(const struct bisection *bisection, const struct search_state *state)
{
	json_t *names = json_array();

	vec_foreach(node, &state->suspects)
		json_append(names, json_string(bisection->commits.names.items[*node]));
	return names;
}

static void add_answer(const struct bisection *bisection, json_t *json)
{
	cleanup_search_state struct search_state state = search_assess(&bisection->search);

	json_set(json, "verdict", json_string(status_names[state.status]));
	json_set(json, "commit", json_null());
	json_set(json, "subject", json_null());
	if (state.status == SEARCH_FOUND)
		vec_foreach(step, &bisection->steps)
			if (step->node == state.suspects.items[0])
				json_object_update(json, step->commit);
	/* Rounded down, so that it never claims more than the evidence gives. */
	json_set(json, "confidence", json_real(floor(state.confidence * 1e4 + 1e-6) / 1e4));
	if (state.status == SEARCH_RANGE)
		json_set(json, "range", names_of(bisection, &state));
	if (state.status == SEARCH_UNFINISHED)
		json_set_count(json, "suspects", state.suspects.count);
}

json_t *bisection_to_json(const struct bisection *bisection)
{
	const struct strv *names = &bisection->commits.names;
	struct tally bad = search_bad_tally(&bisection->search);
	json_t *json = json_pack("{s:i}", "format", BISECT_FORMAT);
	json_t *steps = json_array();
	json_t *rate = json_object();

	add_answer(bisection, json);
	json_set(json, "only", json_text(bisection->loaded->only));
	json_set(json, "title", json_text(bisection->loaded->analysis.title));
	json_set(json, "repository", json_text(bisection->request->repository));
	json_set(json, "good", json_string(names->items[GRAPH_GOOD_END]));
	json_set(json, "bad", json_string(names->items[names->count - 1]));
	json_set_count(json, "commits", names->count - 1);
	json_set(json, "build", json_text(bisection->request->build));
	if (bisection->request->held)
		json_set(json, "held", json_texts(&bisection->request->held->names));
	json_set_count(json, "builds", bisection->builds);
	json_set_count(json, "replays", bisection->replays);
	json_set_count(rate, "reproduced", bad.reproduced);
	json_set_count(rate, "replays", bad.reproduced + bad.passed);
	json_set(json, "rate", rate);
	vec_foreach(step, &bisection->steps)
		json_append(steps, step_to_json(bisection, step));
	json_set(json, "steps", steps);
	if (bisection->build_output)
		json_set(json, "build_output", json_text(bisection->build_output));
	json_set(json, "setup", json_string(setup_of(bisection).hex));
	json_set(json, "file", json_text(bisection->path));
	return json;
}

static int choose_path(struct bisection *bisection, struct error *err)
{
	const struct loaded_record *loaded = bisection->loaded;
	cleanup_free char *named = path_resolve(loaded->path);

	if (file_is_directory(named) && access(named, W_OK) == 0) {
		bisection->path = path_join(named, RECORD_BISECT);
		return 0;
	}
	bisection->path =
		result_cached_bisection_path(loaded->record.started_ns, loaded->record.duration);
	if (!bisection->path)
		return error_say(err, EROFS,
				 "cannot store the result in %s; copy the record, or set HOME",
				 loaded->path);
	return dir_create_parent(bisection->path, err);
}

/* What stopped the search, or was the machine's fault, may have been mended since. */
static bool deserves_another_try(const struct bisection *bisection, size_t node, const json_t *step)
{
	const char *reason = json_get_string(step, "reason");

	if (node == graph_bad_end(&bisection->commits.graph))
		return get_count(step, "reproduced") == 0;
	return str_equal(json_get_string(step, "result"), "skipped") &&
	       (node == GRAPH_GOOD_END || (reason && str_starts(reason, REASON_INCONCLUSIVE)));
}

static void take_over_step(struct bisection *bisection, const json_t *json)
{
	const char *commit = json_get_string(json, "commit");
	const struct map_entry *known = commit ? map_find(&bisection->commits.nodes, commit) : NULL;
	bool skipped = str_equal(json_get_string(json, "result"), "skipped");

	if (!known || deserves_another_try(bisection, known->index, json))
		return;
	bisection->search.tallies[known->index] = (struct tally){
		.reproduced = get_count(json, "reproduced"),
		.passed = get_count(json, "passed"),
		.other = get_count(json, "other"),
		.skipped = skipped,
	};
	str_replace(&bisection_step(bisection, known->index)->reason,
		    xstrdup_or_null(json_get_string(json, "reason")));
	bisection->resumed++;
}

int bisection_resume(struct bisection *bisection, struct error *err)
{
	cleanup_json json_t *earlier = NULL;
	int r = choose_path(bisection, err);
	json_t *step;
	size_t index;

	if (r < 0 || bisection->request->restart || !file_exists(bisection->path))
		return r;
	r = json_read_file(bisection->path, FILE_LIMIT, &earlier, err);
	if (r < 0)
		return error_wrap(err, r, "cannot resume (--restart starts afresh)");
	if (json_get_integer(earlier, "format") > BISECT_FORMAT)
		return error_say(err, ENOTSUP, "%s is from a newer refail; use that, or --restart",
				 bisection->path);
	if (!str_equal(json_get_string(earlier, "setup"), setup_of(bisection).hex))
		return 0;
	json_array_foreach(json_object_get(earlier, "steps"), index, step)
		take_over_step(bisection, step);
	if (bisection->resumed > 0) {
		bisection->builds = get_count(earlier, "builds");
		bisection->replays = get_count(earlier, "replays");
	}
	return 0;
}

/* A mistyped --build, --bad or --good must not cost the hours that an earlier result took. */
static bool must_keep_earlier(const struct bisection *bisection)
{
	const struct tally *good_end = &bisection->search.tallies[GRAPH_GOOD_END];
	cleanup_json json_t *earlier = NULL;

	if (search_bad_tally(&bisection->search).reproduced == 0)
		return file_exists(bisection->path);
	if (good_end->passed > 0 && good_end->reproduced == 0)
		return false;
	json_read_file(bisection->path, FILE_LIMIT, &earlier, NULL);
	return json_get_string(earlier, "commit") || json_object_get(earlier, "range");
}

int bisection_save(const struct bisection *bisection, struct error *err)
{
	if (must_keep_earlier(bisection))
		return 0;
	cleanup_json json_t *json = bisection_to_json(bisection);

	return json_publish_file(bisection->path, json, err);
}
