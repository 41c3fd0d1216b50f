#include "runner/recording/recorder.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "analyze/logs/rules/stop.h"
#include "analyze/logs/scan/follower.h"
#include "base/dir.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/keep/program.h"
#include "capture/process/launch.h"
#include "capture/record/claim.h"
#include "capture/record/name.h"
#include "capture/record/run_json.h"
#include "capture/record/settings.h"
#include "capture/record/workspace.h"
#include "capture/secret/find.h"
#include "capture/session/session.h"
#include "runner/cli/terminal.h"
#include "runner/recording/seal.h"

struct recorder {
	const struct recording *recording;
	struct record record;
	struct secrets secrets;
	struct strv env;
	char *program;
	/* The conditions that we change for ourselves, and give back to the test. */
	json_t *restored;
	struct session session;
	struct follower *follower;
};

/* For the out-of-memory handler, which gets no argument. */
static struct recorder *active;

static void recorder_release(struct recorder *recorder)
{
	alloc_on_failure(NULL);
	active = NULL;
	record_release(&recorder->record);
	secrets_release(&recorder->secrets);
	strv_release(&recorder->env);
	free(recorder->program);
	json_decref(recorder->restored);
}

static int end_as(const struct outcome *outcome)
{
	if (outcome->ending == ENDING_SIGNAL)
		die_by_signal(outcome->signal);
	return outcome->status;
}

/* CTest fails a test that it cannot start, WILL_FAIL or not. From us, only a signal does that. */
static int end_unstarted(const struct recording *recording, int status)
{
	if (recording->is_under_ctest)
		die_by_signal(SIGABRT);
	return status;
}

/* Our own failed writes raise these. Ignoring them also discards any that are pending. */
static void ignore_write_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int run_unrecorded(const struct recorder *recorder, const char *cause)
{
	struct error failure;

	/* Without its faults it would be another test, and would pass for the wrong reason. */
	if (recorder->recording->settings->inject.count > 0) {
		terminal_error("cannot inject faults: %s", cause);
		return STATUS_NOT_SET_UP;
	}
	ignore_write_signals();
	terminal_warn("%s; the test runs unrecorded", cause);
	ignore_write_signals();
	int status = launch_in_place(&(struct launch){ .program = recorder->program,
						       .argv = recorder->recording->argv,
						       .env = &recorder->env,
						       .conditions = recorder->restored,
						       .fds = { 0, 1, 2 } },
				     &failure);

	terminal_error("%s", failure.message);
	return end_unstarted(recorder->recording, status);
}

/* Nothing about this process has changed yet, so the test can simply take its place. */
static void on_no_memory_at_start(void)
{
	const struct recording *recording = active->recording;

	if (recording->limits->count > 0 || recording->settings->inject.count > 0) {
		terminal_error("out of memory");
		_exit(STATUS_NOT_SET_UP);
	}
	terminal_warn("out of memory; the test runs unrecorded");
	execvp(recording->argv->items[0], recording->argv->items);
	_exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE);
}

static void on_no_memory(void)
{
	const struct recorder *recorder = active;

	if (!recorder->session.pid)
		_exit(run_unrecorded(recorder, "out of memory"));
	terminal_warn("out of memory; the record is not finished");
	struct outcome outcome = session_salvage(&recorder->session);

	_exit(end_as(&outcome));
}

static int describe_run(struct recorder *recorder, struct error *err)
{
	const struct recording *recording = recorder->recording;
	struct record *record = &recorder->record;
	const struct secrets *secrets = &recorder->secrets;

	if (!record->cwd)
		return error_say(err, ENOENT, "the working directory no longer exists");
	secrets_find(recording->argv, &recorder->env, recording->plain_variables,
		     recording->secret_variables, &recorder->secrets);
	secrets_hide_all(secrets, recording->argv, &record->argv);
	secrets_hide_all(secrets, &recorder->env, &record->env);
	secrets_hide_all(secrets, recording->labels, &record->labels);
	secrets_list_names(secrets, &record->secrets);

	record->name = recording->name ? secrets_hide(secrets, recording->name)
				       : test_name_guess(&record->argv, &record->env);
	record->conditions_text = run_json_format_conditions(record);
	settings_copy(&record->settings, recording->settings);
	workspace_identify(record);
	if (recorder->program)
		record->program.path = program_find(recorder->program, &recorder->env, record->cwd);
	program_identify(&record->program);

	if (recording->out)
		return claim_exact(recording->out, &record->dir, err);
	record->in_root = true;
	return claim_unique(recording->root, record->name, &record->dir, err);
}

