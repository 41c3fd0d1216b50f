#include "replay/core/replay.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/store.h"
#include "capture/secret/mask.h"
#include "replay/core/audit.h"
#include "replay/core/execute.h"
#include "replay/core/keep_late.h"
#include "replay/core/out.h"
#include "replay/core/plan.h"
#include "replay/core/seeds.h"
#include "replay/core/settle.h"
#include "replay/core/verdict.h"

/* A replay this short that does not reproduce is run once more, traced, to settle its drift. */
#define SHORT_REPLAY_SECONDS 10
#define TRACING_SLOWDOWN 10

static int copy_if_present(const char *from, const char *out, const char *name, struct error *err)
{
	cleanup_free char *to = path_join(out, name);
	struct stat status;

	if (access(from, R_OK) < 0 || stat(from, &status) < 0)
		return 0;
	return file_copy(from, to, (status.st_mode & 0666) | S_IRUSR, err);
}

static int bring_along(const struct loaded_record *loaded, const json_t *changes, const char *out,
		       struct error *err)
{
	cleanup_free char *input = json_get_bytes(changes, "stdin");
	cleanup_free char *config = record_path(&loaded->record, RECORD_CONFIG);

	if (!input)
		input = record_path(&loaded->record, RECORD_STDIN);
	int r = loaded->record.legacy && !json_object_get(changes, "stdin")
			? 0
			: copy_if_present(input, out, RECORD_STDIN, err);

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

static void note_warnings(struct replay *replay)
{
	strv_foreach(warning, &replay->record.warnings)
		strv_push_owned(&replay->notes, xasprintf("Warning: %s.", warning));
}

/* Reads back what the supervisor wrote, makes it a whole record, and analyses it. */
static int seal_replay(const struct plan *plan, const char *out, bool disposable,
		       struct replay *replay, struct error *err)
{
	struct record *record = &replay->record;
	int r = record_load(out, record, err);

	if (r < 0)
		return r;
	if (record->tokens_masked)
		mask_tokens_in_logs(record);
	note_warnings(replay);
	manifest_copy(&record->manifest, &plan->record.manifest);
	if (disposable) {
		vec_foreach(entry, &record->manifest)
			if (entry_is_kept_file(entry))
				str_replace(&entry->source, record_kept_path(&plan->record, entry));
	} else if (record->manifest.count > 0) {
		r = store_adopt(&plan->record, record, err);
	}
	if (r == 0)
		r = analysis_of_record(record, &(struct analysis_options){ .symbolize = true },
				       &replay->analysis, err);
	if (r < 0)
		return r;
	record->state = RECORD_SEALED;
	analysis_summarize(&replay->analysis, &record->result);
	if (disposable)
		return 0;
	if (replay->analysis.failed)
		keep_late(record, &plan->secrets);
	if (record->manifest.count > 0)
		r = record_write_manifest(record, err);
	return r < 0 ? r : record_publish(record, err);
}

/* A flaky test may hang this time, and its own timeout may be hours. */
static double time_for_tracing(const struct record *replayed)
{
	double enough = replayed->duration * TRACING_SLOWDOWN + SHORT_REPLAY_SECONDS;

	return replayed->settings.timeout > 0 ? MIN_OF(replayed->settings.timeout, enough) : enough;
}

/* Returns whether a trace, this replay's own or that of one more, has settled the drift. */
static bool settle_by_tracing(const struct loaded_record *loaded,
			      const struct replay_request *request, const struct sandbox *sandbox,
			      struct replay *replay)
{
	cleanup_json json_t *changes =
		request->changes ? json_deep_copy(request->changes) : json_object();
	cleanup_tree char *out = path_join(sandbox->out, ".refail-traced");
	cleanup_replay struct replay traced = { 0 };
	bool has_decoys = settle_add_decoys(sandbox, changes);

