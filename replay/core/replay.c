#include "replay/core/replay.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/files.h"
#include "replay/core/apply.h"
#include "replay/core/execute.h"
#include "replay/core/forcing.h"
#include "replay/core/judge.h"
#include "replay/core/out.h"
#include "replay/core/pinned.h"
#include "replay/core/plan.h"
#include "replay/core/seal.h"
#include "replay/core/used.h"
#include "replay/core/verdict.h"

/* Only a replay this short gets a second look, and that gets this much longer to end. */
#define SHORT_REPLAY_SECONDS 60
#define SECOND_LOOK_FACTOR 10
#define SECOND_LOOK_MARGIN 10

static int copy_if_present(const char *from, const char *out, const char *name, struct error *err)
{
	cleanup_free char *to = path_join(out, name);
	struct stat status;

	if (access(from, R_OK) < 0 || stat(from, &status) < 0)
		return 0;
	return file_copy(from, to, (status.st_mode & 0666) | S_IRUSR, err);
}

static int bring_along(const struct loaded_record *loaded, const struct changes *changes,
		       const char *out, struct error *err)
{
	cleanup_free char *recorded = record_path(&loaded->record, RECORD_STDIN);
	cleanup_free char *config = record_path(&loaded->record, RECORD_CONFIG);
	cleanup_free char *input = path_join(out, RECORD_STDIN);
	int r = 0;

	if (changes->input && !*changes->input)
		r = file_write(input, "", 0, err);
	else if (changes->input || !loaded->record.legacy)
		r = copy_if_present(changes->input ?: recorded, out, RECORD_STDIN, err);
	return r < 0 ? r : copy_if_present(config, out, RECORD_CONFIG, err);
}

static int run_in(struct sandbox *sandbox, struct plan *plan, const struct replay_request *request,
		  bool *ret_refused, struct error *err)
{
	struct execution execution = {
		.sandbox = sandbox,
		.record = &plan->record,
		.secrets = &plan->secrets,
		.request = request,
		.timeout = plan->timeout,
		.timeout_signal = plan->timeout_signal,
		.want_stacks = plan->want_stacks,
	};
	/* Without a namespace the guard is what protects the host, so it is there in any case. */
	sandbox->is_watched =
		!request->interactive && (sandbox->is_plain || !request->changes->unwatched);
	int r = sandbox_prepare(sandbox, err);

	if (r < 0)
		return r;
	if (sandbox->is_plain && !str_equal(sandbox->base, sandbox->tree)) {
		plan->record.relocated_from = xstrdup(sandbox->base);
		plan->record.relocated_to = xstrdup(sandbox->tree);
	}
	r = execution_run(&execution, err);
	*ret_refused = execution.was_refused;
	return r < 0 ? r : sandbox_finish(sandbox, err);
}

/* In a namespace if this machine allows one, and else in a plain directory. */
static int run_somehow(struct sandbox *sandbox, struct plan *plan,
		       const struct replay_request *request, struct replay *replay,
		       struct error *err)
{
	struct error cause = { 0 };
	bool refused = false;
	int r = run_in(sandbox, plan, request, &refused, &cause);

	if (refused && !sandbox->is_plain) {
		strv_push_owned(&replay->notes,
				xasprintf("There is no namespace here (%s); see 'refail doctor'.",
					  cause.message));
		sandbox_release(sandbox);
		sandbox->is_plain = true;
		r = run_in(sandbox, plan, request, &refused, &cause);
	}
	if (r < 0)
		return error_say(err, -r, "%s", cause.message);
	replay->in_namespace = !sandbox->is_plain;
	if (plan->record.relocated_to) {
		strv_push(
			&replay->notes,
			"The replay ran in a plain directory, with the paths in its arguments and environment rewritten to lead there.");
		drift_add(&replay->drift, SEVERITY_SUSPECT, "cwd", "path",
			  plan->record.relocated_from, plan->record.relocated_to);
	}
	return 0;
}

static bool was_run_by_caller(const struct record *record)
{
	long user;

	return parse_long(conditions_get(record->conditions, "ids.uid") ?: "", &user) &&
	       (uid_t)user == geteuid();
}

