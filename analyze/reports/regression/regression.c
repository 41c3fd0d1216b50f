#include "analyze/reports/regression/regression.h"

#include <strings.h>

#include "analyze/compare/run/analysis.h"
#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/rules/rules.h"
#include "analyze/reports/regression/retries.h"
#include "analyze/reports/regression/stored_result.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/pack/pack.h"

/* Automake and Meson count it as a failure even of a test that is expected to fail. */
#define STATUS_HARD_ERROR 99
#define PROGRESS_STEP 32

static void take_result(struct run_summary *run, const struct run_result *result)
{
	run->status = result->failed ? RUN_FAILED : result->skipped ? RUN_SKIPPED : RUN_PASSED;
	fields_copy(&run_failures_type, &run->failures, &result->failures);
	run->ran_all_cases = result->ran_all_cases;
	run->seed = xstrdup_or_null(result->seed);
	run->diagnosis = xstrdup_or_null(result->diagnosis);
	run->infrastructure = result->infrastructure;
}

static int find_result(struct record *record, const char *config, struct run_summary *run,
		       struct error *err)
{
	const struct run_result *stored = stored_result(record, config);
	const struct analysis_options options = { .config = config, .symbolize = true };
	cleanup_analysis struct analysis analysis = { 0 };

	if (stored) {
		take_result(run, stored);
		return 0;
	}
	/* Without the manifest there are fewer symbols, but still a result. */
	record_load_manifest(record, NULL);
	int r = analysis_of_record(record, &options, &analysis, err);

	if (r < 0)
		return r;
	analysis_summarize(&analysis, &record->result);
	take_result(run, &record->result);
	return 0;
}

static bool is_yes(const char *value)
{
	static const char *const words[] = { "yes", "true", "on", "1" };

	array_foreach(word, words)
		if (value && strcasecmp(value, *word) == 0)
			return true;
	return false;
}

static bool exited_with_error(const struct outcome *outcome)
{
	return outcome->ending == ENDING_EXIT && outcome->status != 0 &&
	       !outcome_was_cut_short(outcome);
}

static bool has_skip_status(const struct strv *labels, const struct outcome *outcome)
{
	const char *label = env_get(labels, LABEL_SKIP_STATUS);
	long status;

	return label && parse_long(label, &status) && exited_with_error(outcome) &&
	       outcome->status == status;
}

enum run_status run_status_by_labels(enum run_status own, const struct outcome *outcome,
				     const struct strv *labels)
{
	const char *xfail = env_get(labels, LABEL_XFAIL);
	bool by_exit = str_equal(xfail, "exit");
	bool is_expected =
		by_exit ? exited_with_error(outcome) : outcome->status != STATUS_HARD_ERROR;

	if (has_skip_status(labels, outcome))
		return RUN_SKIPPED;
	if (!by_exit && !is_yes(xfail))
		return own;
	if (own == RUN_PASSED)
		return RUN_FAILED;
	return own == RUN_FAILED && is_expected ? RUN_XFAILED : own;
}

static void apply_expectation(struct run_summary *run)
{
	enum run_status status = run_status_by_labels(run->status, &run->outcome, &run->labels);

	if (run->status == RUN_PASSED && status == RUN_FAILED)
		run_set_failed(run, TITLE_UNEXPECTED_PASS);
	else if (!run->infrastructure)
		run->status = status;
}

static int summarize(const char *dir, const char *config, struct run_summary *ret,
		     struct error *err)
{
	cleanup_record struct record record = { 0 };
	struct run_summary run = { .status = RUN_LIVE };
	int r = record_load(dir, &record, err);

	if (r == 0 && !(record.state == RECORD_RUNNING && record_is_live(&record)))
		r = find_result(&record, config, &run, err);
	if (r < 0)
		return r;
	run.setup_hash = retries_hash_setup(&record, run.seed);
	run.dir = take_ptr(record.dir);
	run.name = take_ptr(record.name);
	run.commit = take_ptr(record.commit);
	run.host = xstrdup_or_null(conditions_get(record.conditions, "host.name"));
	run.command_hash = regression_hash_command(strv_array(&record.argv));
	run.started_ns = record.started_ns;
	run.duration = record.duration;
	run.outcome = record.outcome;
	strv_extend(&run.labels, &record.labels);
	apply_expectation(&run);
	*ret = run;
	return 0;
}

