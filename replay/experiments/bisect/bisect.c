#include "replay/experiments/bisect/bisect.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "replay/experiments/bisect/result.h"

#define BUILD_OUTPUT_LINES 15
/* What a kill -9 can lose, in seconds of replays. */
#define SAVE_INTERVAL 5

/* What one run of the command works with. */
struct worker {
	struct bisection *bisection;
	struct replay_pool *pool;
	struct checkout checkout;
	size_t built;		/* the node whose build is in the checkout, or SIZE_MAX */
	struct changes changes; /* for the replays of that build */
};

static void worker_release(struct worker *worker)
{
	changes_release(&worker->changes);
}

struct step *bisection_step(struct bisection *bisection, size_t node)
{
	vec_foreach(step, &bisection->steps)
		if (step->node == node)
			return step;
	json_t *commit = commit_describe(bisection->request->repository,
					 bisection->commits.names.items[node]);

	return vec_push(&bisection->steps, (struct step){ .node = node, .commit = commit });
}

static int check_maps(const struct strv *maps, struct error *err)
{
	strv_foreach(map, maps) {
		const char *dir = env_entry_value(map);
		cleanup_free char *normal = dir ? path_normalize(dir) : NULL;

		if (!dir || *map != '/' || *dir == '/' || str_equal(normal, "..") ||
		    str_starts(normal, "../"))
			return error_say(
				err, EINVAL,
				"--map takes a recorded path and a folder of the checkout, "
				"such as /build=out, not '%s'",
				map);
	}
	return 0;
}

int bisection_open(const struct loaded_record *loaded, const struct bisect_request *request,
		   struct bisection *ret, struct error *err)
{
	*ret = (struct bisection){ .loaded = loaded, .request = request };
	int r = check_maps(request->maps, err);

	if (r >= 0)
		r = commits_read(request->repository, request->good, request->bad, &ret->commits,
				 err);
	if (r < 0)
		return r;
	ret->search = (struct search){
		.graph = &ret->commits.graph,
		.tallies = xcalloc(ret->commits.graph.count, sizeof(struct tally)),
		.confidence = request->confidence,
		.rate = request->rate,
		.tries = request->tries,
	};
	return bisection_resume(ret, err);
}

static struct changes changes_for(const struct bisection *bisection, const char *checkout)
{
	const char *workspace = bisection->loaded->record.workspace;
	struct changes changes = changes_copy(bisection->request->changes);
	bool workspace_is_mapped = false;

	changes.loose = true;
	strv_foreach(map, bisection->request->maps) {
		cleanup_free char *name = env_entry_name(map);
		cleanup_free char *old = path_normalize(name);
		cleanup_free char *joined = path_join(checkout, env_entry_value(map));
		cleanup_free char *replacement = path_normalize(joined);

		changes_map(&changes, old, replacement);
		workspace_is_mapped |= str_equal(old, workspace);
	}
	if (!workspace_is_mapped)
		changes_map(&changes, workspace, checkout);
	return changes;
}

static bool is_named_in(const struct strv *argv, const char *path)
{
	strv_foreach(word, argv)
		if (text_names_file(word, path_basename(path)))
			return true;
	return false;
}

/*
 * The record supplies the inputs that a checkout lacks. But adding a file can be the very change
 * that brought the failure, so one that git adds later stays away, unless the command names it.
 */
static int hide_later_files(struct worker *worker, const char *commit, struct error *err)
{
	const struct record *record = &worker->bisection->loaded->record;
	const struct commits *commits = &worker->bisection->commits;
	cleanup_strv struct strv names = { 0 };
	int r = commits_added_since(worker->checkout.repository, commits, commit, &names, err);

	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(record->workspace, name);
		cleanup_free char *built = path_join(worker->checkout.dir, name);

		if (manifest_find(&record->manifest, path) && !file_exists(built) &&
		    !is_named_in(&record->argv, path))
			changes_set_file(&worker->changes, path, NULL);
	}
	return r;
}

static void show_activity(struct worker *worker, const char *activity)
{
	worker->pool->activity = activity;
	if (worker->pool->options.progress)
		worker->pool->options.progress(worker->bisection->builds, 0, activity);
}

static char *last_lines(const struct buf *output, size_t count)
{
	const char *text = buf_str(output);
	size_t start = output->length;

	while (start > 0 && output->length - start < 4 * KIB &&
	       (text[start - 1] != '\n' || count-- > 0))
		start--;
	return xstrdup(text + start);
}

/* Marks the commit as skipped if it does not build. */
static int build(struct worker *worker, size_t node, struct error *err)
{
	struct bisection *bisection = worker->bisection;
	cleanup_buf struct buf output = { 0 };
	const char *commit = bisection->commits.names.items[node];
	cleanup_free char *failure = NULL;

	changes_release(&worker->changes);
	worker->changes = changes_for(bisection, worker->checkout.dir);
	int r = checkout_switch(&worker->checkout, commit, err);

	if (r >= 0 && bisection->request->held)
		r = held_lay_over(bisection->request->held, worker->checkout.dir, err);
	if (r >= 0)
		r = checkout_build(&worker->checkout, &failure, &output, err);
	if (r >= 0)
		r = hide_later_files(worker, commit, err);
	if (r < 0)
		return r;
	worker->built = node;
	bisection->builds++;
	str_replace(&bisection->build_output,
		    failure ? last_lines(&output, BUILD_OUTPUT_LINES) : NULL);
	if (failure) {
		bisection->search.tallies[node].skipped = true;
		str_replace(&bisection_step(bisection, node)->reason, take_ptr(failure));
	}
	return 0;
}