/* Runs the record, and unless the request is interactive, seals and judges the result. */
static int replay_once(const struct loaded_record *loaded, const struct replay_request *request,
		       struct replay *replay, struct error *err)
{
	const struct changes *changes = request->changes;
	cleanup_plan struct plan plan = { 0 };
	cleanup_free char *out = path_resolve(request->out);
	int r = plan_make(loaded, changes, out, &plan, replay, err);

	if (r == 0)
		pinned_adjust_plan(&loaded->record, request, &plan);
	if (r == 0)
		r = out_claim(loaded, request->out, err);
	if (r == 0)
		r = bring_along(loaded, changes, out, err);
	if (r < 0)
		return r;

	cleanup_sandbox struct sandbox sandbox = {
		.record = &plan.record,
		.out = out,
		.allowed = plan.writable,
		.is_plain = changes->no_namespace,
		.is_own_record = was_run_by_caller(&loaded->record),
	};

	r = run_somehow(&sandbox, &plan, request, replay, err);
	if (r < 0 || request->interactive)
		return r;
	vec_foreach(item, &sandbox.drift)
		drift_add(&replay->drift, item->severity, item->what, item->name, item->recorded,
			  item->replayed);
	r = replay_seal(&plan, out, request->disposable, replay, err);
	if (r == 0)
		r = replay_judge(loaded, changes, &plan, request->disposable, replay, err);
	return r < 0 || request->disposable ? r : replay_store(&plan, replay, err);
}

/* One more run, of which only the result is wanted. A flaky test may hang this time. */
static int look_again(const struct loaded_record *loaded, struct changes *changes,
		      const struct replay *first, struct replay *second)
{
	cleanup_tree char *out = record_path(&first->record, ".refail-second-look");
	double enough = first->record.duration * SECOND_LOOK_FACTOR + SECOND_LOOK_MARGIN;
	double limit = first->record.settings.timeout;

	changes_set_timeout(changes, limit > 0 ? MIN_OF(limit, enough) : enough);
	changes->trusts_unkept = true;
	return replay_once(
		loaded,
		&(struct replay_request){ .changes = changes, .out = out, .disposable = true },
		second, NULL);
}

/*
 * A run that finds its inputs by listing a folder never asks for one that has gone. A second run,
 * with an empty file in the place of each, shows which of them it would have used.
 */
static void check_gone_files(const struct loaded_record *loaded, const struct changes *requested,
			     struct replay *replay)
{
	cleanup_strv struct strv gone = { 0 };

	used_find_gone(&replay->record, &replay->used, &gone);
	if (gone.count == 0)
		return;
	cleanup_changes struct changes changes = changes_copy(requested);
	cleanup_replay struct replay second = { 0 };
	cleanup_tree char *empty = record_path(&replay->record, ".refail-empty");

	strv_foreach(path, &gone)
		changes_set_file(&changes, path, empty);
	bool has_looked = replay->record.duration < SHORT_REPLAY_SECONDS &&
			  file_write(empty, "", 0, NULL) == 0 &&
			  look_again(loaded, &changes, replay, &second) == 0;

	strv_foreach(path, &gone) {
		const struct entry *use = manifest_find(&second.used, path);
		cleanup_free char *then =
			entry_describe(manifest_find(&replay->record.manifest, path));

		if (!has_looked || (use && (use->needed || use->written)))
			drift_add(&replay->drift, SEVERITY_BLOCKING, "file", path, then, "missing");
	}
	strv_foreach(word, &requested->accepted)
		drift_accept(&replay->drift, word);
	verdict_decide(loaded, replay);
}

/*
 * Watching is not quite invisible: a signal can interrupt a watched call, and the test cannot
 * install a listener of its own. So a replay that fails in a new way is tried unwatched too.
 */
static int try_unwatched(const struct loaded_record *loaded, const struct replay_request *request,
			 struct replay *replay, struct error *err)
{
	cleanup_changes struct changes probing = changes_copy(request->changes);
	cleanup_changes struct changes changes = changes_copy(request->changes);
	cleanup_replay struct replay second = { 0 };
	struct replay_request unwatched = *request;

