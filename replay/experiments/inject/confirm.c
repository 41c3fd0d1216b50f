#include "replay/experiments/inject/confirm.h"

#include <sys/stat.h>

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"

#define REPLAYS 5
#define REPLAYS_OF_A_HANG 2 /* each takes the whole timeout */

/* A new folder such as ROOT/crashed-malloc-1. The records of an earlier sweep stay. */
static int claim_folder(const char *root, const struct probe *probe, char **ret, struct error *err)
{
	int r = dir_create(root, err);

	for (unsigned number = 1; r == 0; number++) {
		cleanup_free char *name = xasprintf(
			"%s-%s-%u", reaction_kind_name(probe->reaction.kind), probe->call, number);
		cleanup_free char *path = path_join(root, name);

		if (mkdir(path, 0777) == 0) {
			*ret = take_ptr(path);
			return 0;
		}
		if (errno != EEXIST)
			r = error_set(err, errno, "cannot create %s (choose another with -o)",
				      path);
	}
	return r;
}

/* Returns 1 if `out` is now a record of the probe's bug. */
static int record_bug(const struct sweep_plan *plan, struct replay_pool *pool,
		      const struct sweep *sweep, const struct probe *probe, const char *out,
		      struct error *err)
{
	/* The record remembers its timeout, which should not cut a debugging session short. */
	double timeout = probe->reaction.kind == REACTION_HUNG ? sweep->timeout : 0;
	cleanup(trial_release) struct trial trial = probe_trial(plan, probe, timeout);

	trial.out = out;
	int r = pool_run(pool, &trial, 1, err);

	if (r < 0 || !trial.done)
		return r;
	cleanup_reaction struct reaction again =
		reaction_read(trial.report, probe->site, sweep->baseline);

	return str_equal(again.cause, probe->reaction.cause);
}

static int replay_bug(const struct sweep_plan *plan, struct replay_pool *pool,
		      const struct sweep *sweep, struct bug *bug, struct error *err)
{
	const struct probe *probe = &sweep->probes.items[bug->probe];
	size_t count = probe->reaction.kind == REACTION_HUNG ? REPLAYS_OF_A_HANG : REPLAYS;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_free struct trial *trials = xcalloc(count, sizeof(*trials));
	int r = loaded_record_open(bug->record, &loaded, err);

	if (r < 0)
		return r;
	for (size_t i = 0; i < count; i++)
		trials[i] = (struct trial){ .loaded = &loaded,
					    .changes.no_namespace = plan->no_namespace };
	r = pool_run(pool, trials, count, err);
	for (size_t i = 0; i < count; i++) {
		cleanup_reaction struct reaction again =
			reaction_read(trials[i].report, probe->site, sweep->baseline);

		bug->replays += trials[i].done;
		bug->reproduced += trials[i].class == TRIAL_SAME &&
				   str_equal(again.cause, probe->reaction.cause);
		trial_release(&trials[i]);
	}
	return r;
}

static int attempt(const struct sweep_plan *plan, struct replay_pool *pool,
		   const struct sweep *sweep, struct bug *bug, struct error *err)
{
	const struct probe *probe = &sweep->probes.items[bug->probe];
	cleanup_tree char *out = NULL;
	int r = claim_folder(plan->root, probe, &out, err);

	if (r == 0)
		r = record_bug(plan, pool, sweep, probe, out, err);
	if (r <= 0)
		return r;
	tree_discard(&bug->record);
	*bug = (struct bug){ .probe = bug->probe,
			     .call_paths = bug->call_paths,
			     .record = take_ptr(out) };
	return replay_bug(plan, pool, sweep, bug, err);
}

int sweep_confirm(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		  struct bug *bug, struct error *err)
{
	struct probe *probe = &sweep->probes.items[bug->probe];

	pool->activity = "confirming a bug";
	int r = attempt(plan, pool, sweep, bug, err);

	if (r < 0 || probe->by_site || pool_is_over(pool) ||
	    (bug->record && bug->reproduced == bug->replays))
		return r;
	probe->by_site = true;
	return attempt(plan, pool, sweep, bug, err);
}
