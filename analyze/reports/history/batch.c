#include "analyze/reports/history/batch.h"

#include <inttypes.h>
#include <strings.h>

#include "analyze/logs/junit/junit.h"
#include "analyze/reports/regression/regression.h"
#include "analyze/reports/regression/runner_report.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"

#define IDENTITY_DIGITS 32
#define SUMMARY_WIDTH 200

/* Each run has another seed, so a seed is no part of a configuration. */
static bool is_seed(const char *name)
{
	size_t length = strlen(name);

	return length >= 4 && strcasecmp(name + length - 4, "seed") == 0;
}

static void set_labels(struct strv *labels, const struct strv *more)
{
	strv_foreach(label, more) {
		cleanup_free char *name = env_entry_name(label);

		if (env_entry_value(label) && !is_seed(name) && !str_equal(name, LABEL_SKIP_STATUS))
			env_set(labels, name, env_entry_value(label));
	}
}

/* `origin` tells this run from every other. The same run on another given date is another. */
static struct result *add_result(struct batch *batch, const struct run_summary *run,
				 const char *origin)
{
	const char *commit = batch->commit ? batch->commit : run->commit;
	cleanup_free char *text =
		xasprintf("%s\n%s\n%s", origin, batch->date ? batch->date : "", run->name);
	struct result result = {
		.identity = xstrndup(digest_of_bytes(text, strlen(text)).hex, IDENTITY_DIGITS),
		.test = xstrdup(run->name),
		.command_hash = run->command_hash,
		.commit = xstrdup_or_null(commit),
		.started_ns = run->started_ns,
		.seed = xstrdup_or_null(run->seed),
	};

	set_labels(&result.labels, &run->labels);
	set_labels(&result.labels, batch->labels);
	strv_sort(&result.labels);
	if (run->status == RUN_FAILED) {
		fields_copy(&run_failures_type, &result.failures, &run->failures);
		result.ran_all_cases = run->ran_all_cases;
		result.record = run->dir ? path_resolve(run_path(run)) : NULL;
	}
	return vec_push(batch, result);
}

static int64_t modified_ns(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? 0 : timespec_to_ns(status.st_mtim);
}

static int add_record(struct batch *batch, struct run_summary *run, struct error *err)
{
	cleanup_free char *labels = strv_join(&run->labels, "\n");
	cleanup_free char *place = NULL;

	/* A legacy record does not say when it ran. */
	if (run->started_ns == 0) {
		cleanup_free char *log = path_join(run->dir, RECORD_LOG);

		run->started_ns = modified_ns(run->pack ? run->pack : log);
		place = path_resolve(run_path(run));
	}
	/* The clock ticks coarsely, so runs of one command can start at the same time. */
	cleanup_free char *origin = xasprintf(
		"%" PRId64 " %.9f %" PRIx64 " %s %s\n%s", run->started_ns, run->duration,
		run->command_hash, run->host ? run->host : "", place ? place : "", labels);
	struct result *result = add_result(batch, run, origin);

	return run->pack && result->failures.count
		       ? sample_of_record(run->dir, NULL, &result->sample, err)
		       : 0;
}

static int read_records(struct batch *batch, const char *root, struct error *err)
{
	cleanup_regression struct regression regression = { 0 };
	int r = regression_load(root, &(struct regression_options){ .config = batch->config },
				&regression, err);

	if (r < 0)
		return r;
	if (regression.runs.count + regression.damaged.count == 0)
		return error_say(err, ENOENT,
				 "there are no records under %s; make them with 'refail record "
				 "--in', or name a JUnit file",
				 root);
	for (size_t i = 0; batch->runner_reports && i < batch->runner_reports->count; i++) {
		long known = runner_report_apply(batch->runner_reports->items[i], &regression, err);

		if (known < 0)
			return (int)known;
	}
	vec_foreach(damaged, &regression.damaged)
		strv_push(&batch->damaged, damaged->error);
	vec_foreach(run, &regression.runs) {
		if (run->status == RUN_LIVE)
			batch->running++;
		else if (run->status == RUN_SKIPPED || run->status == RUN_XFAILED)
			batch->skipped++;
		else if (run->status == RUN_FAILED && run->infrastructure)
			batch->infrastructure++;
		else if ((r = add_record(batch, run, err)) < 0)
			return r;
	}
	return 0;
}

struct report {
	struct batch *batch;
	char *origin;
	int64_t modified_ns;
	size_t cases;
	struct error *err;
};

static struct result *add_case(struct report *report, const struct junit_case *test,
			       struct run_summary run)
{
	/* Reports of different nights can be equal byte for byte, if they hold no time. */
	bool is_placed = test->started_ns || report->batch->commit || report->batch->date;
	cleanup_free char *origin = xasprintf("%s %zu %d %" PRId64, report->origin, report->cases,
					      run.status, is_placed ? 0 : report->modified_ns);