	probing.unwatched = changes.unwatched = true;
	if (look_again(loaded, &probing, replay, &second) < 0 || second.class != TRIAL_SAME)
		return 0;
	replay_release(replay);
	unwatched.changes = &changes;
	strv_push(&replay->notes,
		  "A watched replay failed in another way, so this one ran with --no-trace.");
	return replay_once(loaded, &unwatched, replay, err);
}

static int take_second_looks(const struct loaded_record *loaded,
			     const struct replay_request *request, struct replay *replay,
			     struct error *err)
{
	const struct changes *changes = request->changes;

	if (!replay->was_watched || loaded->record.legacy || changes->trusts_unkept ||
	    changes_alter_files(changes))
		return 0;
	if (replay->class == TRIAL_PASS || replay->class == TRIAL_OTHER)
		check_gone_files(loaded, changes, replay);
	if (replay->class != TRIAL_OTHER || !replay->analysis.failed ||
	    pin_is_set(&replay->record.pin) || request->disposable || changes_alter_run(changes) ||
	    replay->record.duration >= SHORT_REPLAY_SECONDS)
		return 0;
	return try_unwatched(loaded, request, replay, err);
}

static bool reproduces_with(const struct loaded_record *loaded, struct changes *changes,
			    const struct replay *first)
{
	cleanup_replay struct replay second = { 0 };

	return look_again(loaded, changes, first, &second) == 0 && second.class == TRIAL_SAME;
}

/* A failure that did not come back may need the recorded host name, clock or process id. */
static int try_forcing(const struct loaded_record *loaded, const struct replay_request *request,
		       struct replay *replay, struct error *err)
{
	cleanup_changes struct changes changes = changes_copy(request->changes);
	struct replay_request forced = *request;
	cleanup_free char *note = NULL;
	int r = 0;

	if (forcing_find(loaded, replay, reproduces_with, &changes, &note)) {
		forced.changes = &changes;
		replay_release(replay);
		r = replay_once(loaded, &forced, replay, err);
	}
	if (note)
		strv_push(&replay->notes, note);
	return r;
}

static int publish_report(const struct loaded_record *loaded, const struct replay *replay,
			  struct error *err)
{
	cleanup_free char *path = record_path(&replay->record, RECORD_REPORT);
	cleanup_json json_t *report = replay_to_json(loaded, replay);

	return json_publish_file(path, report, err);
}

/*
 * Whether the verdict would be taken for that of the mapped files. A replay that fails early may
 * not get to them, and an old commit that passes may have no use for them.
 */
static bool vouches_for_maps(const struct changes *changes, const struct replay *replay)
{
	return replay->was_watched &&
	       (replay->class == TRIAL_SAME || (replay->class == TRIAL_PASS && !changes->loose));
}

int replay_run(const struct loaded_record *loaded, const struct replay_request *request,
	       struct replay *ret, struct error *err)
{
	static const struct changes none = { 0 };
	cleanup_replay struct replay replay = { 0 };
	struct replay_request whole = *request;

	whole.changes = request->changes ?: &none;
	int r = replay_once(loaded, &whole, &replay, err);

	if (r == 0 && vouches_for_maps(whole.changes, &replay))
		r = changes_check_maps(whole.changes, &loaded->record, &replay.used, err);
	if (r == 0 && !request->interactive)
		r = pinned_search_again(loaded, &whole, replay_once, &replay, err);
	if (r == 0 && !request->interactive)
		r = take_second_looks(loaded, &whole, &replay, err);
	if (r == 0 && !request->interactive && !request->disposable)
		r = try_forcing(loaded, &whole, &replay, err);
	if (r == 0 && !request->interactive)
		r = publish_report(loaded, &replay, err);
	if (r < 0)
		return r;
	*ret = replay;
	replay = (struct replay){ 0 };
	return 0;
}

void replay_release(struct replay *replay)
{
	free(replay->reason);
	strv_release(&replay->pinned_seeds);
	strv_release(&replay->notes);
	drift_release(&replay->drift);
	manifest_release(&replay->used);
	comparison_release(&replay->comparison);
	analysis_release(&replay->analysis);
	record_release(&replay->record);
	*replay = (struct replay){ 0 };
}