	if (json_get_bool(changes, "trace")) {
		if (!settle_by_trace(sandbox, &replay->record, sandbox->out, &replay->drift))
			return false;
		if (!has_decoys || drift_blocks(&replay->drift))
			return true;
	} else if (replay->record.duration >= SHORT_REPLAY_SECONDS) {
		return false;
	}
	changes_set_trace(changes);
	changes_set_timeout(changes, time_for_tracing(&replay->record));
	changes_trust_unkept(changes);
	return replay_run(loaded,
			  &(struct replay_request){
				  .changes = changes, .out = out, .disposable = true },
			  &traced, NULL) == 0 &&
	       settle_by_trace(sandbox, &replay->record, out, &replay->drift);
}

static void settle(const struct loaded_record *loaded, const struct replay_request *request,
		   const struct sandbox *sandbox, struct replay *replay)
{
	bool is_traced = json_get_bool(request->changes, "trace");
	bool uses_todays = json_get_bool(request->changes, "current") ||
			   json_object_get(request->changes, "maps");

	if (replay->comparison.same || loaded->record.legacy || uses_todays ||
	    drift_blocks(&replay->drift))
		return;
	/* An experiment has shown already that its unchanged record reproduces. */
	if ((request->disposable && changes_alter_run(request->changes)) ||
	    json_get_bool(request->changes, "trusted"))
		return;
	/* Of many alike, the caller traces one. */
	if (request->disposable && !is_traced) {
		replay->is_unsettled =
			replay->record.duration < SHORT_REPLAY_SECONDS || settle_is_needed(sandbox);
		return;
	}
	bool has_doubts = settle_is_needed(sandbox);
	/* In a plain directory, a path that climbs out with ".." leads nowhere. */
	bool should_trace = is_traced || has_doubts || request->thorough || sandbox->is_plain;

	if ((should_trace && settle_by_tracing(loaded, request, sandbox, replay)) || !has_doubts)
		return;
	replay->is_unsettled = true;
	settle_by_caution(sandbox, &replay->drift);
	strv_push(
		&replay->notes,
		"Files that were not kept have changed; 'refail replay --trace' would tell whether the run reads them.");
}

static bool may_change_code(const struct record *original, const json_t *changes)
{
	static const char *const keys[] = { "argv", "env", "files", "current", "maps" };

	array_foreach(key, keys)
		if (json_object_get(changes, *key))
			return true;
	return record_was_edited(original, RECORD_ARGS) || record_was_edited(original, RECORD_ENV);
}

static void gather_drift(const struct loaded_record *loaded, const json_t *changes,
			 const struct sandbox *sandbox, struct replay *replay)
{
	const struct record *original = &loaded->record;

	vec_foreach(item, &sandbox->drift)
		drift_add(&replay->drift, item->severity, item->what, item->name, item->recorded,
			  item->replayed);
	if (!original->legacy)
		audit_program(original, &replay->record, may_change_code(original, changes),
			      &replay->drift);
	audit_unrecorded_input(&replay->record, &replay->drift);
	seeds_check(&loaded->analysis.seeds, &replay->analysis.seeds, &replay->drift);
}

static int judge(const struct loaded_record *loaded, const struct replay_request *request,
		 const struct sandbox *sandbox, struct replay *replay, struct error *err)
{
	struct compare_options options = { .strict = json_get_bool(request->changes, "strict"),
					   .loose = json_get_bool(request->changes, "loose"),
					   .same_code = !may_change_code(&loaded->record,
									 request->changes) &&
							loaded->record.has_manifest,
					   .want_diff = !request->disposable };
	cleanup_strv struct strv accepted = { 0 };
	int r = compare_runs(
		&(struct compared_run){ .record = &loaded->record, .analysis = &loaded->analysis },
		&(struct compared_run){ .record = &replay->record, .analysis = &replay->analysis },
		&options, &replay->comparison, err);

	if (r < 0)
		return r;
	gather_drift(loaded, request->changes, sandbox, replay);
	settle(loaded, request, sandbox, replay);
	json_to_strv(json_object_get(request->changes, "accept"), &accepted);
	strv_foreach(word, &accepted)
		drift_accept(&replay->drift, word);
	verdict_decide(loaded, replay);

	cleanup_free char *path = record_path(&replay->record, RECORD_REPORT);
	cleanup_json json_t *report = replay_to_json(loaded, replay);

	return json_publish_file(path, report, err);
}

int replay_run(const struct loaded_record *loaded, const struct replay_request *request,
	       struct replay *ret, struct error *err)
{
	cleanup_replay struct replay replay = { 0 };
	cleanup_plan struct plan plan = { 0 };
	cleanup_free char *out = path_resolve(request->out);
	int r = plan_make(loaded, request->changes, out, &plan, &replay, err);

	if (r == 0)
		r = out_claim(loaded, request->out, err);
	if (r == 0)
		r = bring_along(loaded, request->changes, out, err);
	if (r < 0)
		return r;

	cleanup_sandbox struct sandbox sandbox = {
		.record = &plan.record,
		.out = out,
		.is_plain = loaded->record.legacy || json_get_bool(request->changes, "plain"),
	};

	r = run_somehow(&sandbox, &plan, request, &replay, err);
	if (r == 0 && !request->interactive)
		r = seal_replay(&plan, out, request->disposable, &replay, err);
	if (r == 0 && !request->interactive)
		r = judge(loaded, request, &sandbox, &replay, err);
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
	comparison_release(&replay->comparison);
	analysis_release(&replay->analysis);
	record_release(&replay->record);
	*replay = (struct replay){ 0 };
}