	run.name = test->name;
	run.started_ns = test->started_ns ? test->started_ns : report->modified_ns;

	struct result *result = add_result(report->batch, &run, origin);

	result->suite = xstrdup_or_null(test->suite);
	return result;
}

/* A log's last words name its failure, and a bare "Failed" should not displace the test's own. */
static bool ends_in_message(const struct junit_case *test)
{
	return strchr(buf_str(&test->message), ' ') || test->output.length == 0;
}

/* On one line; or NULL if it has none. */
static char *summary_of_case(const struct junit_case *test)
{
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, test->summary ? test->summary : "", " \t\r\n");
	cleanup_free char *line = strv_join(&words, " ");

	return words.count > 1 ? text_clipped(line, SUMMARY_WIDTH) : NULL;
}

/* Its text goes through the parsers as a log would, so it gets the key that its record would. */
static int add_failed_case(struct report *report, const struct junit_case *test)
{
	cleanup_free char *text = xasprintf("%s%s", buf_str(&test->output),
					    ends_in_message(test) ? buf_str(&test->message) : "");
	cleanup_sample struct sample sample = sample_of_text(test->name, text);
	cleanup_analysis struct analysis analysis = { 0 };
	int r = sample_analyze(&sample, &analysis, report->err);

	if (r < 0)
		return r;
	if (analysis.infrastructure) {
		report->batch->infrastructure++;
		return 0;
	}
	const struct finding *primary = analysis.primary;
	cleanup_free char *kind = primary ? xstrdup(primary->kind) : NULL;
	/* A framework words unrelated failures alike: "Expected equality of these values". */
	bool by_test = !primary && ends_in_message(test);
	cleanup_free char *summary = by_test ? summary_of_case(test) : NULL;
	struct run_failure failure = { .group = analysis.group,
				       .title = summary ?: analysis.title,
				       .kind = kind,
				       .type = primary ? primary->type : NULL };
	struct result *result = add_case(
		report, test,
		(struct run_summary){ .status = RUN_FAILED, .failures = { &failure, 1, 1 } });

	json_set(sample.facts, SAMPLE_BY_TEST, json_boolean(by_test));
	result->sample = sample;
	sample = (struct sample){ 0 };
	return 0;
}

static int on_case(const struct junit_case *test, void *context)
{
	struct report *report = context;

	report->cases++;
	report->batch->skipped += test->result == JUNIT_SKIPPED;
	if (test->result == JUNIT_PASSED || test->passed_on_retry)
		add_case(report, test, (struct run_summary){ .status = RUN_PASSED });
	return test->result == JUNIT_FAILED ? add_failed_case(report, test) : 0;
}

static int read_report(struct batch *batch, const char *path, struct error *err)
{
	struct report report = { .batch = batch, .modified_ns = modified_ns(path), .err = err };
	cleanup_free char *labels = strv_join(batch->labels, "\n");
	struct digest digest;
	int r = digest_of_file(path, &digest, err);

	if (r < 0)
		return r;
	report.origin =
		xasprintf("%s %s\n%s", digest.hex, batch->commit ? batch->commit : "", labels);
	r = junit_read(path, on_case, &report, err);
	free(report.origin);

	return r;
}

/* One name in two suites is one test in two configurations, such as two browsers. */
static void label_suites(struct batch *batch)
{
	cleanup(map_release) struct map first_suites = { 0 };
	cleanup(map_release) struct map shared_names = { 0 };

	vec_foreach(result, batch) {
		struct map_entry *first = map_add(&first_suites, result->test, NULL);

		first->pointer = first->pointer ?: result->suite;
		if (result->suite && !str_equal(first->pointer, result->suite))
			map_add(&shared_names, result->test, NULL);
	}
	vec_foreach(result, batch) {
		if (result->suite && map_find(&shared_names, result->test) &&
		    !env_get(&result->labels, "suite")) {
			env_set(&result->labels, "suite", result->suite);
			strv_sort(&result->labels);
		}
	}
}

int batch_read(struct batch *batch, char *const *paths, struct error *err)
{
	for (char *const *path = paths; *path; path++) {
		int r = file_is_directory(*path) || pack_recognize(*path)
				? read_records(batch, *path, err)
				: read_report(batch, *path, err);

		if (r < 0)
			return r;
	}
	if (*paths && !(batch->count + batch->skipped + batch->infrastructure + batch->running +
			batch->damaged.count))
		return error_say(err, ENOENT, "%s has no <testcase>; did the tests run?", *paths);
	label_suites(batch);
	return 0;
}

void batch_release(struct batch *batch)
{
	vec_foreach(result, batch) {
		free(result->identity);
		free(result->test);
		free(result->suite);
		strv_release(&result->labels);
		free(result->commit);
		free(result->seed);
		fields_release(&run_failures_type, &result->failures);
		free(result->record);
		sample_release(&result->sample);
	}
	vec_release(batch);
	strv_release(&batch->damaged);
}
