#include "replay/experiments/coverage/gather.h"

#include "base/dir.h"
#include "base/text.h"
#include "replay/experiments/coverage/counters.h"
#include "replay/experiments/coverage/split.h"
#include "replay/experiments/coverage/stops.h"

/* How often a failure is replayed before it is given up as flaky. */
#define FAILURE_ATTEMPTS 5
/* Trials for each job in one batch. A batch's records are open, and its counters on disk. */
#define BATCH_PER_JOB 16

struct gathering {
	struct replay_pool *pool;
	struct inputs *inputs;
	const struct gather_options *options;
	struct localization *localization;
	struct counters counters;
	size_t serial;
	size_t without_counters; /* failing runs that reproduced and left none */
};

struct attempt {
	struct input_run *run;
	int number;
	char *dir; /* receives the counters */
};

struct attempts {
	VEC_OF(struct attempt);
};

/* A hang was halted from inside, so its stacks are not those of the record. */
static bool ended_as_recorded(const struct attempt *attempt, const struct trial *trial,
			      const struct record *replay)
{
	if (!attempt->run->failed)
		return !trial->failed && trial->class != TRIAL_SKIP;
	return trial->class == TRIAL_SAME ||
	       (outcome_was_cut_short(&trial->loaded->record.outcome) &&
		outcome_was_cut_short(&replay->outcome));
}

static int add_failing(struct gathering *gathering, const struct attempt *attempt, const char *dir,
		       const struct replay_files *files, struct error *err)
{
	const struct analysis *recorded = &attempt->run->loaded->analysis;
	cleanup_coverage struct coverage coverage = { 0 };
	cleanup_analysis struct analysis replayed = { 0 };
	struct observation run = {
		.name = input_run_name(attempt->run),
		.record = files->original,
		/* Today's build may have its lines elsewhere. */
		.analysis = files->current ? &replayed : recorded,
		.coverage = &coverage,
		.group = recorded->group,
	};
	int r = files->current ? analysis_of_record(files->replay,
						    &(struct analysis_options){ .symbolize = true },
						    &replayed, err)
			       : 0;

	if (r < 0)
		return r;
	stops_read(dir, files, &coverage);
	vec_foreach(finding, &run.analysis->findings)
		if (coverage.stops.count == 0 && finding->fatal &&
		    finding_find_stack(finding, "access"))
			coverage_add_stop(&coverage, finding_find_stack(finding, "access"));
	r = counters_read(&gathering->counters, dir, files, &coverage, err);
	if (r == 0)
		localization_add_failing(gathering->localization, &run);
	gathering->without_counters += r == -ENODATA;
	return r;
}

static int add_passing(struct gathering *gathering, const struct attempt *attempt, const char *dir,
		       const struct replay_files *files, struct error *err)
{
	cleanup_coverage struct coverage coverage = { 0 };
	struct observation run = {
		.name = input_run_name(attempt->run),
		.record = files->original,
		.coverage = &coverage,
	};
	int r = counters_read(&gathering->counters, dir, files, &coverage, err);

	if (r == 0)
		localization_add_passing(gathering->localization, &run);
	return r;
}

/* -EAGAIN if the replay ended otherwise than the record. */
static int add_trial(struct gathering *gathering, const struct attempt *attempt,
		     const struct trial *trial, struct error *err)
{
	cleanup_record struct record replay = { 0 };

	if (!trial->done)
		return error_say(err, ECANCELED, "%s",
				 trial->trouble ?: "Ctrl-C or the time budget came first");
	int r = record_load(trial->dir, &replay, err);

	if (r < 0)
		return r;
	if (!ended_as_recorded(attempt, trial, &replay))
		return error_say(err, EAGAIN, "its replay's verdict is %s: %s",
				 verdict_name(trial->verdict),
				 json_get_string(trial->report, "reason") ?: "it ended otherwise");

	struct replay_files files = { &trial->loaded->record, &replay,
				      gathering->localization->current };
	const char *dir = attempt->dir;

	return attempt->run->failed ? add_failing(gathering, attempt, dir, &files, err)
				    : add_passing(gathering, attempt, dir, &files, err);
}

/* Most trouble costs only the one run. The rest is returned. */
static int take_result(struct gathering *gathering, const struct attempt *attempt,
		       const struct trial *trial, struct attempts *retries, struct error *err)
{
	int r = add_trial(gathering, attempt, trial, err);

	if (r == -ENOTSUP || (r == -ESTALE && !gathering->localization->current))
		return r;
	if (r == 0 && attempt->run->failed && attempt->run->test)
		gathering->inputs->items[attempt->run->whole].failures++;
	if (r == -EAGAIN && attempt->run->may_pass && attempt->run->failed)
		attempt->run->failed = false;
	else if (r == -EAGAIN && attempt->run->failed && attempt->number < FAILURE_ATTEMPTS)
		vec_push(retries, (struct attempt){ attempt->run, attempt->number + 1, NULL });
	else if (r < 0)
		localization_leave_out(gathering->localization, input_run_name(attempt->run), "%s",
				       err->message);
	return 0;
}

static void run_case_alone(const struct inputs *inputs, const struct input_run *run,
			   struct changes *changes)
{
	cleanup_strv struct strv names = { 0 };

	strv_push(&names, run->test);
	case_selector_apply(inputs->items[run->whole].selector, &run->loaded->record, &names,
			    changes);
}

static int prepare(struct gathering *gathering, struct attempt *attempt, struct trial *trial,
		   struct error *err)
{
	int r = input_run_open(attempt->run, err);

