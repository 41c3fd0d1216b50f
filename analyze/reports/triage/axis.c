#include "analyze/reports/triage/axis.h"

#include <math.h>

#include "analyze/reports/stats/rate.h"
#include "base/text.h"

#define SPECIFIC_MOST_VALUES 3
#define SIGNIFICANCE 0.05
/* Of the values without a failure, only this many are listed. */
#define CLEAN_VALUES_LISTED 32

static const char *value_of(const struct run_summary *run, const char *label)
{
	const char *value = run_label(run, label);

	return value ? value : AXIS_NO_VALUE;
}

void axis_build(struct axis *axis, const struct regression *regression, const char *label)
{
	cleanup_map struct map positions = { 0 };

	*axis = (struct axis){ .label = xstrdup(label) };
	vec_foreach(run, &regression->runs) {
		bool is_new;

		map_add(&positions, value_of(run, label), &is_new);
		if (is_new)
			strv_push(&axis->values, value_of(run, label));
	}
	strv_sort_naturally(&axis->values);
	for (size_t i = 0; i < axis->values.count; i++)
		map_find(&positions, axis->values.items[i])->index = i;

	axis->value_of_run = xcalloc(regression->runs.count, sizeof(*axis->value_of_run));
	axis->runs = xcalloc(axis->values.count, sizeof(*axis->runs));
	for (size_t i = 0; i < regression->runs.count; i++) {
		size_t value =
			map_find(&positions, value_of(&regression->runs.items[i], label))->index;

		axis->value_of_run[i] = value;
		vec_push(&axis->runs[value], i);
	}
}

void axis_release(struct axis *axis)
{
	for (size_t i = 0; i < axis->values.count; i++)
		vec_release(&axis->runs[i]);
	free(axis->runs);
	free(axis->value_of_run);
	strv_release(&axis->values);
	free(axis->label);
}

void crossing_build(struct crossing *crossing, const struct regression *regression,
		    const struct axis *tests, const struct axis *axis)
{
	*crossing = (struct crossing){
		.tests = tests,
		.axis = axis,
		.of_test = xcalloc(tests->values.count, sizeof(*crossing->of_test)),
	};
	for (size_t value = 0; value < axis->values.count; value++) {
		struct share *total = vec_push(&crossing->of_all, { .value = value });

		vec_foreach(run, &axis->runs[value]) {
			enum run_status status = regression->runs.items[*run].status;
			struct shares *row = &crossing->of_test[tests->value_of_run[*run]];

			if (status == RUN_SKIPPED || status == RUN_LIVE)
				continue;
			if (row->count == 0 || row->items[row->count - 1].value != value)
				vec_push(row, { .value = value });
			row->items[row->count - 1].runs++;
			total->runs++;
		}
	}
}

void crossing_release(struct crossing *crossing)
{
	for (size_t i = 0; i < crossing->tests->values.count; i++)
		vec_release(&crossing->of_test[i]);
	free(crossing->of_test);
	vec_release(&crossing->of_all);
}

/*
 * If the failures fell on the runs at random, how likely is it that all would be inside? The values
 * were picked after the fact, so every other choice of as many values counts too.
 */
static double chance_of(const struct spread *spread, size_t failures, size_t values)
{
	return exp(log_choose(values, spread->values_hit) +
		   log_choose(spread->runs_inside, failures) -
		   log_choose(spread->runs_inside + spread->runs_outside, failures));
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	if (a->failed != b->failed)
		return a->failed > b->failed ? -1 : 1;
	return a->value < b->value ? -1 : 1;
}

/* Returns the number of values that have a run. */
static size_t collect_shares(struct spread *spread, const struct share *by_value)
{
	size_t values = 0;

	for (size_t i = 0; i < spread->axis->values.count; i++) {
		struct share share = { i, by_value[i].failed, by_value[i].runs };

		if (share.runs == 0)
			continue;
		values++;
		spread->values_hit += share.failed > 0;
		*(share.failed ? &spread->runs_inside : &spread->runs_outside) += share.runs;
		if (share.failed || values - spread->values_hit <= CLEAN_VALUES_LISTED)
			vec_push(&spread->shares, share);
	}
	vec_sort(&spread->shares, compare_shares);
	return values;
}

static size_t count_values_with_runs(const struct share *by_value, size_t count)
{
	size_t values = 0;

	for (size_t i = 0; i < count; i++)
		values += by_value[i].runs > 0;
	return values;
}

void spread_measure(struct spread *spread, const struct crossing *crossing,
		    const struct indexes *failed, const struct indexes *tests)
{
	const struct axis *axis = crossing->axis;
	cleanup_free struct share *by_value = xcalloc(axis->values.count, sizeof(*by_value));

	*spread = (struct spread){ .axis = axis };
	vec_foreach(run, failed)
		by_value[axis->value_of_run[*run]].failed++;
	vec_foreach(test, tests)
		vec_foreach(share, &crossing->of_test[*test])
			by_value[share->value].runs += share->runs;

	if (count_values_with_runs(by_value, axis->values.count) == 1) {
		vec_foreach(share, &crossing->of_all)
			spread->among_all |= share->runs && !by_value[share->value].runs;
		if (spread->among_all)
			vec_foreach(share, &crossing->of_all)
				by_value[share->value].runs = share->runs;
	}
	size_t values = collect_shares(spread, by_value);

	spread->specific = spread->runs_outside && spread->values_hit <= SPECIFIC_MOST_VALUES;
	spread->significant = spread->specific && !spread->among_all &&
			      chance_of(spread, failed->count, values) < SIGNIFICANCE;
}

void spread_release(struct spread *spread)
{
	vec_release(&spread->shares);
}

char *spread_name(const struct spread *spread)
{
	struct buf name = { 0 };

	buf_printf(&name, "only with %s=", spread->axis->label);
	for (size_t i = 0; i < spread->values_hit; i++)
		buf_printf(&name, "%s%s", i ? " or " : "",
			   spread->axis->values.items[spread->shares.items[i].value]);
	return buf_take(&name);
}

char *spread_note(const struct spread *spread)
{
	cleanup_free char *name = spread_name(spread);

	return xasprintf("%s%s", name, spread->significant ? "" : "?");
}

char *spread_evidence(const struct spread *spread)
{
	size_t failed = 0;

	vec_foreach(share, &spread->shares)
		failed += share->failed;
	return xasprintf("%zu of %zu run%s, and 0 of %zu elsewhere%s", failed, spread->runs_inside,
			 plural(spread->runs_inside), spread->runs_outside,
			 spread->among_all     ? ", where these tests did not run"
			 : spread->significant ? ""
					       : ", which may be chance");
}
