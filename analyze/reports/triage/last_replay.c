#include "analyze/reports/triage/last_replay.h"

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"

#define REPORT_LIMIT (16 * MIB)
/* Of a cause's replays, so many are looked at for one that differed. */
#define REPLAYS_SEARCHED 50

/* A record's replays, the latest first. */
static void list_replays(const struct run_summary *run, struct strv *dirs)
{
	cleanup_free char *folder = path_join(run->dir, RECORD_REPLAYS);
	cleanup_strv struct strv names = { 0 };

	dir_list(folder, SIZE_MAX, &names, NULL);
	strv_sort_naturally(&names);
	for (size_t i = names.count; i > 0 && dirs->count < REPLAYS_SEARCHED; i--)
		strv_push_owned(dirs, path_join(folder, names.items[i - 1]));
}

static void choose(const struct strv *dirs, struct last_replay *best)
{
	strv_foreach(dir, dirs) {
		cleanup_free char *path = path_join(dir, RECORD_REPORT);
		cleanup_json json_t *report = NULL;

		json_read_file(path, REPORT_LIMIT, &report, NULL);
		const char *verdict = json_get_string(report, "verdict");
		bool differed = !str_equal(verdict, "reproduced");

		if (!verdict || (best->report && !differed))
			continue;
		json_decref(best->report);
		best->report = take_ptr(report);
		str_replace(&best->dir, xstrdup(dir));
		if (differed)
			return;
	}
}

/* One side of the diff. */
struct side {
	struct record record;
	struct rules rules;
	struct noise noise;
	struct strv logs;
};

static void side_release(struct side *side)
{
	strv_release(&side->logs);
	noise_release(&side->noise);
	rules_release(&side->rules);
	record_release(&side->record);
}

static bool side_load(struct side *side, const char *dir, const char *config)
{
	if (record_load(dir, &side->record, NULL) < 0)
		return false;
	record_list_logs(&side->record, &side->logs);
	noise_init(&side->noise, &side->rules, &side->record);
	return rules_load(&side->rules, &side->record, config, NULL) == 0;
}

static void compare_consoles(struct last_replay *replay, const char *config)
{
	cleanup_free char *replays = path_dirname(replay->dir);
	cleanup_free char *original = path_dirname(replays);
	cleanup(side_release) struct side a = { 0 };
	cleanup(side_release) struct side b = { 0 };

	if (side_load(&a, original, config) && side_load(&b, replay->dir, config))
		console_diff_compute(&(struct console){ &a.logs, &a.rules, &a.noise },
				     &(struct console){ &b.logs, &b.rules, &b.noise },
				     &replay->diff, NULL);
}

bool last_replay_find(const struct triage *triage, const struct cause *cause, const char *config,
		      struct last_replay *ret)
{
	cleanup_strv struct strv dirs = { 0 };

	list_replays(cause->shortest, &dirs);
	vec_foreach(index, &cause->runs)
		if (dirs.count < REPLAYS_SEARCHED && triage_run(triage, *index) != cause->shortest)
			list_replays(triage_run(triage, *index), &dirs);
	*ret = (struct last_replay){ 0 };
	choose(&dirs, ret);
	if (ret->report)
		compare_consoles(ret, config);
	return ret->report;
}

void last_replay_release(struct last_replay *replay)
{
	free(replay->dir);
	json_decref(replay->report);
	console_diff_release(&replay->diff);
}
