#include "replay/experiments/verify/complete.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/files.h"
#include "capture/conditions/conditions.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/keep/file_systems.h"
#include "capture/keep/origin.h"
#include "capture/keep/places.h"
#include "capture/secret/find.h"
#include "replay/core/file_drift.h"

/* Of a file that was only looked at, a later replay may still want the date, as make does. */
#define LARGEST_UNREAD MIB
#define MOST_LISTED_NAMES 4096

/*
 * What the operating system keeps in /etc describes the machine, and belongs to the one that
 * replays. Any other file there is taken for a tool's configuration.
 */
static const char *const machine_files[] = {
	"alternatives",
	"ca-certificates*",
	"crypto-policies",
	"fonts",
	"gai.conf",
	"gnutls",
	"group",
	"host*",
	"ld.so.*",
	"locale*",
	"localtime",
	"login.defs",
	"machine-id",
	"mtab",
	"networks",
	"nsswitch.conf",
	"pam.d",
	"passwd",
	"pki",
	"protocols",
	"python*",
	"perl",
	"resolv.conf",
	"security",
	"selinux",
	"services",
	"*shadow",
	"ssl",
	"terminfo",
	"timezone",
	"*-release",
	"*_version",
};

struct completion {
	struct record *record;
	const struct usage *usage;
	struct store store;
	struct secrets secrets;
	char *refusal; /* why no further file may be kept, or NULL */
	struct timeline timeline;
	bool is_on_same_host;
};