	if (r < 0)
		return r;
	attempt->dir = xasprintf("%s/counters-%zu", gathering->pool->scratch, ++gathering->serial);
	trial->loaded = attempt->run->loaded;
	trial->changes = (struct changes){ .loose = true,
					   .current = gathering->localization->current,
					   .no_namespace = gathering->options->no_namespace };
	strv_push(&trial->changes.allow_write, attempt->dir);
	if (attempt->run->test)
		run_case_alone(gathering->inputs, attempt->run, &trial->changes);
	counters_redirect(&gathering->counters, &trial->loaded->record, attempt->dir,
			  &trial->changes);
	return dir_create(attempt->dir, err);
}

static int run_batch(struct gathering *gathering, struct attempt *attempts, size_t count,
		     struct attempts *retries, struct error *err)
{
	cleanup_free struct trial *trials = xcalloc(count, sizeof(*trials));
	int r = 0;

	for (size_t i = 0; i < count && r == 0; i++)
		r = prepare(gathering, &attempts[i], &trials[i], err);
	/* If every trial has trouble, each still says why. */
	if (r == 0)
		pool_run(gathering->pool, trials, count, NULL);
	for (size_t i = 0; i < count; i++) {
		if (r == 0)
			r = take_result(gathering, &attempts[i], &trials[i], retries, err);
		trial_release(&trials[i]);
		tree_discard(&attempts[i].dir);
		input_run_close(attempts[i].run);
	}
	return r;
}

enum round {
	ROUND_FAILING,
	ROUND_UNSPLIT, /* failed records of which no case fails by itself */
	ROUND_PASSING,
};

static bool is_in_round(const struct input_run *run, enum round round)
{
	if (round == ROUND_UNSPLIT)
		return run->selector && run->failed && run->failures == 0;
	return !run->selector && run->failed == (round == ROUND_FAILING);
}

static int replay_runs(struct gathering *gathering, enum round round, struct error *err)
{
	size_t batch = BATCH_PER_JOB * (size_t)MAX_OF(gathering->pool->options.jobs, 1);
	struct attempts queue = { 0 };
	int r = 0;

	vec_foreach(run, gathering->inputs)
		if (is_in_round(run, round))
			vec_push(&queue, (struct attempt){ .run = run, .number = 1 });
	for (size_t next = 0; next < queue.count && r == 0;) {
		size_t count = MIN_OF(batch, queue.count - next);
		cleanup_free char *activity = xasprintf(
			"%s runs from %zu of %zu", round == ROUND_PASSING ? "passing" : "failing",
			next + 1, queue.count);
		struct attempts retries = { 0 };

		gathering->pool->activity = activity;
		r = run_batch(gathering, queue.items + next, count, &retries, err);
		gathering->pool->activity = NULL;
		vec_foreach(retry, &retries)
			vec_push(&queue, *retry);
		vec_release(&retries);
		next += count;
	}
	vec_release(&queue);
	return r;
}

/* -ESTALE or -ENODATA if another build might do better. */
static int gather_all(struct gathering *gathering, struct error *err)
{
	struct localization *localization = gathering->localization;
	const struct inputs *inputs = gathering->inputs;
	int r = inputs_read_tracefiles(inputs, true, localization, err);

	for (size_t i = 0; i < inputs->unreadable.count; i += 2)
		localization_leave_out(localization, inputs->unreadable.items[i], "%s",
				       inputs->unreadable.items[i + 1]);
	if (r == 0)
		r = replay_runs(gathering, ROUND_FAILING, err);
	if (r == 0)
		r = replay_runs(gathering, ROUND_UNSPLIT, err);
	if (r < 0)
		return r;
	if (localization->causes.count == 0 && gathering->without_counters)
		return error_say(err, ENODATA, "the recorded build has no coverage");
	if (localization->causes.count == 0)
		return 0;
	r = inputs_read_tracefiles(inputs, false, localization, err);
	return r < 0 ? r : replay_runs(gathering, ROUND_PASSING, err);
}

static int gather_once(struct replay_pool *pool, struct inputs *inputs,
		       const struct gather_options *options, struct localization *localization,
		       struct error *err)
{
	struct gathering gathering = {
		.pool = pool,
		.inputs = inputs,
		.options = options,
		.localization = localization,
		.counters = { .tracefile = options->tracefile },
	};
	int r = counters_open(&gathering.counters, pool->scratch, &localization->catalog, err);

	vec_foreach(run, inputs) {
		run->failures = 0;
		run->failed |= run->may_pass;
	}
	if (r == 0)
		r = gather_all(&gathering, err);
	counters_close(&gathering.counters);
	return r;
}

static int explain_missing_coverage(const char *tracefile, struct error *err)
{
	if (tracefile)
		return error_say(err, ENODATA,
				 "no failing run wrote lines to %s; name the tracefile as it lies "
				 "under the run's working directory",
				 tracefile);
	return error_say(
		err, ENODATA,
		"no failing run left coverage counters; build with --coverage (gcc, clang) or "
		"with -fprofile-instr-generate -fcoverage-mapping (clang), neither static nor "
		"stripped, and run localize again");
}

int gather_coverage(struct replay_pool *pool, struct inputs *inputs,
		    const struct gather_options *options, struct localization *localization,
		    struct error *err)
{
	localization->current = options->current;
	if (!options->whole_runs)
		inputs_split(inputs, &(struct changes){ .current = options->current,
							.no_namespace = options->no_namespace });
	int r = gather_once(pool, inputs, options, localization, err);

	if ((r == -ESTALE || r == -ENODATA) && !options->current) {
		char *warning =
			xasprintf("%s, so every run was replayed with today's files", err->message);

		localization_release(localization);
		localization->current = true;
		strv_push_owned(&localization->warnings, warning);
		r = gather_once(pool, inputs, options, localization, err);
	}
	return r == -ENODATA ? explain_missing_coverage(options->tracefile, err) : r;
}
