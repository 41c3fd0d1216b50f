#include "runner/recording/seal.h"

#include <stdio.h>

#include "analyze/compare/run/analysis.h"
#include "analyze/logs/rules/rules.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/console/input.h"
#include "capture/console/logs.h"
#include "capture/keep/collect.h"
#include "capture/keep/file_systems.h"
#include "capture/record/workspace.h"
#include "capture/secret/find.h"
#include "capture/secret/mask.h"
#include "capture/session/surroundings.h"

/* An unreadable log or a bad refail.json leaves the run to be judged by its ending alone. */
static bool judge(struct record *record, struct follower *follower)
{
	struct analysis_options options = { .follower = follower };
	cleanup_analysis struct analysis analysis = { 0 };
	struct error cause;

	if (analysis_of_record(record, &options, &analysis, &cause) < 0) {
		record_warn(record, "%s", cause.message);
		return outcome_is_failure(&record->outcome);
	}
	analysis_summarize(&analysis, &record->result);
	return analysis.failed;
}

/* Returns whether it failed. The result quotes the logs, so it is made anew if they change. */
static bool classify(struct record *record, struct follower *follower)
{
	bool failed = judge(record, follower);

	if (failed && mask_tokens_in_logs(record))
		judge(record, NULL);
	return failed;
}

static void keep_config(const struct record *record)
{
	cleanup_free char *config = config_find(record);
	cleanup_free char *copy = record_path(record, RECORD_CONFIG);
	cleanup_free char *temporary = file_temporary_sibling(copy);

	/* Half a copy would stand in for the rules from then on. */
	if (config && !file_exists(copy) && file_copy(config, temporary, 0666, NULL) == 0 &&
	    rename(temporary, copy) < 0)
		unlink(temporary);
}

static int keep_files(struct record *record, const struct snapshot *snapshot, bool is_wanted,
		      struct error *err)
{
	/* Keeping can take a while, and whoever kills us meanwhile must still find the outcome. */
	int r = record_publish(record, err);

	if (r < 0)
		return r;
	record->traced = snapshot->touched.count > 0;
	keep_config(record);
	config_add_keeping(record);
	collect_files(snapshot, is_wanted ? COLLECT_CONTENTS : COLLECT_IDENTITIES,
		      &record->manifest);
	file_systems_note(&record->manifest);
	return record_write_manifest(record, err);
}

void seal_drop_snapshot(const struct record *record)
{
	cleanup_free char *before = record_path(record, RECORD_BEFORE);

	if (!record->legacy)
		unlink(before);
}

static bool wants_files(const struct record *record, bool failed)
{
	enum keep_policy policy = record->settings.keep;

	return policy == KEEP_ALWAYS || (policy == KEEP_FAILED && failed);
}

static int seal(struct record *record, const struct snapshot *snapshot, bool is_wanted,
		struct error *err)
{
	int r = is_wanted || snapshot->touched.count > 0
			? keep_files(record, snapshot, is_wanted, err)
			: 0;

	if (r < 0)
		record_warn(record, "its files could not be kept: %s", strerror(-r));
	record->state = RECORD_SEALED;
	record_note_sizes(record);
	int published = record_publish(record, r < 0 ? NULL : err);

	if (published == 0 && snapshot->held.count > 0)
		seal_drop_snapshot(record);
	return r < 0 ? r : published;
}

int seal_own(struct record *record, const struct snapshot *snapshot, struct follower *follower,
	     struct error *err)
{
	bool is_wanted = wants_files(record, classify(record, follower));

	if (is_wanted) {
		surroundings_note(record);
		input_keep_large_file(record, snapshot->secrets);
		workspace_note_changes(record);
	}
	return seal(record, snapshot, is_wanted, err);
}

int seal_abandoned(struct record *record, struct error *err)
{
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup_store struct store store = store_open(record->dir, record->settings.quota);
	cleanup_snapshot struct snapshot snapshot = { .record = record,
						      .secrets = &secrets,
						      .store = &store };
	cleanup(log_files_release) struct log_files logs = { 0 };

	cleanup_strv struct strv missing = { 0 };

	secrets_recover(record, &secrets, &missing);
	snapshot_load(&snapshot);
	/* Without the secrets' values, no file can be cleared of holding one. */
	if (missing.count > 0) {
		record_warn(record, "no files were kept: it was sealed without the secret %s",
			    missing.items[0]);
		record->settings.keep = KEEP_NEVER;
	} else if (record->state == RECORD_RUNNING) {
		log_files_open(&logs, &record->settings.logs, record->cwd);
		vec_foreach(log, &logs)
			log->existed = false;
		log_files_collect(&logs, record, &secrets);
	}
	record->state = RECORD_ENDED;
	return seal(record, &snapshot, wants_files(record, classify(record, NULL)), err);
}
