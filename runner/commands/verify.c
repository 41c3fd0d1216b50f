#include "runner/view/verify.h"

#include "analyze/reports/triage/triage.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/progress.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/terminal.h"
#include "runner/recording/seal.h"

#define MOST_REPLAYS 100
/* A batch's replays stay on disk until it ends, so it is just large enough to fill the pool. */
#define RECORDS_FOR_EACH_JOB 4

struct options {
	struct pool_options pool;
	struct judging_options judging;
	struct strv accepted;
	long times;
	double watch;
	bool keeps_all;
	bool plain;
	bool json;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec specs[] = {
	ROW(COUNT, times, 'n', "replays", "N", "replay each record N times (default 3)"),
	ROW(SECONDS, watch, 0, "watch", "TIME", "of a longer run, replay only the first TIME"),
	ROW(FLAG, keeps_all, 0, "keep-all", NULL, "drop no file that was kept"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	OPTION_INCLUDE(struct options, judging, judging_option_specs),
	ROW(LIST, accepted, 0, "accept-drift", "WHAT", "count this drift as requested"),
	ROW(FLAG, plain, 0, "no-namespace", NULL, "use plain directories, at other paths"),
	OPTION_JSON(struct options),
	{ 0 },
};

/* A damaged record is reported later, when it is read for its result. */
static void seal_if_killed(const char *dir)
{
	cleanup_record struct record record = { 0 };
	struct error cause;

	if (record_load(dir, &record, NULL) < 0 || record_is_live(&record))
		return;
	record_remove_debris(dir);
	if (record.state == RECORD_SEALED)
		return;
	str_replace(&record.dir, path_resolve(dir));
	if (seal_abandoned(&record, &cause) < 0)
		terminal_warn("%s", cause.message);
}

static void add_once(const struct run_summary *run, struct map *seen, struct strv *paths)
{
	bool is_new;

	map_add(seen, run->dir, &is_new);
	if (is_new)
		strv_push(paths, run_path(run));
}

/* The causes take turns, so that a short budget is not spent on a thousand records of one. */
static void order_by_cause(const struct triage *triage, struct strv *paths)
{
	cleanup_map struct map seen = { 0 };
	bool has_more = true;

	vec_foreach(cause, &triage->causes)
		add_once(cause->shortest, &seen, paths);
	for (size_t turn = 0; has_more; turn++) {
		has_more = false;
		vec_foreach(cause, &triage->causes) {
			if (turn >= cause->runs.count)
				continue;
			add_once(triage_run(triage, cause->runs.items[turn]), &seen, paths);
			has_more = true;
		}
	}
}

static int choose_failures(const char *root, const struct options *options, struct strv *paths,
			   struct verified_records *results, struct error *err)
{
	cleanup_regression struct regression regression = { 0 };
	cleanup_triage struct triage triage = { 0 };
	int r = regression_load_judged(root, &options->judging, &regression, err);

	if (r == 0 && regression.runs.count + regression.damaged.count == 0)
		r = error_say(err, ENOENT,
			      "%s holds no record; name a folder that 'refail record' wrote", root);
	if (r == 0)
		r = triage_build(&regression, &(struct strv){ 0 }, &triage, err);
	if (r < 0)
		return r;
	order_by_cause(&triage, paths);
	vec_foreach(damaged, &regression.damaged)
		verified_records_add_trouble(results, damaged->dir, damaged->error);
	return 0;
}

/* A record that is named is verified whatever its result; of a root, only the failures are. */
static int choose_records(const char *operand, const struct options *options, struct strv *paths,
			  struct verified_records *results, struct error *err)
{
	cleanup_strv struct strv dirs = { 0 };
	int r = pack_recognize(operand) ? 0 : record_find_all(operand, &dirs, err);

	if (r < 0)
		return r;
	strv_foreach(dir, &dirs)
		seal_if_killed(dir);
	if (path_is_regression(operand) || (file_is_directory(operand) && !record_exists(operand)))
		return choose_failures(operand, options, paths, results, err);
	strv_push(paths, operand);
	return 0;
}

static void verify_all(struct replay_pool *pool, const struct options *options,
		       const struct strv *paths, struct verified_records *results)
{
	/* The changes only borrow the list of accepted drift. */
	const struct verify_options verifying = {
		.replays = (size_t)options->times,
		.watch = options->watch,
		.keeps_all = options->keeps_all,
		.changes = { .accepted = options->accepted, .no_namespace = options->plain },
	};
	size_t batch = (size_t)pool->options.jobs * RECORDS_FOR_EACH_JOB;
	size_t shown = 0;

	for (size_t at = 0; at < paths->count || shown < results->count; at += batch) {
		size_t count = at < paths->count ? MIN_OF(batch, paths->count - at) : 0;
		cleanup_free char *activity = xasprintf("replays of records %zu to %zu of %zu",
							at + 1, at + count, paths->count);

		pool->activity = activity;
		if (count > 0)
			verify_records(pool, &verifying, paths->items + at, count, results);
		progress_clear();
		for (; shown < results->count; shown++)
			if (!options->json)
				view_verified_record(&results->items[shown]);
		fflush(stdout);
	}
	pool->activity = NULL;
}

static int report(const struct options *options, const struct verified_records *results)
{
	cleanup_json json_t *json = json_pack("{s:[]}", "records");
	int code = EXIT_YES;

	vec_foreach(result, results) {
		json_append(json_object_get(json, "records"), verified_record_to_json(result));
		if (result->stability.verdict == STABILITY_INCONCLUSIVE)
			code = EXIT_INCONCLUSIVE;
		else if (code == EXIT_YES && (result->stability.reproduced == 0 ||
					      !result->verification.is_self_contained))
			code = EXIT_NO;
	}
	if (options->json)
		terminal_print_json(json);
	else
		view_verified_summary(results);
	return code;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup(verified_records_release) struct verified_records results = { 0 };
	cleanup_strv struct strv paths = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	int r = 0;

	if (options->times > MOST_REPLAYS)
		return error_say(err, E2BIG,
				 "-n takes at most %d; for a rate, use 'refail stability'",
				 MOST_REPLAYS);
	strv_foreach(operand, operands)
		r = r < 0 ? r : choose_records(operand, options, &paths, &results, err);
	if (r == 0)
		r = pool_open_with_progress(&options->pool, operands->items[0], &pool, err);
	if (r < 0)
		return r;
	verify_all(&pool, options, &paths, &results);
	return report(options, &results);
}

const struct command command_verify = {
	.name = "verify",
	.summary = "after the tests: prove that each failure will come back",
	.operands = "[RUN|ROOT...]",
	.shorthand = SHORTHAND_ROOT,
	.description =
		"Run it before the workspace changes. It seals killed records, replays each\n"
		"failure, and adds to its record the files that the replays read. If the failure\n"
		"is stable, it drops the files that they did not read, but for the sources.\n\n"
		"Exits 0 if every record came back and is self-contained, 3 if any is\n"
		"inconclusive, and otherwise 1.",
	.example = "refail verify refail-runs -j 4 --time-budget 10m\n"
		   "refail verify night --watch 2m",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.options = specs,
	.defaults = &(const struct options){ .times = 3 },
	.options_size = sizeof(struct options),
	.run = run,
};
