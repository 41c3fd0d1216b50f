#include "replay/core/today.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "replay/sandbox/layout.h"

static void take_todays(struct entry *entry, const char *host, const struct stat *status)
{
	cleanup_fd int fd = digest_known(&entry->digest) ? file_open_regular(host, NULL) : -1;

	entry_set_status(entry, status);
	entry->role = entry->type == ENTRY_DIRECTORY ? ROLE_INPUT : ROLE_IDENTITY;
	entry->written = false;
	entry->digest = (struct digest){ 0 };
	str_replace(&entry->source, NULL);
	str_replace(&entry->reason, xstrdup("today's"));
	if (fd >= 0 && entry->type == ENTRY_FILE)
		digest_cached(fd, status, &entry->digest);
}

void today_replace_kept(struct record *record, const char *under)
{
	int64_t ended = record->ended_ns;

	record->identified_ns = clock_wall_ns();
	vec_foreach(entry, &record->manifest) {
		if (!path_under(entry->path, under) || entry->role == ROLE_OUTPUT)
			continue;
		cleanup_free char *host = layout_host(record, entry->path);
		struct stat status;
		bool exists = lstat(host, &status) == 0;
		bool is_leftover = exists && entry->written && str_equal(host, entry->path) &&
				   timespec_to_ns(status.st_ctim) <= ended;
		bool is_code =
			entry->type == ENTRY_FILE && (entry->library || (entry->mode & 0111));

		entry->listed = entry->listed && record_exists(host);
		if (exists && !is_leftover)
			take_todays(entry, host, &status);
		else if (!exists && !entry->written && is_code)
			entry->role = entry->needed ? ROLE_IDENTITY : ROLE_ABSENT;
	}
}
