#include "replay/experiments/verify/verify.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/keep/store.h"
#include "replay/experiments/verify/complete.h"
#include "replay/experiments/verify/trim.h"
#include "replay/experiments/verify/varying.h"

#define MOST_LACKS_STORED 20

/* One record, from its opening to its result. */
struct check {
	struct loaded_record loaded;
	int lock;
	double watch;  /* as in struct verify_options; 0 if this run is short enough */
	size_t wanted; /* replays in the next round */
	struct {
		VEC_OF(struct trial);
	} trials;
	struct usage usage;
	struct verified_record result;
};

struct checks {
	VEC_OF(struct check);
};

static size_t count_kept_files(const struct record *record)
{
	size_t count = 0;

	vec_foreach(entry, &record->manifest)
		count += entry_is_kept_file(entry);
	return count;
}

/* Two that trimmed and completed one record at once could each remove what the other lists. */
static const char *lock_for_change(const char *path, int *ret_lock)
{
	*ret_lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*ret_lock < 0)
		return "it is a pack";
	if (access(path, W_OK) < 0)
		return "it is read-only";
	if (flock(*ret_lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return "another process is verifying it";
	return NULL;
}

static int check_open(const char *path, struct check *check, struct error *err)
{
	const char *obstacle = lock_for_change(path, &check->lock);
	int r = loaded_record_open(path, &check->loaded, err);

	if (r < 0) {
		fd_close(&check->lock);
		return r;
	}
	if (check->loaded.record.legacy)
		obstacle = "it is a legacy record";
	check->result.unchanged_because = xstrdup_or_null(obstacle);
	return 0;
}

static void check_forget_trials(struct check *check)
{
	vec_foreach(trial, &check->trials)
		trial_release(trial);
	vec_release(&check->trials);
}

static void check_release(struct check *check)
{
	check_forget_trials(check);
	usage_release(&check->usage);
	loaded_record_release(&check->loaded);
	fd_close(&check->lock);
}

static bool may_change_files(const struct check *check)
{
	return !check->result.unchanged_because && check->loaded.record.settings.keep != KEEP_NEVER;
}

static void save(struct check *check)
{
	struct record *record = &check->loaded.record;
	struct error cause;

	if (check->result.unchanged_because)
		return;
	if ((may_change_files(check) && record_write_manifest(record, &cause) < 0) ||
	    record_publish(record, &cause) < 0)
		check->result.unchanged_because = xstrdup(cause.message);
}

/* The next round runs the completed record, also on another host, and so puts it to the test. */
static void complete(struct check *check)
{
	struct record *record = &check->loaded.record;
	size_t before = count_kept_files(record);

	if (!may_change_files(check))
		return;
	complete_record(record, &check->usage);
	check->result.added_files += count_kept_files(record) - before;
	save(check);
}

static void run_round(struct replay_pool *pool, const struct verify_options *options,
		      struct checks *checks)
{
	struct {
		VEC_OF(struct trial);
	} round = { 0 };

	vec_foreach(check, checks) {
		for (size_t i = 0; i < check->wanted; i++) {
			struct trial *trial = vec_push(
				&round,
				(struct trial){ .loaded = &check->loaded,
						.changes = changes_copy(&options->changes) });

			if (check->watch > 0)
				changes_set_timeout(&trial->changes, check->watch);
		}
	}
	if (round.count == 0)
		return;
	/* Each trial tells its own trouble. */
	pool_run(pool, round.items, round.count, NULL);
	const struct trial *next = round.items;

	vec_foreach(check, checks) {
		bool has_run = false;

		for (; check->wanted > 0; check->wanted--) {
			has_run |= next->done;
			usage_add(&check->usage, vec_push(&check->trials, *next++));
		}
		if (has_run)
			complete(check);
	}
	vec_release(&round);
}

/* Runs that cannot end within the time budget share half of what is left of it. */
static void choose_watch_times(const struct replay_pool *pool, const struct verify_options *options,
			       struct checks *checks)
{
	double left = pool->deadline - clock_seconds();
	size_t jobs = (size_t)pool->options.jobs;
	size_t turns = (checks->count + jobs - 1) / jobs;

	vec_foreach(check, checks) {
		double duration = check->loaded.record.duration;

		if (options->watch > 0 && duration > options->watch)
			check->watch = options->watch;
		if (pool->deadline > 0 && left > 0 && (check->watch ?: duration) > left)
			check->watch = left / 2 / (double)turns;
	}
}

static bool has_other_outcome(const struct check *check)
{
	vec_foreach(trial, &check->trials)
		if (trial->class == TRIAL_OTHER)
			return true;
	return false;
}

/* Replays that differed only in what is now known as noise were misjudged, and are run anew. */
static void learn_noise(struct check *check, const struct verify_options *options)
{
	if (check->watch > 0 || check->result.unchanged_because ||
	    !learn_varying_lines(&check->loaded, check->trials.items, check->trials.count) ||
	    !has_other_outcome(check))
		return;
	save(check);
	check_forget_trials(check);
	check->wanted = options->replays;
}

/* Nothing follows from how a run that was cut short has ended. */
static struct stability stability_of_start(const struct check *check)
{
	cleanup_free char *time = format_seconds(check->watch);

	return (struct stability){
		.path = xstrdup(check->loaded.path),
		.name = xstrdup(check->loaded.record.name),
		.title = xstrdup(check->loaded.analysis.title),
		.verdict = STABILITY_INCONCLUSIVE,
		.doubt = xasprintf("only the first %s of the run were replayed", time),
	};
}

static struct verification verification_of(const struct check *check)
{
	struct verification verification = {
		.is_present = true,
		.verdict = xstrdup(stability_verdict_name(check->result.stability.verdict)),
		.watched_seconds = check->watch,
	};
	struct strv *lacks = &verification.lacks;

	if (check->loaded.record.legacy)
		strv_push(lacks, "every file (a legacy record keeps none)");
	else if (check->usage.has_gap)
		strv_push(
			lacks,
			"perhaps any file (the replays could not be watched; see 'refail doctor')");
	if (!check->loaded.record.legacy)
		list_lacking_files(&check->loaded.record, &check->usage, lacks);
	while (lacks->count > MOST_LACKS_STORED)
		strv_remove(lacks, lacks->count - 1);
	verification.is_self_contained = lacks->count == 0 && check->watch == 0;
	return verification;
}

/* Only a failure that came back every time, wholly watched, has shown all that it reads. */
static bool may_trim(const struct check *check, const struct verify_options *options)
{
	const struct stability *stability = &check->result.stability;

	return !options->keeps_all && may_change_files(check) && check->loaded.analysis.failed &&
	       stability->verdict == STABILITY_STABLE && stability->lost == 0 &&
	       !check->usage.has_gap;
}

static void conclude(struct check *check, const struct verify_options *options)
{
	struct verified_record *result = &check->result;
	struct record *record = &check->loaded.record;
	size_t before = count_kept_files(record);

	result->stability = stability_of_trials(check->trials.items, check->trials.count);
	if (result->stability.replays == 0)
		return;
	if (check->watch > 0) {
		stability_release(&result->stability);
		result->stability = stability_of_start(check);
	}
	result->verification = verification_of(check);
	fields_release(&verification_type, &record->verification);
	fields_copy(&verification_type, &record->verification, &result->verification);
	if (may_trim(check, options))
		trim_record(&check->loaded, &check->usage.paths);
	save(check);
	stability_store(&result->stability);
	result->noise_patterns = record->noise.count;
	result->kept_bytes = record->manifest_totals.kept_bytes;
	if (may_trim(check, options) && store_drop_unlisted(record, NULL) == 0)
		result->dropped_files = before - count_kept_files(record);
}

void verify_records(struct replay_pool *pool, const struct verify_options *options,
		    char *const *paths, size_t count, struct verified_records *out)
{
	struct checks checks = { 0 };
	struct error cause;

	for (size_t i = 0; i < count; i++) {
		struct check check = { .wanted = 1 };

		if (pool_is_over(pool))
			verified_records_add_trouble(out, paths[i], NULL);
		else if (check_open(paths[i], &check, &cause) < 0)
			verified_records_add_trouble(out, paths[i], cause.message);
		else
			vec_push(&checks, check);
	}
	choose_watch_times(pool, options, &checks);
	run_round(pool, options, &checks);
	vec_foreach(check, &checks)
		check->wanted = check->watch > 0 ? 0 : options->replays - 1;
	run_round(pool, options, &checks);
	vec_foreach(check, &checks)
		if (!pool_is_over(pool))
			learn_noise(check, options);
	run_round(pool, options, &checks);
	vec_foreach(check, &checks) {
		conclude(check, options);
		vec_push(out, check->result);
		check_release(check);
	}
	vec_release(&checks);
}

void verified_records_add_trouble(struct verified_records *results, const char *path,
				  const char *trouble)
{
	vec_push(results,
		 (struct verified_record){
			 .stability = { .path = xstrdup(path),
					.verdict = STABILITY_INCONCLUSIVE,
					.doubt = xstrdup(trouble ?: STABILITY_NO_REPLAY) } });
}

void verified_records_release(struct verified_records *results)
{
	vec_foreach(result, results) {
		stability_release(&result->stability);
		fields_release(&verification_type, &result->verification);
		free(result->unchanged_because);
	}
	vec_release(results);
}

json_t *verified_record_to_json(const struct verified_record *result)
{
	const struct verification *verification = &result->verification;
	json_t *json = stability_to_json(&result->stability);

	json_set(json, "self_contained", json_boolean(verification->is_self_contained));
	json_set(json, "lacks", json_texts(&verification->lacks));
	json_set(json, "watched_seconds",
		 verification->watched_seconds > 0 ? json_real(verification->watched_seconds)
						   : json_null());
	json_set_count(json, "added_files", result->added_files);
	json_set_count(json, "dropped_files", result->dropped_files);
	json_set_count(json, "kept_bytes", result->kept_bytes);
	json_set_count(json, "noise_patterns", result->noise_patterns);
	json_set(json, "unchanged_because", json_text(result->unchanged_because));
	return json;
}
