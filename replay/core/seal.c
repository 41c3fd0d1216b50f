#include "replay/core/seal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "capture/secret/mask.h"
#include "replay/core/apply.h"
#include "replay/core/used.h"
#include "replay/sandbox/layout.h"

/* Today's files, and those of a recorded pass, are unkept for no reason of their own. */
static bool may_be_kept(const struct entry *entry)
{
	return entry->type == ENTRY_FILE && entry->role == ROLE_IDENTITY && !entry->system &&
	       (str_equal(entry->reason, REASON_TODAYS) || str_equal(entry->reason, "not kept"));
}

static void keep_if_unchanged(struct store *store, const struct plan *plan, struct entry *entry)
{
	cleanup_free char *host = layout_host(&plan->record, entry->path);
	cleanup_fd int fd = file_open_regular(host, NULL);
	struct content content = { .fd = fd };

	if (fd < 0 || fstat(fd, &content.status) < 0 ||
	    (uint64_t)content.status.st_size != entry->size ||
	    timespec_to_ns(content.status.st_mtim) != entry->mtime_ns)
		return;
	str_replace(&entry->reason, NULL);
	/* As in a recording, a file that only its owner may read is kept only if the command names
	 * it. */
	if (!(content.status.st_mode & (S_IRGRP | S_IROTH)) && !(entry->mode & S_IXUSR) &&
	    !entry->needed)
		entry_leave_out(entry, REASON_PRIVATE);
	else
		content_keep(store, &plan->secrets, &content, entry);
}

/* Only what the replay used is worth its room: nothing else can bear on this failure. */
static void keep_used_files(const struct plan *plan, struct replay *replay)
{
	struct record *record = &replay->record;
	cleanup_store struct store store = store_open(record->dir, record->settings.quota);
	uint64_t room = record->settings.budget;

	vec_foreach(use, &replay->used) {
		struct entry *entry = manifest_find(&record->manifest, use->path);
		bool is_code = entry && (entry->library || (entry->mode & S_IXUSR));

		if (!entry || !may_be_kept(entry) ||
		    (entry->size > room && !(is_code && use->needed)))
			continue;
		keep_if_unchanged(&store, plan, entry);
		room -= entry_is_kept_file(entry) && !is_code ? entry->size : 0;
	}
}

static int take_over_files(struct plan *plan, bool disposable, struct record *record,
			   struct error *err)
{
	record->manifest = plan->record.manifest;
	plan->borrows_manifest = true;
	if (!disposable)
		return record->manifest.count > 0 ? store_adopt(&plan->record, record, err) : 0;
	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry))
			str_replace(&entry->source, record_kept_path(&plan->record, entry));
	return 0;
}

int replay_seal(struct plan *plan, const char *out, bool disposable, struct replay *replay,
		struct error *err)
{
	struct record *record = &replay->record;
	int r = record_load(out, record, err);

	if (r < 0)
		return r;
	if (record->tokens_masked)
		mask_tokens_in_logs(record);
	strv_foreach(warning, &record->warnings)
		strv_push_owned(&replay->notes, xasprintf("Warning: %s.", warning));
	used_load(plan, replay);
	used_identify(plan, &replay->used);
	r = take_over_files(plan, disposable, record, err);
	if (r == 0)
		r = analysis_of_record(record, &(struct analysis_options){ .symbolize = true },
				       &replay->analysis, err);
	if (r < 0)
		return r;
	record->state = RECORD_SEALED;
	analysis_summarize(&replay->analysis, &record->result);
	if (!disposable)
		record_note_sizes(record);
	return 0;
}

int replay_store(const struct plan *plan, struct replay *replay, struct error *err)
{
	struct record *record = &replay->record;

	if (replay->analysis.failed && record->settings.keep != KEEP_NEVER)
		keep_used_files(plan, replay);
	int r = record->manifest.count > 0 ? record_write_manifest(record, err) : 0;

	return r < 0 ? r : record_publish(record, err);
}
