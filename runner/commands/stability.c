#include "runner/view/stability.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "replay/core/seeds.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"

#define MOST_REPLAYS 100000
/* Records are opened this many at a time, which bounds the memory that their manifests take. */
#define RECORDS_AT_ONCE 64

struct options {
	struct pool_options pool;
	struct changes changes;
	long times;
	bool new_seeds;
	bool json;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec specs[] = {
	ROW(COUNT, times, 'n', "replays", "N", "replay each record N times (default 5)"),
	ROW(FLAG, new_seeds, 0, "new-seeds", NULL, "give each replay a fresh seed"),
	ROW(FLAG, pool.load, 0, "load", NULL, "keep the CPUs busy meanwhile"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	ROW(FLAG, changes.current, 0, "current", NULL, "use today's files, not the kept ones"),
	ROW(LIST, changes.accepted, 0, "accept-drift", "WHAT", "count this drift as requested"),
	ROW(FLAG, changes.strict, 0, "strict", NULL, "demand equal consoles too"),
	ROW(FLAG, changes.no_namespace, 0, "no-namespace", NULL,
	    "use plain directories, at other paths"),
	OPTION_JSON(struct options),
	{ 0 },
};

static bool has_failed(const char *dir)
{
	cleanup_record struct record record = { 0 };
	cleanup_analysis struct analysis analysis = { 0 };
	struct error cause;

	if (record_load(dir, &record, &cause) == 0) {
		if (record.result.is_present || record_is_live(&record))
			return record.result.failed;
		if (analysis_of_record(&record, &(struct analysis_options){ 0 }, &analysis,
				       &cause) == 0)
			return analysis.failed;
	}
	terminal_warn("%s", cause.message);
	return false;
}

/* A record that is named is replayed whatever its result; of a root, only the failures are. */
static int choose_records(const struct strv *operands, struct strv *paths, struct error *err)
{
	strv_foreach(operand, operands) {
		cleanup_strv struct strv dirs = { 0 };

		if (pack_is_file(operand)) {
			int r = pack_find_records(operand, paths, err);

			if (r < 0)
				return r;
			continue;
		}
		if (!file_is_directory(operand) || record_exists(operand)) {
			strv_push(paths, operand);
			continue;
		}
		int r = record_find_all(operand, &dirs, err);

		if (r == 0 && dirs.count == 0)
			r = error_say(
				err, ENOENT,
				"%s holds no record; name a folder that 'refail record' wrote",
				operand);
		if (r < 0)
			return r;
		strv_foreach(dir, &dirs)
			if (has_failed(dir))
				strv_push(paths, dir);
	}
	return 0;
}

static int open_record(const struct options *options, const char *path, struct loaded_record *ret,
		       struct error *err)
{
	int r = loaded_record_open(path, ret, err);

	if (r < 0 || !options->new_seeds || seeds_can_vary(ret))
		return r;
	loaded_record_release(ret);
	return error_say(err, ENOENT, "%s has no seed in its arguments, its environment or its log",
			 path);
}

/* Among several records, one that cannot be replayed is reported, and the rest go on. */
static int measure_some(struct replay_pool *pool, const struct options *options, char *const *paths,
			size_t count, bool is_alone, struct stabilities *results, struct error *err)
{
	cleanup_free struct loaded_record *records = xcalloc(count, sizeof(*records));
	cleanup_changes struct changes changes = changes_copy(&options->changes);
	size_t opened = 0;
	int r = 0;

	/* Another seed meets the bug at another time, with other values. */
	if (options->new_seeds) {
		changes.new_seed = xasprintf("%" PRId64, clock_wall_ns());
		changes.loose = true;
	}
	for (size_t i = 0; i < count; i++) {
		r = open_record(options, paths[i], &records[opened], err);
		if (r == 0)
			opened++;
		else if (!is_alone)
			vec_push(results, (struct stability){ .path = xstrdup(paths[i]),
							      .verdict = STABILITY_INCONCLUSIVE,
							      .doubt = xstrdup(err->message) });
	}
	if (opened > 0)
		r = stability_measure(pool, records, opened, (size_t)options->times, &changes,
				      results, err);
	while (opened > 0)
		loaded_record_release(&records[--opened]);
	return is_alone && !(r == -EIO && options->pool.via) ? r : 0;
}

static int report(const struct options *options, const struct stabilities *results)
{
	cleanup_json json_t *result = json_pack("{s:[]}", "records");
	int code = EXIT_YES;

	vec_foreach(stability, results) {
		json_append(json_object_get(result, "records"), stability_to_json(stability));
		if (stability->verdict == STABILITY_INCONCLUSIVE)
			code = EXIT_INCONCLUSIVE;
		else if (stability->verdict != STABILITY_STABLE && code == EXIT_YES)
			code = EXIT_NO;
	}
	if (options->json)
		terminal_print_json(result);
	else
		view_stabilities(results);
	return code;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup(stabilities_release) struct stabilities results = { 0 };
	cleanup_strv struct strv paths = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };

	if (options->times > MOST_REPLAYS)
		return error_say(err, E2BIG, "-n takes at most %d", MOST_REPLAYS);
	int r = choose_records(operands, &paths, err);

	if (r == 0)
		r = pool_open_with_progress(&options->pool, operands->items[0], &pool, err);
	for (size_t at = 0; r == 0 && at < paths.count; at += RECORDS_AT_ONCE) {
		pool.activity = "replays";
		r = measure_some(&pool, options, paths.items + at,
				 MIN_OF(RECORDS_AT_ONCE, paths.count - at), paths.count == 1,
				 &results, err);
	}
	return r < 0 ? r : report(options, &results);
}

const struct command command_stability = {
	.name = "stability",
	.summary = "replay records repeatedly: stable, flaky or never?",
	.operands = "[RUN|ROOT...]",
	.description =
		"Replays each RUN, and every failed record under each ROOT, and gives the rate of\n"
		"reproduction with its 95% interval. No rate is quoted over unfaithful replays.\n\n"
		"Exits 0 if all are stable, 3 if any is inconclusive, and otherwise 1.",
	.example = "refail stability night -n 20 -j 4\n"
		   "refail stability refail-runs --via 'srun -p short'",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.shorthand = SHORTHAND_FAILURE,
	.options = specs,
	.defaults = &(const struct options){ .times = 5 },
	.options_size = sizeof(struct options),
	.run = run,
};
