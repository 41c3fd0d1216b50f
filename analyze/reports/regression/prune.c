#include "analyze/reports/regression/prune.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/root_index.h"

/*
 * A record is first renamed to this, in one step. So a prune that is killed leaves each record
 * whole or hidden, and the next one knows what to finish.
 */
#define DOOMED_PREFIX ".pruned-"

/* What recording and the commands that follow it put in a record's folder. */
static const char *const own_names[] = {
	RECORD_ARGS,	  RECORD_ENV,	   RECORD_LOG,	  RECORD_STATUS, RECORD_JSON,
	RECORD_STDIN,	  RECORD_MANIFEST, RECORD_FILES,  RECORD_SHARE,	 RECORD_LOGS,
	RECORD_BEFORE,	  RECORD_REPLAYS,  RECORD_REPORT, RECORD_TRACE,	 RECORD_CONFIG,
	RECORD_STABILITY, RECORD_BISECT,   RECORD_PIN,	  "repro",	 NULL,
};
/* A script made a legacy record, so a "logs" or "files" there is the script's. */
static const char *const legacy_names[] = {
	RECORD_ARGS,   RECORD_LOG, RECORD_STATUS, RECORD_REPLAYS, RECORD_STABILITY,
	RECORD_BISECT, RECORD_PIN, "repro",	  NULL,
};

static bool is_selected(const struct run_summary *run, const struct prune_options *options)
{
	double age = (double)(clock_wall_ns() - run->started_ns) / 1e9 - run->duration;
	bool passed = run->status != RUN_FAILED && run->outcome.ending != ENDING_UNKNOWN;

	return (passed || !options->passed) &&
	       (options->older_than < 0 || age > options->older_than);
}

/* What a killed command was writing, such as bisect.json.1234-5f0c.tmp. */
static bool is_debris(const char *name)
{
	return strstr(name, ".json.") && str_ends(name, ".tmp");
}

static int check_removable(const char *dir, struct error *err)
{
	cleanup_free char *target = file_link_target(dir);
	cleanup_record struct record record = { 0 };
	cleanup_strv struct strv names = { 0 };
	int r = record_load(dir, &record, err);

	if (r < 0)
		return r;
	if (target)
		return error_say(err, ELOOP, "it is a link to a record elsewhere");
	if (record_is_live(&record))
		return error_say(err, EBUSY, "it is still being recorded");
	r = dir_list(dir, SIZE_MAX, &names, err);
	strv_foreach(name, &names)
		if (!str_in(name, record.legacy ? legacy_names : own_names) && !is_debris(name))
			return error_say(err, ENOTEMPTY,
					 "it holds %s, which is no part of a record", name);
	return r;
}

static int remove_record(const char *dir, struct error *err)
{
	cleanup_free char *parent = path_dirname(dir);
	cleanup_free char *stem = path_join(parent, DOOMED_PREFIX "record");
	cleanup_free char *doomed = file_temporary_sibling(stem);

	/* A record that cannot be emptied must stay where the user can see it. */
	if (access(dir, W_OK) < 0 || rename(dir, doomed) < 0)
		return error_set(err, errno, "cannot remove %s", dir);
	root_index_discard(parent);
	return tree_remove(doomed, err);
}

static void spare(struct pruning *pruning, const char *dir, const struct error *problem)
{
	vec_push(&pruning->spared, { xstrdup(dir), xstrdup(problem->message) });
}

static void finish_killed_prunes(const char *folder, struct pruning *pruning)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(folder, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder, name);
		struct error problem;
		struct stat status;

		if (str_starts(name, DOOMED_PREFIX) && str_ends(name, ".tmp")) {
			root_index_discard(folder);
			if (tree_remove(path, &problem) < 0) {
				spare(pruning, path, &problem);
				pruning->errors++;
			}
		} else if (name[0] != '.' && !record_exists(path) && lstat(path, &status) == 0 &&
			   S_ISDIR(status.st_mode)) {
			finish_killed_prunes(path, pruning);
		}
	}
}

void prune_regression(const struct regression *regression, const struct prune_options *options,
		      struct pruning *ret)
{
	*ret = (struct pruning){ 0 };
	if (!options->dry_run)
		finish_killed_prunes(regression->root, ret);
	vec_foreach(run, &regression->runs) {
		struct error problem;

		if (interrupt_pending())
			return;
		if (!is_selected(run, options))
			continue;
		int r = check_removable(run->dir, &problem);

		if (r == 0 && !options->dry_run) {
			r = remove_record(run->dir, &problem);
			ret->errors += r < 0;
		}
		if (r < 0) {
			spare(ret, run->dir, &problem);
			continue;
		}
		strv_push(&ret->removed, run->dir);
		ret->removed_failures += run->status == RUN_FAILED;
	}
}

void pruning_release(struct pruning *pruning)
{
	vec_foreach(record, &pruning->spared) {
		free(record->dir);
		free(record->reason);
	}
	vec_release(&pruning->spared);
	strv_release(&pruning->removed);
}
