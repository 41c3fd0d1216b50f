#include "runner/view/bisect.h"
#include "analyze/logs/rules/rules.h"
#include "analyze/reports/history/bisecting.h"
#include "analyze/reports/history/store.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "replay/cases/only.h"
#include "replay/experiments/bisect/result.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"

struct options {
	struct bisect_request request;
	struct strv maps;
	struct strv holds;
	struct strv recorded_holds;
	const char *confidence;
	const char *rate;
	long tries;
	const char *db;
	const char *only;
	double timeout;
	struct strv accepted_drift;
	bool no_namespace;
	struct pool_options pool;
	bool json;
};

static const struct options defaults = { .confidence = "95", .tries = 100 };

static const struct option_spec option_specs[] = {
	OPTION(STRING, struct options, request.good, 0, "good", "REV",
	       "a commit without the failure (default: from history)"),
	OPTION(STRING, struct options, request.bad, 0, "bad", "REV",
	       "one with it (default: the recorded commit, or HEAD)"),
	OPTION(STRING, struct options, request.build, 0, "build", "CMD",
	       "builds a commit, at its top (default: from refail.json)"),
	OPTION(LIST, struct options, holds, 0, "hold", "PATH",
	       "lay today's file or folder over each commit"),
	OPTION(LIST, struct options, recorded_holds, 0, "hold-recorded", "PATH",
	       "the same, as the record kept it"),
	OPTION(SECONDS, struct options, request.build_timeout, 0, "build-timeout", "TIME",
	       "skip a commit whose build takes longer"),
	OPTION(FLAG, struct options, request.incremental, 0, "incremental", NULL,
	       "keep each build's products for the next"),
	OPTION(STRING, struct options, request.repository, 0, "repo", "DIR",
	       "default: the recorded repository, or this one"),
	OPTION(LIST, struct options, maps, 0, "map", "OLD=DIR",
	       "the checkout's DIR stands in for the recorded OLD"),
	OPTION(FLAG, struct options, request.other_is_good, 0, "other-is-good", NULL,
	       "do not skip a commit that fails only in another way"),
	OPTION(STRING, struct options, only, 0, "only", "TEST",
	       "follow this test case, of several that failed"),
	OPTION(STRING, struct options, confidence, 0, "confidence", "PERCENT",
	       "stop when this sure (default: 95)"),
	OPTION(STRING, struct options, rate, 0, "rate", "PERCENT",
	       "how often it fails, if you know; 100 saves replays"),
	OPTION(COUNT, struct options, tries, 0, "tries", "N",
	       "replays in which the bad end must fail (default: 100)"),
	OPTION(FLAG, struct options, request.restart, 0, "restart", NULL,
	       "do not resume an earlier bisection"),
	OPTION(STRING, struct options, db, 0, "db", "FILE", "the history, as for 'refail history'"),
	OPTION(SECONDS, struct options, timeout, 0, "timeout", "TIME", "of each replay"),
	OPTION(LIST, struct options, accepted_drift, 0, "accept-drift", "WHAT", "as for replay"),
	OPTION(FLAG, struct options, no_namespace, 0, "no-namespace", NULL, "as for replay"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

/* The request, and what it points to. */
struct plan {
	struct bisect_request request;
	char *repository;
	char *good;
	char *bad;
	char *build;
	struct held held;
	struct changes changes;
	int64_t failed_ns; /* when the failure that is searched for happened */
};

static void plan_release(struct plan *plan)
{
	free(plan->repository);
	free(plan->good);
	free(plan->bad);
	free(plan->build);
	held_release(&plan->held);
	changes_release(&plan->changes);
}

/* Takes "95" or "95%", and also "0.95", which nobody means as a percentage. */
static bool parse_share(const char *text, double *ret)
{
	char *end;
	double value = strtod(text, &end);

	*ret = *end || value > 1 ? value / 100 : value;
	return end > text && (!*end || str_equal(end, "%")) && *ret > 0 && *ret <= 1 &&
	       !str_equal(text, "1");
}

static int plan_search(const struct options *options, struct bisect_request *request,
		       struct error *err)
{
	if (!parse_share(options->confidence, &request->confidence) || request->confidence <= 0.5 ||
	    request->confidence > 0.999999)
		return error_say(
			err, EINVAL,
			"--confidence takes a percentage above 50 and up to 99.9999, not '%s'",
			options->confidence);
	if (options->rate && !parse_share(options->rate, &request->rate))
		return error_say(err, EINVAL,
				 "--rate takes a percentage such as 30%% or 100%%, not '%s'",
				 options->rate);
	request->tries = (size_t)options->tries;
	return 0;
}

static char *repository_at(const char *dir)
{
	char *top = git_ask(dir, TOOL_ARGV("rev-parse", "--show-toplevel"));

	return top ? top : git_ask(dir, TOOL_ARGV("rev-parse", "--absolute-git-dir"));
}

static int plan_repository(const struct record *record, struct plan *plan, struct error *err)
{
	const char *named = plan->request.repository;

	plan->repository = repository_at(named ? named : record->workspace);
	if (!plan->repository && !named)
		plan->repository = repository_at(".");
	plan->request.repository = plan->repository;
	if (plan->repository)
		return 0;
	/* Again, for git's own words: it may be missing, or distrust the folder's owner. */
	int r = git_run(named ? named : record->workspace, TOOL_ARGV("rev-parse"), NULL, err);

	return error_wrap(err, r < 0 ? r : -EINVAL,
			  "bisect needs a repository; name it with --repo");
}

/* That of refail.json runs in the file's folder, so the checkout must have that folder. */
static int plan_build(const struct record *record, struct plan *plan, struct error *err)
{
	cleanup_free char *command = NULL;
	cleanup_free char *folder = NULL;
	int r = plan->request.build ? 0 : config_find_build(record, &command, &folder, err);
	const char *below = command ? path_under(folder, plan->repository) : NULL;

	if (r < 0 || !below)
		return r;
	cleanup_free char *quoted = shell_quote(below);

	plan->build =
		*below ? xasprintf("cd ./%s || exit; %s", quoted, command) : take_ptr(command);
	plan->request.build = plan->build;
	return 0;
}

static int plan_holds(const struct options *options, const struct record *record, struct plan *plan,
		      struct error *err)
{
	int r = 0;

	strv_foreach(path, &options->holds)
		r = r < 0 ? r
			  : held_add(&plan->held, plan->repository, record, path, HELD_TODAY, err);
	strv_foreach(path, &options->recorded_holds)
		r = r < 0 ? r
			  : held_add(&plan->held, plan->repository, record, path, HELD_RECORDED,
				     err);
	plan->request.held = plan->held.dir ? &plan->held : NULL;
	return r;
}

static int plan_ends(const struct options *options, const struct loaded_record *loaded,
		     struct plan *plan, struct error *err)
{
	struct bisect_request *request = &plan->request;
	const char *path = history_path(options->db);

	if (!request->good && !options->db && !file_exists(path))
		return error_say(err, EINVAL,
				 "bisect needs --good REV, a commit without the failure");
	if (!request->good) {
		int r = history_bisect_range(path, loaded->analysis.group, loaded->record.name,
					     &plan->good, &plan->bad, &plan->failed_ns, err);

		if (r < 0)
			return error_wrap(err, r, "bisect needs --good REV");
		request->good = plan->good;
	}
	if (!request->bad)
		request->bad = plan->bad ? plan->bad : loaded->record.commit;
	if (!request->bad)
		request->bad = "HEAD";
	return 0;
}

static int make_plan(const struct options *options, const struct loaded_record *loaded,
		     struct plan *plan, struct error *err)
{
	plan->request = options->request;
	plan->failed_ns = loaded->record.started_ns;
	plan->request.maps = &options->maps;
	plan->request.on_step = options->json ? NULL : view_bisect_step;
	plan->request.changes = &plan->changes;
	if (options->timeout > 0)
		changes_set_timeout(&plan->changes, options->timeout);
	plan->changes.no_namespace = options->no_namespace;
	strv_extend(&plan->changes.accepted, &options->accepted_drift);

	if (!loaded->analysis.failed)
		return error_say(err, EINVAL,
				 "%s did not fail; bisect takes the record of a failure",
				 loaded->path);
	if (!loaded->record.workspace)
		return error_say(
			err, EINVAL,
			"%s does not say where it ran; record the test with 'refail record'",
			loaded->path);
	int r = plan_search(options, &plan->request, err);

	if (r >= 0)
		r = plan_repository(&loaded->record, plan, err);
	if (r >= 0)
		r = plan_build(&loaded->record, plan, err);
	if (r >= 0)
		r = plan_holds(options, &loaded->record, plan, err);
	return r < 0 ? r : plan_ends(options, loaded, plan, err);
}

/* The answer is safe in the record by now, so a history that cannot take it only warns. */
static void tell_history(const struct options *options, const struct loaded_record *loaded,
			 const struct plan *plan, const json_t *result)
{
	const char *path = history_path(options->db);
	struct error err;

	if (!options->db && !file_exists(path))
		return;
	int r = history_keep_bisection(path, loaded->analysis.group, loaded->record.name, result,
				       plan->failed_ns, &err);

	if (r < 0)
		terminal_warn("%s", err.message);
	else if (r == 0 && options->db)
		terminal_warn("%s does not know this failure; add its record, and bisect again",
			      path);
}

static const int exit_codes[] = {
	[SEARCH_FOUND] = EXIT_YES,
	[SEARCH_BAD_PASSES] = EXIT_NO,
	[SEARCH_GOOD_FAILS] = EXIT_NO,
	[SEARCH_RANGE] = EXIT_INCONCLUSIVE,
	[SEARCH_UNFINISHED] = EXIT_INCONCLUSIVE,
	[SEARCH_BAD_UNTESTABLE] = EXIT_INCONCLUSIVE,
	[SEARCH_GOOD_UNTESTABLE] = EXIT_INCONCLUSIVE,
};

/* Returns the exit code, or -EAGAIN if `has_others` and the failure is older than the range. */
static int bisect_failure(const struct options *options, const struct loaded_record *loaded,
			  bool has_others, struct error *err)
{
	cleanup(plan_release) struct plan plan = { 0 };
	cleanup_bisection struct bisection bisection = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	int r = make_plan(options, loaded, &plan, err);

	if (r == -ENOENT && has_others && !options->request.good)
		return -EAGAIN;
	if (r >= 0)
		r = bisection_open(loaded, &plan.request, &bisection, err);
	if (r >= 0)
		r = pool_open_with_progress(&options->pool, loaded->path, &pool, err);
	if (r < 0)
		return r;
	if (!options->json)
		view_bisect_start(&bisection);
	if ((r = bisection_run(&bisection, &pool, err)) < 0)
		return r;
	cleanup_search_state struct search_state state = search_assess(&bisection.search);
	cleanup_json json_t *result = bisection_to_json(&bisection);

	if (state.status == SEARCH_GOOD_FAILS && has_others)
		return -EAGAIN;
	if (state.status == SEARCH_FOUND || state.status == SEARCH_RANGE)
		tell_history(options, loaded, &plan, result);
	if (options->json)
		terminal_print_json(result);
	else
		view_bisect_result(state.status, result);
	return exit_codes[state.status];
}

/* Of several failed test cases, the first that the good commit does not fail. */
static int bisect_cases(const struct options *options, struct loaded_record *loaded,
			const struct strv *cases, struct error *err)
{
	int r = -EAGAIN;

	for (size_t i = 0; r == -EAGAIN && i < cases->count; i++) {
		size_t later = cases->count - i - 1;

		if ((r = loaded_record_follow(loaded, cases->items[i], err)) == 0)
			r = bisect_failure(options, loaded, later > 0, err);
		if (r == -EAGAIN && later > 0)
			terminal_note("%s has no good commit here; following %s", cases->items[i],
				      cases->items[i + 1]);
		else if (r >= 0 && later > 0)
			terminal_note("%zu more failed, such as %s; --only follows one of them",
				      later, cases->items[i + 1]);
	}
	return r;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_strv struct strv cases = { 0 };
	int r = loaded_record_open(operands->items[0], &loaded, err);

	if (r == 0 && options->only)
		r = case_follow(&loaded, options->only, err);
	if (r < 0)
		return r;
	cases_list_failed(&loaded.analysis, &cases);
	return !options->only && cases.count > 0 && loaded.analysis.failures.items[0]->test
		       ? bisect_cases(options, &loaded, &cases, err)
		       : bisect_failure(options, &loaded, false, err);
}

const struct command command_bisect = {
	.name = "bisect",
	.summary = "find the commit that brought a failure, even a flaky one",
	.operands = "[RUN]",
	.description =
		"Builds commits in a private checkout, and replays the record against each. Only\n"
		"the same failure counts as bad; a commit that does not build, or fails in\n"
		"another way, is skipped. Run it again to resume after an interruption.\n\n"
		"Exits 0 with the commit, 1 if the bad end passes or the good end fails, and 3\n"
		"if skipped commits hide the answer or the search is unfinished.",
	.example = "refail bisect night --good v1.4 --build 'make -j8'\n"
		   "refail bisect night --good v1.4 --build make --hold tests/parser.c",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = option_specs,
	.defaults = &defaults,
	.options_size = sizeof(struct options),
	.run = run,
};
