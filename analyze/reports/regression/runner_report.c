#include "analyze/reports/regression/runner_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyze/logs/junit/junit.h"
#include "base/file.h"
#include "base/text.h"

#define NO_RUN SIZE_MAX

struct matcher {
	struct regression *regression;
	struct map runs; /* by name, or by the hash of the command */
	size_t *next;	 /* for each run, another with the same key, or NO_RUN */
	bool *matched;
	long count;
};

static void apply_verdict(struct matcher *matcher, size_t index, enum junit_result verdict)
{
	struct run_summary *run = &matcher->regression->runs.items[index];
	bool unseen = run->status == RUN_FAILED && !outcome_is_failure(&run->outcome);

	matcher->matched[index] = true;
	matcher->count++;
	if (run->status == RUN_LIVE || run->infrastructure || unseen)
		return;
	if (verdict == JUNIT_SKIPPED)
		run->status = RUN_SKIPPED;
	else if (verdict == JUNIT_PASSED && run->status == RUN_FAILED)
		run->status = RUN_XFAILED;
	else if (verdict == JUNIT_FAILED && run->status == RUN_XFAILED)
		run->status = RUN_FAILED;
	else if (verdict == JUNIT_FAILED && run->status != RUN_FAILED)
		run_set_failed(run, "its runner counts it as failed");
}

/* Of the unmatched runs with this key, the one that started nearest to `seconds`; or NO_RUN. */
static size_t find_run(const struct matcher *matcher, const char *key, double seconds)
{
	const struct map_entry *entry = map_find(&matcher->runs, key);
	double least = INFINITY;
	size_t best = NO_RUN;

	for (size_t i = entry ? entry->index : NO_RUN; i != NO_RUN; i = matcher->next[i]) {
		double started = (double)matcher->regression->runs.items[i].started_ns / 1e9;

		if (!matcher->matched[i] && fabs(started - seconds) < least) {
			least = fabs(started - seconds);
			best = i;
		}
	}
	return best;
}

static void index_run(struct matcher *matcher, const char *key, size_t index)
{
	bool is_new;
	struct map_entry *entry = map_add(&matcher->runs, key, &is_new);

	matcher->next[index] = is_new ? NO_RUN : entry->index;
	entry->index = index;
}

/* Several classes may have a test of one name, so a run that ended as the report says goes first.
 */
static size_t find_without_class(const struct matcher *matcher, const struct junit_case *test)
{
	const struct map_entry *entry = map_find(&matcher->runs, test->own_name);
	size_t found = NO_RUN;

	for (size_t i = entry ? entry->index : NO_RUN; i != NO_RUN; i = matcher->next[i]) {
		if (matcher->matched[i])
			continue;
		if ((matcher->regression->runs.items[i].status == RUN_FAILED) ==
		    (test->result == JUNIT_FAILED))
			return i;
		found = found == NO_RUN ? i : found;
	}
	return found;
}

static int apply_junit_case(const struct junit_case *test, void *context)
{
	size_t run = find_run(context, test->name, (double)INT64_MAX / 1e9);

	if (run == NO_RUN)
		run = find_without_class(context, test);

	if (run != NO_RUN && !test->passed_on_retry)
		apply_verdict(context, run, test->result);
	return 0;
}

static int apply_junit(struct matcher *matcher, const char *path, struct error *err)
{
	for (size_t i = 0; i < matcher->regression->runs.count; i++)
		index_run(matcher, matcher->regression->runs.items[i].name, i);
	return junit_read(path, apply_junit_case, matcher, err);
}

static char *command_key(uint64_t hash)
{
	return xasprintf("%" PRIx64, hash);
}

static void apply_meson_test(struct matcher *matcher, const json_t *test)
{
	static const char *const passes[] = { "OK", "EXPECTEDFAIL", NULL };
	const char *result = json_get_string(test, "result");
	const char *name = json_get_string(test, "name");
	cleanup_strv struct strv command = { 0 };
	size_t run = NO_RUN;

	json_to_strv(json_object_get(test, "command"), &command);
	/* Meson's command starts with the wrapper, and the record's comes after it. */
	for (size_t i = 0; i < command.count && run == NO_RUN; i++) {
		cleanup_free char *key = command_key(regression_hash_command(command.items + i));

		run = find_run(matcher, key, json_get_number(test, "starttime"));
	}
	if (run == NO_RUN || !result || !name)
		return;
	str_replace(&matcher->regression->runs.items[run].name, xstrdup(name));
	apply_verdict(matcher, run,
		      str_in(result, passes)	  ? JUNIT_PASSED
		      : str_equal(result, "SKIP") ? JUNIT_SKIPPED
						  : JUNIT_FAILED);
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* The file holds one JSON object a line. */
static int apply_meson(struct matcher *matcher, const char *path, struct error *err)
{
	cleanup(close_stream) FILE *stream = fopen(path, "re");
	cleanup_free char *line = NULL;
	size_t capacity = 0;

	if (!stream)
		return error_set(err, errno, "cannot open %s", path);
	for (size_t i = 0; i < matcher->regression->runs.count; i++) {
		cleanup_free char *key =
			command_key(matcher->regression->runs.items[i].command_hash);

		index_run(matcher, key, i);
	}
	for (size_t number = 1; getline(&line, &capacity, stream) > 0; number++) {
		const char *text = line + utf8_bom_length(line, strlen(line));
		cleanup_json json_t *test = json_loads(text, JSON_ALLOW_NUL, NULL);

		if (!json_is_object(test) && text[strspn(text, " \r\n")])
			return error_say(
				err, EBADMSG,
				"%s is not Meson's testlog.json (line %zu); give that file "
				"whole, or a JUnit XML report",
				path, number);
		apply_meson_test(matcher, test);
	}
	return ferror(stream) ? error_set(err, errno, "cannot read %s", path) : 0;
}

long runner_report_apply(const char *path, struct regression *regression, struct error *err)
{
	cleanup_free size_t *next = xcalloc(regression->runs.count, sizeof(*next));
	cleanup_free bool *matched = xcalloc(regression->runs.count, sizeof(*matched));
	struct matcher matcher = { .regression = regression, .next = next, .matched = matched };
	int r = str_ends(path, ".json") ? apply_meson(&matcher, path, err)
					: apply_junit(&matcher, path, err);

	map_release(&matcher.runs);
	return r < 0 ? r : matcher.count;
}
