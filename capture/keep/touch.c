/* What a traced run does to files. Declared in snapshot.h. */
#include "base/file.h"
#include "base/path.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/keep/places.h"
#include "capture/keep/snapshot.h"

static void describe_first_touch(const struct record *record, struct entry *entry)
{
	struct stat status;

	entry->system = path_is_system_for(record, entry->path);
	entry->role = lstat(entry->path, &status) < 0 ? ROLE_ABSENT : ROLE_IDENTITY;
	if (entry->role == ROLE_IDENTITY)
		entry_set_status(entry, &status);
	if (entry->role == ROLE_IDENTITY && entry->type == ENTRY_LINK &&
	    (entry->target = file_link_target(entry->path)))
		entry->role = ROLE_INPUT;
}

static void keep_before_change(struct snapshot *snapshot, struct entry *entry)
{
	if (!snapshot->store || entry->system)
		entry_leave_out(entry, "not kept");
	else if (path_is_excluded(snapshot->record, entry->path))
		entry_leave_out(entry, REASON_EXCLUDED);
	else if (snapshot->touched_bytes + entry->size > snapshot->record->settings.budget)
		entry_leave_out(entry, "over the budget");
	else
		content_keep(snapshot->store, snapshot->secrets, NULL, entry);

	if (entry->role == ROLE_INPUT)
		snapshot->touched_bytes += entry->size;
	else /* Contents that nobody read are no loss. */
		entry->role = entry->needed ? ROLE_UNKNOWN : ROLE_OUTPUT;
	if (entry->role != ROLE_INPUT)
		entry->digest = (struct digest){ 0 };
}

void snapshot_touch(struct snapshot *snapshot, const char *real, enum access access)
{
	if (snapshot->touched.count >= MOST_TOUCHED)
		return;
	bool writes = access == ACCESS_CHANGE || access == ACCESS_REPLACE;
	bool is_new;

	if (path_is_virtual(real) || path_under(real, snapshot->record->dir) ||
	    path_is_in_new_folder(real, &snapshot->touched))
		return;
	struct entry *entry = manifest_add(&snapshot->touched, real, &is_new);

	if (is_new)
		describe_first_touch(snapshot->record, entry);
	if (entry->written)
		return;
	if (entry->role == ROLE_IDENTITY && entry->type == ENTRY_FILE) {
		entry->needed |= access != ACCESS_LOOK && access != ACCESS_REPLACE;
		if (writes)
			keep_before_change(snapshot, entry);
	}
	if (entry->role == ROLE_IDENTITY && entry->type == ENTRY_DIRECTORY)
		entry->listed |= access == ACCESS_READ;
	/* Looking for a file and then deleting it must not pass for making an output. */
	if (entry->role == ROLE_ABSENT && !writes && !entry->reason)
		entry->reason = xstrdup(REASON_MISSED);
	entry->written = writes;
}
