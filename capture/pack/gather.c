#include "capture/pack/gather.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/collect.h"
#include "capture/keep/content.h"
#include "capture/keep/digest_cache.h"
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

static bool still_has_digest(const struct entry *entry)
{
	cleanup_fd int fd = file_open_regular(entry->path, NULL);
	struct digest now;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && digest_cached(fd, &status, &now) == 0 &&
	       digest_equal(&now, &entry->digest);
}

/* Returns why the file cannot be added, or NULL. */
static const char *add_present(struct store *store, struct entry *entry)
{
	struct stat status;

	if (str_equal(entry->reason, REASON_SECRET) || str_equal(entry->reason, REASON_PRIVATE) ||
	    str_equal(entry->reason, REASON_EXCLUDED))
		return entry->reason;
	if (lstat(entry->path, &status) < 0)
		return "it is gone";
	if (!digest_known(&entry->digest) && ((uint64_t)status.st_size != entry->size ||
					      timespec_to_ns(status.st_mtim) != entry->mtime_ns))
		return "it has changed since the run";
	if (entry->size > LARGEST_ADDED || (entry->system && !(status.st_mode & S_IROTH)))
		return entry->size > LARGEST_ADDED ? "it is over 1 GiB" : REASON_PRIVATE;
	if (digest_known(&entry->digest) && !still_has_digest(entry))
		return "it has changed since the run";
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

/* Where the pack is put together on another file system, each content is copied there once. */
static int take_kept_file(const struct record *record, const struct entry *entry,
			  struct store *store, struct error *err)
{
	cleanup_free char *source = record_kept_path(record, entry);
	cleanup_free char *target = path_join(store->folder, entry->digest.hex);
	struct stat status;

	if (link(source, target) == 0 || errno == EEXIST)
		return 0;
	cleanup_fd int fd = file_open_regular(source, NULL);

	/* A replay reports a kept file that is lost, and so does that of the pack. */
	if (fd < 0 || fstat(fd, &status) < 0)
		return 0;
	int r = store_add_file(store, fd, &status, &entry->digest);

	return r < 0 ? error_set(err, -r, "cannot copy %s", source) : 0;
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
	r = dir_create(store.folder, err);
	vec_foreach(entry, &ret->manifest) {
		if (entry_is_kept_file(entry) && is_in_version_control(entry->path))
			entry_leave_out(entry, REASON_VERSION_CONTROL);
		if (r == 0 && entry_is_kept_file(entry))
			r = take_kept_file(record, entry, &store, err);
	}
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
		"%s holds a secret (%s); take it out with 'refail scrub', or give --allow-secrets if it may be shared",
		place, what);
}

static int judge(const char *place, const char *found, struct error *err)
{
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
		       struct map *searched, struct error *err)
{
	cleanup_strv struct strv members = { 0 };
	int r = check_command(gathered, err);

	if (r == 0)
		r = pack_list_members(gathered->dir, &members, err);
	strv_foreach(member, &members) {
		cleanup_free char *path = record_path(gathered, member);

		if (r == 0 && !path_under(member, RECORD_FILES))
			r = judge(member, content_of_file_find_secret(path, secrets), err);
	}
	vec_foreach(entry, &gathered->manifest) {
		if (r < 0 || !entry_is_kept_file(entry) || entry->system)
			continue;
		r = judge(entry->path,
			  content_of_entry_find_secret(gathered, entry, secrets, searched), err);
	}
	return r;
}
