#include "replay/core/keep_late.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "replay/sandbox/layout.h"

static bool is_what_ran(const struct record *record, const struct entry *entry)
{
	cleanup_free char *host = layout_host(record, entry->path);
	struct stat status;

	return entry->type == ENTRY_FILE && entry->role == ROLE_IDENTITY && !entry->system &&
	       str_equal(host, entry->path) && lstat(host, &status) == 0 &&
	       (uint64_t)status.st_size == entry->size &&
	       timespec_to_ns(status.st_mtim) == entry->mtime_ns;
}

void keep_late(struct record *record, const struct secrets *secrets)
{
	cleanup_store struct store store = store_open(record->dir, record->settings.quota);
	uint64_t room = record->settings.budget;

	if (record->settings.keep == KEEP_NEVER)
		return;
	for (int needed = true; needed >= false; needed--) {
		vec_foreach(entry, &record->manifest) {
			if (entry->needed != needed || !str_equal(entry->reason, "not kept") ||
			    entry->size > room || !is_what_ran(record, entry))
				continue;
			str_replace(&entry->reason, NULL);
			content_keep(&store, secrets, NULL, entry);
			room -= entry_is_kept_file(entry) ? entry->size : 0;
		}
	}
}