/* A mistake in the caller's refail.json is one error, not a regression of damaged records. */
static int check_config(const char *config, struct error *err)
{
	cleanup_rules struct rules rules = { 0 };

	return rules_load(&rules, NULL, config, err);
}

static int add_run(struct regression *regression, const char *path, bool is_packed,
		   const char *config, struct error *err)
{
	cleanup_free char *unpacked = NULL;
	struct run_summary run;
	int r = is_packed ? pack_open(path, &unpacked, err) : 0;

	if (r < 0 || (r = summarize(unpacked ?: path, config, &run, err)) < 0)
		return r;
	run.pack = is_packed ? xstrdup(path) : NULL;
	vec_push(&regression->runs, run);
	return 0;
}

int regression_load(const char *root, const struct regression_options *options,
		    struct regression *ret, struct error *err)
{
	static const struct regression_options defaults;

	options = options ? options : &defaults;
	cleanup_strv struct strv paths = { 0 };
	bool is_packed = pack_recognize(root);
	int r = check_config(options->config, err);

	if (r < 0 || (r = pack_find_records(root, &paths, err)) < 0)
		return r;
	*ret = (struct regression){ .root = xstrdup(root) };
	for (size_t i = 0; i < paths.count; i++) {
		struct error problem;

		if (add_run(ret, paths.items[i], is_packed, options->config, &problem) < 0)
			vec_push(&ret->damaged,
				 { xstrdup(paths.items[i]), xstrdup(problem.message) });
		if (options->progress && i % PROGRESS_STEP == 0)
			options->progress(i + 1, paths.count);
	}
	retries_mark(ret);
	return 0;
}

void regression_release(struct regression *regression)
{
	vec_foreach(run, &regression->runs) {
		free(run->dir);
		free(run->pack);
		free(run->name);
		free(run->commit);
		free(run->host);
		fields_release(&run_failures_type, &run->failures);
		free(run->seed);
		free(run->diagnosis);
		strv_release(&run->labels);
	}
	vec_foreach(record, &regression->damaged) {
		free(record->dir);
		free(record->error);
	}
	vec_release(&regression->runs);
	vec_release(&regression->damaged);
	str_replace(&regression->root, NULL);
}

size_t regression_count(const struct regression *regression, enum run_status status)
{
	size_t count = 0;

	vec_foreach(run, &regression->runs)
		count += run->status == status;
	return count;
}

int64_t regression_started_ns(const struct regression *regression)
{
	int64_t first = 0;

	vec_foreach(run, &regression->runs)
		if (first == 0 || run->started_ns < first)
			first = run->started_ns;
	return first;
}

const char *regression_common_label(const struct regression *regression, const char *name)
{
	const char *value = regression->runs.count ? run_label(regression->runs.items, name) : NULL;

	vec_foreach(run, &regression->runs)
		if (!str_equal(run_label(run, name), value))
			return NULL;
	return value;
}

uint64_t regression_hash_command(char *const *argv)
{
	cleanup_buf struct buf words = { 0 };

	for (; *argv; argv++)
		buf_add(&words, *argv, strlen(*argv) + 1);
	return hash_bytes(buf_str(&words), words.length);
}

const char *run_path(const struct run_summary *run)
{
	return run->pack ? run->pack : run->dir;
}

const char *run_label(const struct run_summary *run, const char *name)
{
	const char *value = env_get(&run->labels, name);

	if (value)
		return value;
	if (str_equal(name, "host"))
		return run->host;
	if (str_equal(name, "commit"))
		return run->commit;
	return str_equal(name, "test") ? run->name : NULL;
}

void run_set_failed(struct run_summary *run, const char *title)
{
	cleanup_free char *identity = xasprintf("%s: %s", run->name, title);
	const struct buf key = { .data = identity, .length = strlen(identity) };

	run->status = RUN_FAILED;
	run->ran_all_cases = false;
	fields_release(&run_failures_type, &run->failures);
	struct run_failure *failure = vec_push(
		&run->failures, { .signature = key_digest(&key), .group = key_digest(&key) });

	failure->title = take_ptr(identity);
}

const char *run_status_name(enum run_status status)
{
	static const char *const names[RUN_STATUS_COUNT] = {
		[RUN_PASSED] = "passed",   [RUN_FAILED] = "failed", [RUN_SKIPPED] = "skipped",
		[RUN_XFAILED] = "xfailed", [RUN_LIVE] = "live",
	};

	return names[status];
}
