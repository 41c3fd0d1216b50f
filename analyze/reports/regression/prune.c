#include "analyze/reports/regression/prune.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"

/* What recording and the commands that follow it put in a record's folder. */
static const char *const own_names[] = {
	RECORD_ARGS,	  RECORD_ENV,	   RECORD_LOG,	  RECORD_STATUS, RECORD_JSON,
	RECORD_STDIN,	  RECORD_MANIFEST, RECORD_FILES,  RECORD_SHARE,	 RECORD_LOGS,
	RECORD_BEFORE,	  RECORD_REPLAYS,  RECORD_REPORT, RECORD_TRACE,	 RECORD_CONFIG,
	RECORD_STABILITY, RECORD_BISECT,   "repro",	  NULL,
};
/* A script made a legacy record, so a "logs" or "files" there is the script's. */
static const char *const legacy_names[] = {
	RECORD_ARGS,	  RECORD_LOG,	 RECORD_STATUS, RECORD_REPLAYS,
	RECORD_STABILITY, RECORD_BISECT, "repro",	NULL,
};

static bool is_selected(const struct run_summary *run, const struct prune_options *options)
{
	double age = (double)(clock_wall_ns() - run->started_ns) / 1e9 - run->duration;
	bool passed = run->status != RUN_FAILED && run->outcome.ending != ENDING_UNKNOWN;

	return (passed || !options->passed) &&
	       (options->older_than < 0 || age > options->older_than);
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
		if (!str_in(name, record.legacy ? legacy_names : own_names))
			return error_say(err, ENOTEMPTY,
					 "it holds %s, which is no part of a record", name);
	return r;
}

void prune_regression(const struct regression *regression, const struct prune_options *options,
		      struct pruning *ret)
{
	*ret = (struct pruning){ 0 };
	vec_foreach(run, &regression->runs) {
		struct error problem;

		if (interrupt_pending())
			return;
		if (!is_selected(run, options))
			continue;
		int r = check_removable(run->dir, &problem);

		if (r == 0 && !options->dry_run) {
			r = tree_remove(run->dir, &problem);
			ret->errors += r < 0;
		}
		if (r < 0) {
			vec_push(&ret->spared, { xstrdup(run->dir), xstrdup(problem.message) });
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
