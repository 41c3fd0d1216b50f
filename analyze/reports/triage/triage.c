#include "analyze/reports/triage/triage.h"

#include "analyze/reports/triage/grouping.h"
#include "base/text.h"

/* A label with more values than this, such as a seed, becomes an axis only on request. */
#define AUTOMATIC_AXIS_MOST_VALUES 24
#define AUTOMATIC_AXIS_LIMIT 8

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	if (a->infrastructure != b->infrastructure)
		return a->infrastructure ? 1 : -1;
	if (a->runs.count != b->runs.count)
		return a->runs.count > b->runs.count ? -1 : 1;
	if (a->runs.items[0] != b->runs.items[0])
		return a->runs.items[0] < b->runs.items[0] ? -1 : 1;
	return a->occurrences.items[0].failure < b->occurrences.items[0].failure ? -1 : 1;
}

static int compare_indexes(const void *left, const void *right)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return (a > b) - (a < b);
}

static void list_tests(const struct triage *triage, struct cause *cause)
{
	size_t *tests;
	size_t distinct = 0;

	vec_foreach(run, &cause->runs)
		vec_push(&cause->tests, triage->tests.value_of_run[*run]);
	vec_sort(&cause->tests, compare_indexes);
	tests = cause->tests.items;
	for (size_t i = 0; i < cause->tests.count; i++)
		if (distinct == 0 || tests[distinct - 1] != tests[i])
			tests[distinct++] = tests[i];
	cause->tests.count = distinct;
}

/* Letters, because a number in the grid would be taken for a count. */
static void name_cause(struct cause *cause, size_t index)
{
	size_t length = 0;

	for (size_t rest = index + 1; rest; rest = (rest - 1) / 26)
		length++;
	for (size_t rest = index + 1; rest; rest = (rest - 1) / 26)
		cause->id[--length] = (char)('A' + (rest - 1) % 26);
}

static void describe_cause(struct triage *triage, struct cause *cause)
{
	name_cause(cause, (size_t)(cause - triage->causes.items));
	cause_choose_record(triage, cause);
	cause->diagnosis = cause->shortest->diagnosis;
	cause->spreads = xcalloc(triage->axes.count, sizeof(*cause->spreads));
	list_tests(triage, cause);
	vec_foreach(occurrence, &cause->occurrences)
		if (occurrence->failure == triage_run(triage, occurrence->run)->failures.items)
			triage->cause_of_run[occurrence->run] = cause;
	vec_foreach(index, &cause->runs) {
		const struct run_summary *run = triage_run(triage, *index);

		cause->retried += run->passed_on_retry;
		measured_add(&cause->measured, run);
		if (!cause->diagnosis)
			cause->diagnosis = run->diagnosis;
	}
}

/* In the order in which they first appear. */
static void list_labels(const struct regression *regression, struct strv *names)
{
	cleanup_map struct map seen = { 0 };
	bool is_new;

	vec_foreach(run, &regression->runs)
		strv_foreach(label, &run->labels) {
			cleanup_free char *name = env_entry_name(label);

			map_add(&seen, name, &is_new);
			if (is_new && !str_equal(name, LABEL_XFAIL) &&
			    !str_equal(name, LABEL_SKIP_STATUS))
				strv_push(names, name);
		}
}

static void choose_axes(struct triage *triage)
{
	cleanup_strv struct strv labels = { 0 };

	list_labels(triage->regression, &labels);
	while (labels.count > AUTOMATIC_AXIS_LIMIT)
		strv_remove(&labels, labels.count - 1);
	strv_push_unique(&labels, "host");
	for (size_t i = 0; i < labels.count; i++) {
		struct axis axis;

		axis_build(&axis, triage->regression, labels.items[i]);
		if (axis.values.count > 1 && axis.values.count <= AUTOMATIC_AXIS_MOST_VALUES)
			vec_push(&triage->axes, axis);
		else
			axis_release(&axis);
	}
}

static int check_label(const struct regression *regression, const char *label, struct error *err)
{
	cleanup_strv struct strv labels = { 0 };

	vec_foreach(run, &regression->runs)
		if (run_label(run, label))
			return 0;
	list_labels(regression, &labels);
	strv_push_unique(&labels, "host");
	cleanup_free char *known = strv_join(&labels, ", ");

	return error_say(err, ENOENT,
			 "no record has the label '%s'; give it to 'refail record --label', or "
			 "choose from: %s",
			 label, known);
}

static void measure_spreads(struct triage *triage, size_t axis)
{
	struct crossing crossing;

	crossing_build(&crossing, triage->regression, &triage->tests, &triage->axes.items[axis]);
	vec_foreach(cause, &triage->causes)
		spread_measure(&cause->spreads[axis], &crossing, &cause->runs, &cause->tests);
	crossing_release(&crossing);
}

static void release_causes(struct triage *triage)
{
	vec_foreach(cause, &triage->causes) {
		for (size_t i = 0; i < triage->axes.count; i++)
			spread_release(&cause->spreads[i]);
		free(cause->spreads);
		vec_release(&cause->occurrences);
		vec_release(&cause->runs);
		vec_release(&cause->tests);
		measured_release(&cause->measured);
	}
	vec_release(&triage->causes);
	triage->infrastructure_causes = triage->infrastructure_runs = 0;
}