static bool is_site_configuration(const char *path)
{
	const char *name = path_under(path, "/etc");

	array_foreach(glob, machine_files)
		if (!name || fnmatch(*glob, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return false;
	return true;
}

/* Whether it is the record's business, and not the machine's or a cache's. */
static bool belongs_to_run(const struct record *record, const struct entry *use)
{
	if (path_is_system_for(record, use->path))
		return use->type == ENTRY_FILE && use->needed && is_site_configuration(use->path);
	return !path_is_bookkeeping(record, use->path);
}

/*
 * Whether today's file is the one that the run had. Nobody can set a file's change time, so one
 * from before the run proves that, but only on a disk that the run saw too.
 */
static bool is_as_in_run(const struct completion *completion, const char *path, struct stat *status)
{
	const struct entry *entry = manifest_find(&completion->record->manifest, path);
	enum origin origin = timeline_origin(&completion->timeline, path, status);
	struct digest digest;

	if (origin == ORIGIN_MISSING || usage_doubts(completion->usage, path))
		return false;
	if (!entry)
		return origin == ORIGIN_BEFORE &&
		       (completion->is_on_same_host || file_system_is_shared(path));
	if (digest_known(&entry->digest))
		return digest_of_file(path, &digest, NULL) == 0 &&
		       digest_equal(&digest, &entry->digest);
	if (origin != ORIGIN_BEFORE || entry->type != ENTRY_FILE)
		return origin == ORIGIN_BEFORE;
	return (uint64_t)status->st_size == entry->size &&
	       timespec_to_ns(status->st_mtim) == entry->mtime_ns;
}

/* Describes a path of which the manifest said nothing. */
static struct entry *add_entry(struct completion *completion, const char *path,
			       const struct stat *status)
{
	struct entry *entry = manifest_add(&completion->record->manifest, path, NULL);

	entry_set_status(entry, status);
	entry->role = ROLE_IDENTITY;
	return entry;
}

/* The entry for a path that is as the run had it, and that is not restored yet; or NULL. */
static struct entry *unkept_entry(struct completion *completion, const char *path)
{
	struct entry *entry = manifest_find(&completion->record->manifest, path);
	struct stat status;

	if ((entry && entry->role != ROLE_IDENTITY) || !is_as_in_run(completion, path, &status))
		return NULL;
	return entry ?: add_entry(completion, path, &status);
}

static void keep_file(struct completion *completion, struct entry *entry, bool was_read)
{
	const struct record *record = completion->record;
	struct entry as_own = *entry;

	/* The rules are those for a file that a process was seen to use. */
	as_own.system = false;
	const char *reason =
		exclusion_reason(record, &as_own, PRIORITY_USED, completion->store.umask)
			?: completion->refusal;
	/* Equal contents may have a later date, and the run saw the earlier one. */
	int64_t mtime_ns = entry->mtime_ns;

	entry->system = path_is_system_for(record, entry->path);
	if (!reason && !was_read && entry->size > LARGEST_UNREAD)
		reason = REASON_NOT_READ;
	if (reason)
		entry_leave_out(entry, reason);
	else
		content_keep(&completion->store, &completion->secrets, NULL, entry);
	entry->mtime_ns = mtime_ns;
	entry->name_only = !was_read && entry->role != ROLE_INPUT;
}

static void restore_later(struct entry *entry)
{
	if (entry->type == ENTRY_LINK)
		str_replace(&entry->target, file_link_target(entry->path));
	if (entry->type == ENTRY_DIRECTORY || entry->target)
		entry->role = ROLE_INPUT;
}

/* Every user writes in a folder such as /tmp, and every machine has it. */
static bool is_common_folder(const char *path)
{
	struct stat status;

	return !strchr(path + 1, '/') || (lstat(path, &status) == 0 && (status.st_mode & S_ISVTX));
}

static void add_folder(struct completion *completion, const char *path)
{
	struct entry *entry = is_common_folder(path) ? NULL : unkept_entry(completion, path);

	if (entry)
		restore_later(entry);
}

static void add_name(struct completion *completion, const char *path)
{
	struct entry *entry = unkept_entry(completion, path);

	if (entry && entry->type == ENTRY_FILE) {
		entry_leave_out(entry, REASON_NOT_READ);
		entry->name_only = true;
	} else if (entry) {
		restore_later(entry);
	}
}

/* A run that finds its inputs by listing a folder must find the same names there again. */
static void add_listing(struct completion *completion, const char *path)
{
	struct manifest *manifest = &completion->record->manifest;
	const struct entry *folder = manifest_find(manifest, path);
	cleanup_strv struct strv names = { 0 };
	struct stat status;
	bool is_whole = true;

	if (!folder || folder->role != ROLE_INPUT || folder->listed || lstat(path, &status) < 0 ||
	    !stamp_predates_run(status.st_ctim, completion->record) ||
	    dir_list(path, MOST_LISTED_NAMES, &names, NULL) < 0)
		return;
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		if (!manifest_find(manifest, child))
			add_name(completion, child);
		is_whole = is_whole && manifest_find(manifest, child);
	}
	manifest_find(manifest, path)->listed = is_whole;
}

/* A file that the run did not find must stay hidden on a machine that has one. */
static void add_missed(struct completion *completion, const char *path)
{
	struct record *record = completion->record;
	cleanup_free char *folder = path_dirname(path);
	struct stat status;

	if (completion->usage->came_back && completion->is_on_same_host &&
	    !manifest_shows_absent(&record->manifest, path) && !file_exists(path) &&
	    lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
	    stamp_predates_run(status.st_ctim, record))
		manifest_add(&record->manifest, path, NULL)->role = ROLE_ABSENT;
}

static void add_existing(struct completion *completion, const struct entry *use)
{
	struct manifest *manifest = &completion->record->manifest;

	if (use->type == ENTRY_DIRECTORY) {
		if (use->listed || access(use->path, W_OK) == 0)
			add_folder(completion, use->path);
		return;
	}
	struct entry *entry = unkept_entry(completion, use->path);
	bool is_new;

	if (entry && entry->type == ENTRY_FILE) {
		keep_file(completion, entry, use->needed);
	} else if (entry) {
		restore_later(entry);
	} else if (use->needed && strv_contains(&completion->usage->drifted, use->path)) {
		/* On another machine, its times would no longer show that it is not the run's. */
		entry = manifest_add(manifest, use->path, &is_new);
		if (is_new) {
			entry->role = ROLE_UNKNOWN;
			entry->mode = use->mode;
			entry->size = use->size;
			entry->reason = xstrdup("changed since the run began");
		}
	}
	entry = manifest_find(manifest, use->path);
	if (entry && entry_existed(entry))
		entry->needed |= use->needed || entry->fifo;
}

static void add_use(struct completion *completion, const struct entry *use)
{
	cleanup_free char *folder = path_dirname(use->path);
	bool is_known = manifest_find(&completion->record->manifest, use->path);

	if (use->written)
		add_folder(completion, folder);
	if (entry_existed(use))
		add_existing(completion, use);
	else if (!is_known && !use->written)
		add_missed(completion, use->path);
}

static bool is_recording_host(const struct record *record)
{
	struct utsname host;

	return uname(&host) == 0 &&
	       str_equal(host.nodename, conditions_get(record->conditions, "host.name"));
}

/* Without the values of the secrets, no file can be cleared of holding one. */
static void recover_secrets(struct completion *completion)
{
	cleanup_strv struct strv missing = { 0 };

	secrets_recover(completion->record, &completion->secrets, &missing);
	if (missing.count > 0)
		completion->refusal = xasprintf("verified without the secret %s", missing.items[0]);
}

void complete_record(struct record *record, const struct usage *usage)
{
	struct completion completion = {
		.record = record,
		.usage = usage,
		.store = store_open(record->dir, record->settings.quota),
		.timeline = timeline_of(&(struct snapshot){ .record = record }),
		.is_on_same_host = is_recording_host(record),
	};

	recover_secrets(&completion);
	vec_foreach(use, &usage->paths)
		if (belongs_to_run(record, use))
			add_use(&completion, use);
	vec_foreach(use, &usage->paths)
		if (use->listed && belongs_to_run(record, use))
			add_listing(&completion, use->path);
	store_close(&completion.store);
	secrets_release(&completion.secrets);
	timeline_release(&completion.timeline);
	free(completion.refusal);
}

void list_lacking_files(const struct record *record, const struct usage *usage,
			struct strv *lacking)
{
	strv_extend(lacking, &usage->drift_notes);
	vec_foreach(use, &usage->paths) {
		const struct entry *entry = manifest_find(&record->manifest, use->path);

		if (!use->needed || !belongs_to_run(record, use) ||
		    usage_doubts(usage, use->path) || (entry && entry->role == ROLE_INPUT))
			continue;
		strv_push_owned(lacking, xasprintf("%s (%s)", use->path,
						   entry && entry->reason
							   ? entry->reason
							   : "not known to be as the run had it"));
	}
}