/* Returns whether the run failed. */
static bool seal_and_warn(struct recorder *recorder, const struct snapshot *snapshot)
{
	struct record *record = &recorder->record;
	struct error cause;

	if (seal_own(record, snapshot, recorder->follower, &cause) < 0)
		terminal_warn("%s; the record %s is not whole", cause.message, record->dir);
	store_close(snapshot->store);
	strv_foreach(warning, &record->warnings)
		terminal_warn("%s", warning);
	return record->result.failed;
}

/*
 * A limit on CPU time is per process, and reading a long log may reach it. So a child does that,
 * and this process survives to end as the test did.
 */
static bool seal_in_child(struct recorder *recorder, const struct snapshot *snapshot)
{
	struct record *record = &recorder->record;
	int status;

	record_publish(record, NULL);
	pid_t pid = fork();

	if (pid == 0)
		_exit(seal_and_warn(recorder, snapshot));
	if (pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status))
		return WEXITSTATUS(status) != 0;
	terminal_warn("the record could not be finished within this job's limits; "
		      "run 'refail seal %s'",
		      record->dir);
	return true;
}

static int finish(struct recorder *recorder, const struct snapshot *snapshot)
{
	const struct outcome *outcome = &recorder->record.outcome;

	if (outcome->ending == ENDING_NOT_STARTED)
		terminal_error("%s", recorder->session.failure.message);
	bool failed = recorder->session.cpu_limit > 0 ? seal_in_child(recorder, snapshot)
						      : seal_and_warn(recorder, snapshot);

	/* A run that we stopped has no status of its own, so its log gives it one. */
	if (outcome->ending == ENDING_STOPPED)
		return failed;
	if (outcome->ending == ENDING_NOT_STARTED)
		return end_unstarted(recorder->recording, outcome->status);
	return end_as(outcome);
}

static double own_cpu_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_max != RLIM_INFINITY
		       ? (double)limit.rlim_max
		       : 0;
}

static void start_following(void *context)
{
	struct recorder *recorder = context;

	/* Its thread would spend this process's CPU time. */
	if (recorder->session.cpu_limit == 0)
		recorder->follower = follower_start(&recorder->record);
}

static int record_run(struct recorder *recorder)
{
	struct record *record = &recorder->record;
	cleanup_store struct store store = store_open(record->dir, record->settings.quota);
	cleanup_snapshot struct snapshot snapshot = { .record = record,
						      .secrets = &recorder->secrets,
						      .store = &store };
	cleanup_patterns struct patterns stop = { 0 };
	struct error cause;
	int r = patterns_compile(&stop, &record->settings.stop_patterns, &cause);

	recorder->session = (struct session){
		.record = record,
		.program = recorder->program,
		.argv = recorder->recording->argv,
		.env = &recorder->env,
		.conditions = recorder->restored,
		.secrets = &recorder->secrets,
		.logs = &record->settings.logs,
		.snapshot = &snapshot,
		.cpu_limit = own_cpu_limit(),
		.timeout = record->settings.timeout,
		.is_stop_line = stop.count > 0 ? is_stop_line : NULL,
		.stop_context = &stop,
		.on_long_console = start_following,
		.long_console_context = recorder,
	};
	if (r == 0)
		r = session_run(&recorder->session, &cause);
	/* Freeing it all would only delay the harness. */
	if (r == 0)
		_exit(finish(recorder, &snapshot));
	tree_remove(record->dir, NULL);
	return run_unrecorded(recorder, cause.message);
}

int recorder_run(const struct recording *recording, struct error *err)
{
	cleanup(recorder_release) struct recorder recorder = { .recording = recording };

	active = &recorder;
	alloc_on_failure(on_no_memory_at_start);
	recorder.record =
		(struct record){ .conditions = conditions_capture(), .cwd = getcwd(NULL, 0) };
	json_t *conditions = recorder.record.conditions;
	struct error cause;

	strv_foreach(limit, recording->limits) {
		int r = conditions_set_limit(conditions, limit, err);

		if (r < 0)
			return error_wrap(err, r, "--limit");
	}
	recorder.restored = json_pack("{s:O}", "signals", json_object_get(conditions, "signals"));
	strv_extend_array(&recorder.env, environ);
	recorder.program = program_find_as_typed(recording->argv->items[0], &recorder.env, ".");

	if (conditions_lift_own_limits() || recording->limits->count > 0)
		json_object_set(recorder.restored, "limits", json_object_get(conditions, "limits"));
	alloc_on_failure(on_no_memory);
	if (describe_run(&recorder, &cause) < 0)
		return run_unrecorded(&recorder, cause.message);
	return record_run(&recorder);
}
