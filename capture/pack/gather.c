#include "capture/pack/gather.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/collect.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/keep/places.h"
#include "capture/pack/pack.h"
#include "capture/secret/find.h"

/* Larger data, such as a disk image, is for the user to send. */
#define LARGEST_ADDED (1024 * MIB)

static int copy_members(const struct record *record, const char *dir, struct error *err)
{
	cleanup_strv struct strv members = { 0 };
	int r = pack_list_members(record->dir, &members, err);

	for (size_t i = 0; r == 0 && i < members.count; i++) {
		cleanup_free char *from = record_path(record, members.items[i]);
		cleanup_free char *to = path_join(dir, members.items[i]);

		if (path_under(members.items[i], RECORD_FILES))
			continue;
		r = dir_create_parent(to, err);
		if (r == 0)
			r = tree_copy(from, to, err);
	}
	return r;
}

static bool is_in_version_control(const char *path)
{
	cleanup_strv struct strv parts = { 0 };

	strv_split(&parts, path, "/");
	strv_foreach(part, &parts)
		if (name_is_version_control(part))
			return true;
	return false;
}

/* Returns why the file cannot be added, or NULL. */
static const char *add_present(struct store *store, struct entry *entry)
{
	struct digest recorded = entry->digest;
	struct stat status;

	if (str_equal(entry->reason, REASON_SECRET) || str_equal(entry->reason, REASON_PRIVATE) ||
	    str_equal(entry->reason, REASON_EXCLUDED))
		return entry->reason;
	if (lstat(entry->path, &status) < 0)
		return "it is gone";
	if (!digest_known(&recorded) && ((uint64_t)status.st_size != entry->size ||
					 timespec_to_ns(status.st_mtim) != entry->mtime_ns))
		return "it has changed since the run";
	if (entry->size > LARGEST_ADDED || (entry->system && !(status.st_mode & S_IROTH)))
		return entry->size > LARGEST_ADDED ? "it is over 1 GiB" : REASON_PRIVATE;
	if (digest_known(&recorded) && (digest_of_file(entry->path, &entry->digest, NULL) < 0 ||
					!digest_equal(&recorded, &entry->digest))) {
		entry->digest = recorded;
		return "it has changed since the run";
	}
	content_keep(store, NULL, NULL, entry);
	return entry->role == ROLE_INPUT ? NULL : entry->reason;
}

static void add_identified(struct record *record, struct store *store, struct strv *left_out)
{
	vec_foreach(entry, &record->manifest) {
		/* /etc belongs to the machine that replays, and may say too much about this one. */
		if (entry->type != ENTRY_FILE || entry->role != ROLE_IDENTITY || !entry->needed ||
		    is_in_version_control(entry->path) || path_under(entry->path, "/etc"))
			continue;
		const char *reason = add_present(store, entry);

		if (reason)
			strv_push_owned(left_out, xasprintf("%s: %s", entry->path, reason));
	}
}

int pack_gather(const struct record *record, const char *dir, const struct secrets *secrets,
		struct record *ret, struct strv *left_out, struct error *err)
{
	cleanup_store struct store store = store_open(dir, UINT64_MAX);
	cleanup_snapshot struct snapshot snapshot = { .record = record,
						      .secrets = secrets,
						      .store = &store };
	int r = copy_members(record, dir, err);

	record_copy(ret, record);
	str_replace(&ret->dir, xstrdup(dir));
	if (r < 0 || record->legacy)
		return r;
	if (!record->has_manifest) {
		snapshot_load(&snapshot);
		collect_files(&snapshot, COLLECT_CONTENTS, &ret->manifest);
	}
	vec_foreach(entry, &ret->manifest)
		if (entry_is_kept_file(entry) && is_in_version_control(entry->path))
			entry_leave_out(entry, "version control");
	r = store_adopt(record, ret, err);
	if (r < 0)
		return r;
	add_identified(ret, &store, left_out);
	ret->state = RECORD_SEALED;
	ret->has_system_files = true;
	r = record_write_manifest(ret, err);
	return r < 0 ? r : record_publish(ret, err);
}

static int refuse(const char *place, const char *what, struct error *err)
{
	return error_say(
		err, EPERM,
		"%s holds a secret (%s); record the run again without it, or give --allow-secrets if it may be shared",
		place, what);
}

static int check_file(const char *path, const char *place, const struct secrets *secrets,
		      struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct content content = { .fd = fd };

	if (fd == -ENOENT)
		return 0;
	const char *found = fd < 0 || fstat(fd, &content.status) < 0
				    ? REASON_UNREADABLE
				    : content_find_secret(&content, secrets, UINT64_MAX);

	if (str_equal(found, REASON_UNREADABLE))
		return error_say(err, EIO, "cannot read %s to search it for secrets", place);
	return found ? refuse(place, found, err) : 0;
}

static int check_command(const struct record *record, struct error *err)
{
	cleanup_secrets struct secrets found = { 0 };

	secrets_find_in_record(record, &(struct strv){ 0 }, &found);
	if (found.count == 0)
		return 0;
	const char *name = found.items[0].name;

	return refuse(str_starts(name, "REFAIL_SECRET_") ? RECORD_ARGS : RECORD_ENV, name, err);
}

int pack_check_secrets(const struct record *gathered, const struct secrets *secrets,
		       struct error *err)
{
	cleanup_strv struct strv members = { 0 };
	int r = check_command(gathered, err);

	if (r == 0)
		r = pack_list_members(gathered->dir, &members, err);
	strv_foreach(member, &members) {
		cleanup_free char *path = record_path(gathered, member);

		if (r == 0 && !path_under(member, RECORD_FILES))
			r = check_file(path, member, secrets, err);
	}
	vec_foreach(entry, &gathered->manifest) {
		if (r < 0 || !entry_is_kept_file(entry) || entry->system)
			continue;
		cleanup_free char *path = record_kept_path(gathered, entry);

		r = str_equal(entry->reason, REASON_SECRET)
			    ? refuse(entry->path, "seen when it was recorded", err)
			    : check_file(path, entry->path, secrets, err);
	}
	return r;
}
