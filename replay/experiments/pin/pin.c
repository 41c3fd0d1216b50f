/*
 * Find a seed that fails and does so again; measure how many seeds fail; simplify the schedule;
 * write the record; and replay that record, as a user would, to confirm it.
 */
#include "replay/experiments/pin/pin.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/core/out.h"
#include "replay/experiments/pin/search.h"
#include "replay/experiments/pin/simplify.h"
#include "replay/pin/seeds.h"

#define FIRST_CONFIRMATIONS 2
#define CONFIRMATIONS 10
#define CONFIRMATIONS_IF_LOOSE 20
#define MOST_UNSTEADY_HITS 5
/* What follows the search takes as long as the search did, but may always take this long. */
#define RATE_SECONDS 5
#define SIMPLIFYING_SECONDS 60

/* These differ from one replay to the next, so confirming shows that they do not matter. */
#define LOOSE_BUT_TESTED (1 << LOOSE_PID | 1 << LOOSE_LAYOUT)

struct pin_job {
	const struct loaded_record *loaded;
	const struct pin_request *request;
	struct attempts attempts;
	struct search search;
	struct attempt hit;
	struct loaded_record found; /* the hit as a record, if the original passed */
	struct pinning *result;
};

struct repeats {
	struct seed_search count;
	uint64_t departures; /* from the choices of the first run */
	int loose;
};

static int repeat(struct attempts *attempts, const struct schedule *schedule, uint64_t hash,
		  size_t times, struct repeats *out, struct error *err)
{
	cleanup_free struct attempt *batch = xcalloc(times, sizeof(*batch));

	for (size_t i = 0; schedule && i < times; i++)
		batch[i].pin.schedule = schedule_copy(schedule);
	batch[0].is_watched = !schedule;
	attempts->pool->activity = "confirming";
	int r = attempts_run(attempts, batch, times, err);

	for (const struct attempt *attempt = batch; attempt < batch + times; attempt++) {
		out->count.tried += attempt->is_done;
		out->count.failed += attempt->is_hit;
		out->departures += attempt->is_done && attempt->pin.log.hash != hash;
		out->loose |= attempt->pin.log.loose;
	}
	attempts_release_batch(batch, times);
	return r;
}

/* Leaves the first hit that repeats, or else the one that did best. */
static int find_steady_hit(struct pin_job *job, uint64_t most, bool *ret_is_steady,
			   struct error *err)
{
	uint64_t best = 0;
	int r = 0;

	for (int unsteady = 0; r == 0 && !*ret_is_steady && unsteady < MOST_UNSTEADY_HITS;
	     unsteady++) {
		cleanup_attempt struct attempt hit = { 0 };
		struct repeats again = { 0 };

		r = search_next_hit(&job->search, most, &hit, err);
		if (!hit.is_hit)
			break;
		r = repeat(&job->attempts, &hit.pin.schedule, hit.pin.log.hash, FIRST_CONFIRMATIONS,
			   &again, err);
		*ret_is_steady = again.count.failed == FIRST_CONFIRMATIONS && !again.departures &&
				 !((again.loose | hit.pin.log.loose) & ~LOOSE_BUT_TESTED);
		if (*ret_is_steady || again.count.failed >= best) {
			best = again.count.failed + 1;
			attempt_release(&job->hit);
			job->hit = hit;
			hit = (struct attempt){ 0 };
		}
	}
	job->result->seeds = *ret_is_steady ? job->hit.pin.schedule.seed : job->search.count.tried;
	return r;
}

/* From here on, only the failure that was found counts, and not just any. */
static int aim_at_hit(struct pin_job *job, struct error *err)
{
	cleanup_free char *out = path_join(job->attempts.pool->scratch, "found");
	cleanup_attempt struct attempt whole = { .pin.schedule =
							 schedule_copy(&job->hit.pin.schedule),
						 .out = out,
						 .is_watched = true };
	int r = attempts_run(&job->attempts, &whole, 1, err);

	if (r == 0 && whole.is_hit)
		r = loaded_record_open(out, &job->found, err);
	if (r == 0 && whole.is_hit)
		job->attempts.target = &job->found;
	return r;
}

static int simplify(struct pin_job *job, double seconds, struct error *err)
{
	struct attempts *attempts = &job->attempts;
	struct pin *hit = &job->hit.pin;
	double deadline = clock_seconds() + seconds;
	int r = job->loaded->analysis.failed ? 0 : aim_at_hit(job, err);

	attempts->pool->activity = "cutting the schedule down";
	if (r == 0)
		r = simplify_switches(attempts, hit, deadline, err);
	/* No switch of that list can go, but another seed's list may still be shorter. */
	vec_foreach(spare, &job->search.spares)
		r = r < 0 ? r : simplify_spare(attempts, hit, spare, deadline, err);
	attempts->pool->activity = "varying the rest of chance";
	if (r == 0)
		r = simplify_chance(attempts, hit, clock_seconds() + seconds, err);
	attempts->target = job->loaded;
	return r;
}