/* A commit from before the test case was written does not have its failure. */
static bool lacks_test(const struct trial *trial)
{
	const json_t *first = json_array_get(json_object_get(trial->report, "failures"), 0);

	return trial->class == TRIAL_SKIP &&
	       str_equal(json_get_string(first, "verdict"), fate_name(FATE_NOT_RUN));
}

static void count_trial(struct bisection *bisection, size_t node, const struct trial *trial)
{
	struct tally *tally = &bisection->search.tallies[node];
	struct step *step = bisection_step(bisection, node);
	const char *title = json_get_string(json_object_get(trial->report, "replayed"), "title");
	const char *reason = json_get_string(trial->report, "reason");

	bisection->replays++;
	json_decref(step->search);
	step->search = json_incref(json_object_get(trial->report, "search"));
	if (trial->class == TRIAL_SAME) {
		tally->reproduced++;
	} else if (trial->class == TRIAL_PASS || lacks_test(trial) ||
		   (trial->class == TRIAL_OTHER && bisection->request->other_is_good)) {
		tally->passed++;
	} else {
		tally->other++;
		str_replace(&step->reason, trial->class == TRIAL_OTHER
						   ? xasprintf(REASON_OTHER_FAILURE "%s", title)
						   : xasprintf(REASON_INCONCLUSIVE "%s", reason));
	}
}

/* Replays as many at once as the pool runs. Returns how many were finished. */
static int replay_batch(struct worker *worker, size_t node, struct error *err)
{
	size_t count = (size_t)MAX_OF(worker->pool->options.jobs, 1);
	cleanup_free struct trial *trials = xcalloc(count, sizeof(*trials));
	int finished = 0;

	for (size_t i = 0; i < count; i++)
		trials[i] = (struct trial){ .loaded = worker->bisection->loaded,
					    .changes = changes_copy(&worker->changes) };
	int r = pool_run(worker->pool, trials, count, err);

	for (size_t i = 0; i < count; i++) {
		if (trials[i].done) {
			count_trial(worker->bisection, node, &trials[i]);
			finished++;
		}
		trial_release(&trials[i]);
	}
	return r < 0 ? r : finished;
}

static int replay_until_judged(struct worker *worker, size_t node, struct error *err)
{
	struct bisection *bisection = worker->bisection;
	double saved = clock_seconds();
	enum visit verdict = VISIT_GO_ON;

	for (size_t replays = 0; verdict == VISIT_GO_ON;) {
		int r = pool_is_over(worker->pool) ? -EINTR : replay_batch(worker, node, err);

		if (r < 0)
			return r;
		replays += (size_t)r;
		verdict = search_judge_visit(&bisection->search, node, replays);
		if (verdict == VISIT_GO_ON && clock_seconds() - saved > SAVE_INTERVAL) {
			saved = clock_seconds();
			if ((r = bisection_save(bisection, err)) < 0)
				return r;
		}
	}
	bisection->search.tallies[node].skipped = verdict == VISIT_SKIP;
	return 0;
}

static int visit(struct worker *worker, size_t node, size_t suspects, struct error *err)
{
	struct bisection *bisection = worker->bisection;
	const char *commit = bisection->commits.names.items[node];
	cleanup_free char *place =
		xasprintf("%.*s, with %zu suspect%s left", git_short_length(commit), commit,
			  suspects, plural(suspects));
	cleanup_free char *building = xasprintf("building %s", place);
	cleanup_free char *replaying = xasprintf("replaying %s", place);

	show_activity(worker, building);
	int r = node == worker->built ? 0 : build(worker, node, err);

	show_activity(worker, replaying);
	if (r >= 0 && !bisection->search.tallies[node].skipped)
		r = replay_until_judged(worker, node, err);
	worker->pool->activity = NULL;
	if (r >= 0 && bisection->request->on_step) {
		cleanup_json json_t *step =
			step_to_json(bisection, bisection_step(bisection, node));

		bisection->request->on_step(step);
	}
	return r;
}

int bisection_run(struct bisection *bisection, struct replay_pool *pool, struct error *err)
{
	const struct bisect_request *request = bisection->request;
	cleanup_free char *dir = path_join(pool->scratch, "checkout");
	cleanup(worker_release) struct worker worker = {
		.bisection = bisection,
		.pool = pool,
		.checkout = { request->repository, dir, request->build, request->build_timeout,
			      request->incremental },
		.built = SIZE_MAX,
	};

	while (!pool_is_over(pool)) {
		cleanup_search_state struct search_state state = search_assess(&bisection->search);

		if (state.status != SEARCH_UNFINISHED)
			break;
		int r = visit(&worker, state.next, state.suspects.count, err);

		if (r < 0 && !pool_is_over(pool))
			return r;
		if ((r = bisection_save(bisection, err)) < 0)
			return r;
	}
	return 0;
}

void bisection_release(struct bisection *bisection)
{
	vec_foreach(step, &bisection->steps) {
		json_decref(step->commit);
		free(step->reason);
		json_decref(step->search);
	}
	vec_release(&bisection->steps);
	commits_release(&bisection->commits);
	free(bisection->search.tallies);
	free(bisection->path);
	free(bisection->build_output);
}