void triage_regroup(struct triage *triage)
{
	release_causes(triage);
	causes_collect(triage);
	vec_sort(&triage->causes, compare_causes);
	vec_foreach(cause, &triage->causes)
		describe_cause(triage, cause);
	for (size_t i = 0; i < triage->axes.count; i++)
		measure_spreads(triage, i);
}

int triage_build(const struct regression *regression, const struct strv *by, struct triage *ret,
		 struct error *err)
{
	strv_foreach(label, by) {
		int r = check_label(regression, label, err);

		if (r < 0)
			return r;
	}
	*ret = (struct triage){
		.regression = regression,
		.cause_of_run = xcalloc(regression->runs.count, sizeof(*ret->cause_of_run)),
		.axes_requested = by->count > 0,
	};
	axis_build(&ret->tests, regression, "test");
	strv_foreach(label, by)
		axis_build(vec_push(&ret->axes, { 0 }), regression, label);
	if (!ret->axes_requested)
		choose_axes(ret);

	occurrences_collect(ret);
	triage_regroup(ret);
	return 0;
}

void triage_release(struct triage *triage)
{
	release_causes(triage);
	vec_release(&triage->occurrences);
	vec_foreach(axis, &triage->axes)
		axis_release(axis);
	vec_release(&triage->axes);
	axis_release(&triage->tests);
	free(triage->cause_of_run);
	json_decref(triage->history);
}

char *triage_headline(const struct triage *triage)
{
	size_t runs = triage->regression->runs.count;
	size_t failed = regression_count(triage->regression, RUN_FAILED);
	size_t causes = triage->causes.count - triage->infrastructure_causes;
	struct buf text = { 0 };

	if (failed == 0)
		return xasprintf("No failures in %zu run%s", runs, plural(runs));
	buf_printf(&text, "%zu of %zu run%s failed: ", failed, runs, plural(runs));
	if (causes)
		buf_printf(&text, "%zu cause%s", causes, plural(causes));
	if (triage->infrastructure_causes)
		buf_printf(&text, "%s%zu infrastructure problem%s", causes ? " and " : "",
			   triage->infrastructure_causes, plural(triage->infrastructure_causes));
	return buf_take(&text);
}

char *triage_remainder(const struct triage *triage)
{
	static const struct {
		enum run_status status;
		const char *words;
	} others[] = {
		{ RUN_SKIPPED, "skipped" },
		{ RUN_XFAILED, "failed as expected" },
		{ RUN_LIVE, "still running" },
	};
	const struct regression *regression = triage->regression;
	struct buf text = { 0 };

	buf_printf(&text, "%zu passed", regression_count(regression, RUN_PASSED));
	array_foreach(other, others) {
		size_t count = regression_count(regression, other->status);

		if (count)
			buf_printf(&text, ", %zu %s", count, other->words);
	}
	if (regression->damaged.count)
		buf_printf(&text, ", %zu damaged record%s", regression->damaged.count,
			   plural(regression->damaged.count));
	return buf_take(&text);
}

char *failure_replay_command(const struct run_summary *run, const struct run_failure *failure)
{
	cleanup_free char *word = shell_quote(run_path(run));
	cleanup_free char *test =
		run->failures.count > 1 && failure->test ? shell_quote(failure->test) : NULL;
	const char *dot = *run_path(run) == '-' ? "./" : "";

	return xasprintf("refail replay %s%s%s%s", dot, word, test ? " --only " : "", test ?: "");
}

char *cause_seeds(const struct triage *triage, const struct cause *cause, size_t most)
{
	cleanup_map struct map seen = { 0 };
	struct buf text = { 0 };
	size_t count = 0;

	vec_foreach(occurrence, &cause->occurrences) {
		const char *seed = triage_run(triage, occurrence->run)->seed;
		const char *time = occurrence->failure->time;
		bool is_new = false;

		if (seed)
			map_add(&seen, seed, &is_new);
		if (is_new && count++ < most)
			buf_printf(&text, "%s%s%s%s", text.length ? ", " : "", seed,
				   time ? " at " : "", time ?: "");
	}
	if (count > most)
		buf_printf(&text, " and %zu more", count - most);
	return count ? buf_take(&text) : NULL;
}

void cause_list_cases(const struct cause *cause, struct strv *names)
{
	cleanup_map struct map seen = { 0 };

	vec_foreach(occurrence, &cause->occurrences) {
		bool is_new = false;

		if (occurrence->failure->test)
			map_add(&seen, occurrence->failure->test, &is_new);
		if (is_new)
			strv_push(names, occurrence->failure->test);
	}
}

char *cause_test_names(const struct triage *triage, const struct cause *cause, size_t most)
{
	size_t named = MIN_OF(cause->tests.count, most);
	struct buf text = { 0 };

	for (size_t i = 0; i < named; i++)
		buf_printf(&text, "%s%s", i ? ", " : "",
			   triage->tests.values.items[cause->tests.items[i]]);
	if (named < cause->tests.count)
		buf_printf(&text, " and %zu more", cause->tests.count - named);
	return buf_take(&text);
}