/* The first run shows at which step it fails, and the second logs the steps before that one. */
static int write_record(struct pin_job *job, struct error *err)
{
	struct pinning *result = job->result;
	struct attempt *hit = &job->hit;
	int r = attempts_run(&job->attempts, hit, 1, err);

	result->dir = xstrdup_or_null(job->request->out);
	if (r == 0 && !result->dir)
		r = out_choose(job->loaded, &result->dir, err);
	hit->pin.search = job->search.count;
	hit->pin.schedule.wants_steps = true;
	hit->pin.schedule.last_step = hit->pin.log.failure_step;
	hit->out = result->dir;
	hit->is_watched = true;
	hit->is_hit = false;
	for (int i = 0; r == 0 && !hit->is_hit && !hit->doubt && i < CONFIRMATIONS_IF_LOOSE; i++)
		r = attempts_run(&job->attempts, hit, 1, err);
	if (hit->is_hit) {
		result->title = xstrdup_or_null(hit->failure);
		fields_copy(&pin_type, &result->pin, &hit->pin);
	} else if (result->dir) {
		out_abandon(result->dir);
		str_replace(&result->dir, NULL);
	}
	return r;
}

static char *describe_loose(int loose)
{
	cleanup_strv struct strv texts = { 0 };

	for (enum loose what = 0; what < LOOSE_COUNT; what++)
		if (loose & 1 << what)
			strv_push(&texts, loose_text(what));
	return strv_join(&texts, ", and ");
}

static void conclude(struct pinning *result, const struct repeats *again)
{
	cleanup_free char *loose = describe_loose(again->loose);
	bool has_always_failed = again->count.failed == again->count.tried;

	result->replays = again->count;
	result->pin.log.loose = again->loose;
	if (again->count.tried < CONFIRMATIONS) {
		result->reason = xstrdup(
			"a seed gave the failure, but the time was up before it was confirmed");
	} else if (has_always_failed && !again->departures && !(again->loose & ~LOOSE_BUT_TESTED)) {
		result->verdict = PIN_PINNED;
		result->reason = xasprintf(
			"seed %" PRIu64 " gives the failure, and it came back in %" PRIu64
			" of %" PRIu64 " replays",
			result->pin.schedule.seed, again->count.failed, again->count.tried);
		if (again->loose)
			strv_push_owned(
				&result->notes,
				xasprintf("Left to chance, and of no effect in those replays: %s.",
					  loose));
	} else {
		result->reason = xasprintf(
			"the run cannot be held fixed, since %s; the best record failed in %" PRIu64
			" of %" PRIu64 " replays",
			*loose ? loose
			       : "something that the scheduler does not control differs between its replays",
			again->count.failed, again->count.tried);
	}
}

static int confirm(struct pin_job *job, bool is_steady, struct error *err)
{
	const struct schedule_log *log = &job->result->pin.log;
	cleanup_loaded_record struct loaded_record pinned = { 0 };
	struct attempts attempts = { job->attempts.pool, &pinned, job->attempts.common };
	struct repeats again = { .loose = log->loose };
	int r = loaded_record_open(job->result->dir, &pinned, err);

	if (r == 0)
		r = repeat(&attempts, NULL, log->hash,
			   is_steady && !log->loose ? CONFIRMATIONS : CONFIRMATIONS_IF_LOOSE,
			   &again, err);
	conclude(job->result, &again);
	return r;
}

/* A test that passes, but never under the scheduler, may need real time or real parallelism. */
static bool is_schedulers_doing(const struct pin_job *job)
{
	return !job->loaded->analysis.failed && job->search.count.tried > 1 &&
	       job->search.count.failed + job->search.doubtful == job->search.count.tried;
}

static int pin_hit(struct pin_job *job, uint64_t most, bool is_steady, double searched,
		   struct error *err)
{
	struct replay_pool *pool = job->attempts.pool;
	struct pinning *result = job->result;
	int r = search_measure_rate(&job->search, most, MAX_OF(searched, RATE_SECONDS), err);

	if (r == 0 && is_schedulers_doing(job)) {
		result->reason = xasprintf(
			"the recorded run passed, but every seed fails, so the scheduler itself may be the cause: %s",
			job->hit.failure);
		return 0;
	}
	if (r == 0 && is_steady)
		r = simplify(job, MAX_OF(searched, SIMPLIFYING_SECONDS), err);
	if (r == -ECANCELED && !interrupt_pending())
		strv_push(&result->notes, "The time was up before the schedule had been cut down.");
	else if (r < 0)
		return r;
	/* A failure that was found is worth more than the budget. */
	pool->deadline = 0;
	r = write_record(job, err);
	if (r == 0 && !result->dir)
		result->reason =
			xasprintf("a seed gave the failure, but no record of it could be made: %s",
				  job->hit.doubt ?: "it did not fail again");
	return r == 0 && result->dir ? confirm(job, is_steady, err) : r;
}

static void explain_miss(const struct pin_job *job)
{
	const struct search *search = &job->search;
	struct pinning *result = job->result;
	uint64_t tried = search->count.tried;
	cleanup_free char *loose = describe_loose(search->loose);

	if (tried == 0 || search->unfaithful || 2 * search->doubtful > tried) {
		result->reason = xasprintf("the search proves nothing: %s", search->unfaithful ?: search->doubt ?: "the time was up before any seed had been tried");
		return;
	}
	result->verdict = PIN_NOT_FOUND;
	result->reason = xasprintf(
		"%s in %" PRIu64 " seed%s%s",
		job->loaded->analysis.failed ? "the failure did not come back" : "it did not fail",
		tried, plural(tried),
		pool_is_over(job->attempts.pool) ? ", and then the time was up" : "");
	if (search->loose)
		strv_push_owned(
			&result->notes,
			xasprintf("Not all of the run was in the scheduler's hands: %s.", loose));
}

/* The record itself is then the best that there is. It fails if that cannot be replayed either. */
static int explain_refusal(struct pin_job *job, struct error *err)
{
	cleanup_free char *refusal = xstrdup(err->message);
	struct repeats plain = { 0 };
	int r = repeat(&job->attempts, NULL, 0, CONFIRMATIONS, &plain, err);

	job->result->replays = plain.count;
	job->result->reason =
		xasprintf("%s; as it is, the record failed in %" PRIu64 " of %" PRIu64 " replays",
			  refusal, plain.count.failed, plain.count.tried);
	return r;
}

static int run_job(struct pin_job *job, struct error *err)
{
	uint64_t most = job->request->seeds > 0 ? (uint64_t)job->request->seeds : PIN_SEEDS;
	double start = clock_seconds();
	bool is_steady = false;
	int r = find_steady_hit(job, most, &is_steady, err);

	if (r < 0 && r != -ECANCELED)
		return job->search.count.tried == 0 ? explain_refusal(job, err) : r;
	if (job->hit.is_hit)
		r = pin_hit(job, most, is_steady, clock_seconds() - start, err);
	else
		explain_miss(job);
	if (job->search.other_failures)
		strv_push_owned(
			&job->result->notes,
			xasprintf("%" PRIu64 " seed%s failed in another way, the first with: %s",
				  job->search.other_failures, plural(job->search.other_failures),
				  job->search.other_failure));
	return r;
}

/* Where `show` and the reports find it. A record that cannot be written goes without. */
static void store_with_record(const struct loaded_record *loaded, const struct pinning *pinning)
{
	cleanup_free char *path = path_join(loaded->path, RECORD_PIN);
	cleanup_json json_t *json = pinning_to_json(loaded, pinning);

	if (pinning->verdict == PIN_PINNED && loaded->analysis.failed &&
	    file_is_directory(loaded->path))
		json_publish_file(path, json, NULL);
}

int pin_record(struct replay_pool *pool, const struct loaded_record *loaded,
	       const struct pin_request *request, struct pinning *ret, struct error *err)
{
	cleanup_pinning struct pinning result = { 0 };
	struct error cause = { 0 };
	struct pin_job job = {
		.loaded = loaded,
		.request = request,
		.attempts = { pool,
			      loaded,
			      { .loose = request->loose, .no_namespace = request->no_namespace } },
		.search = { .attempts = &job.attempts,
			    .base = schedule_base(&loaded->record, &loaded->analysis) },
		.result = &result,
	};
	int r = request->out ? out_check(loaded, request->out, &cause) : 0;

	if (r == 0)
		r = run_job(&job, &cause);
	search_release(&job.search);
	attempt_release(&job.hit);
	loaded_record_release(&job.found);
	if (r < 0 && r != -ECANCELED)
		return error_say(err, -r, "%s", cause.message);
	if (!result.reason)
		result.reason = xstrdup("a seed gave the failure, but the search was interrupted");
	store_with_record(loaded, &result);
	*ret = result;
	result = (struct pinning){ 0 };
	return 0;
}

void pinning_release(struct pinning *pinning)
{
	free(pinning->reason);
	free(pinning->dir);
	free(pinning->title);
	pin_release(&pinning->pin);
	strv_release(&pinning->notes);
	*pinning = (struct pinning){ 0 };
}
