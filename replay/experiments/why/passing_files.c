#include "replay/experiments/why/passing_files.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/files.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"

/* Of the files that only the passing side has. Every trial may have to copy them all. */
#define MOST_NEW_FILES 2000
#define MOST_NEW_BYTES (64 * MIB)

struct collector {
	struct experiment *experiment;
	const struct counterpart *counterpart;
	const struct manifest *failing;
	struct manifest *out;
	size_t new_files;
	uint64_t new_bytes;
};

static char *rebase(const char *path, const char *from, const char *to)
{
	return path_rebase(path, from, to) ?: xstrdup(path);
}

static char *their_path(const struct collector *collector, const char *our_path)
{
	return rebase(our_path, collector->counterpart->ours, collector->counterpart->theirs);
}

static void describe_todays(const char *path, struct entry *entry)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || digest_cached(fd, &status, &entry->digest) < 0) {
		entry->type = ENTRY_OTHER;
		entry->role = file_exists(path) ? ROLE_UNKNOWN : ROLE_ABSENT;
		return;
	}
	entry_set_status(entry, &status);
	entry->source = path_resolve(path);
}

static void add_contents(struct collector *collector, const char *our_path)
{
	const struct record *passing = &collector->counterpart->loaded.record;
	cleanup_free char *path = their_path(collector, our_path);
	const struct entry *kept = manifest_find(&passing->manifest, path);
	bool is_new;
	struct entry *entry = manifest_add(collector->out, our_path, &is_new);

	if (!is_new)
		return;
	if (kept && entry_is_kept_file(kept)) {
		entry->size = kept->size;
		entry->mode = kept->mode;
		entry->digest = kept->digest;
		entry->source = record_kept_path(passing, kept);
	} else if (manifest_shows_absent(&passing->manifest, path)) {
		entry->role = ROLE_ABSENT;
	} else {
		describe_todays(path, entry);
	}
}

static void add_link(struct collector *collector, const char *our_path)
{
	cleanup_free char *path = their_path(collector, our_path);
	const struct entry *kept =
		manifest_find(&collector->counterpart->loaded.record.manifest, path);
	cleanup_free char *target = kept ? xstrdup_or_null(kept->target) : file_link_target(path);

	if (!target)
		return;
	cleanup_free char *folder = path_dirname(our_path);
	cleanup_free char *joined = path_join(folder, target);
	cleanup_free char *destination = path_normalize(joined);

	manifest_put(
		collector->out,
		&(struct entry){ .path = (char *)our_path, .type = ENTRY_LINK, .target = target });
	add_contents(collector, destination);
}

static bool has_room(struct collector *collector, uint64_t size)
{
	if (collector->new_files < MOST_NEW_FILES && collector->new_bytes + size <= MOST_NEW_BYTES)
		return true;
	experiment_note(collector->experiment,
			"of the files that the failing run lacked, only %d or %zu MiB were tried",
			MOST_NEW_FILES, MOST_NEW_BYTES / MIB);
	return false;
}

static void add_new(struct collector *collector, const char *path, uint64_t size)
{
	if (!has_room(collector, size))
		return;
	collector->new_files++;
	collector->new_bytes += size;
	add_contents(collector, path);
}

/* Children that the failing run's manifest has are left to their own turn. */
static void find_new_today(struct collector *collector, const char *our_path)
{
	cleanup_free char *path = their_path(collector, our_path);
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (lstat(path, &status) < 0)
		return;
	if (S_ISDIR(status.st_mode) && !record_exists(path) &&
	    !name_is_version_control(path_basename(path)))
		dir_list(path, SIZE_MAX, &names, NULL);
	else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		add_new(collector, our_path, (uint64_t)status.st_size);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(our_path, name);

		if (!manifest_find(collector->failing, child) && has_room(collector, 0))
			find_new_today(collector, child);
	}
}

static void find_new(struct collector *collector)
{
	const struct counterpart *counterpart = collector->counterpart;

	if (!counterpart->loaded.record.has_manifest) {
		vec_foreach(entry, collector->failing)
			if (!entry->system && (entry->listed || !entry_existed(entry)))
				find_new_today(collector, entry->path);
		return;
	}
	vec_foreach(entry, &counterpart->loaded.record.manifest) {
		cleanup_free char *path =
			rebase(entry->path, counterpart->theirs, counterpart->ours);

		if (entry_is_kept_file(entry) && manifest_shows_absent(collector->failing, path))
			add_new(collector, path, entry->size);
	}
}

void passing_files_describe(struct experiment *experiment, const struct counterpart *counterpart,
			    struct manifest *out)
{
	const struct record *failing = &experiment->loaded->record;
	const struct record *passing = &counterpart->loaded.record;
	struct collector collector = { experiment, counterpart, &failing->manifest, .out = out };

	if (!failing->has_manifest) {
		experiment_note(experiment, "the record kept no files, so none were compared");
		return;
	}
	if (!passing->has_manifest && !file_is_directory(counterpart->theirs)) {
		experiment_note(experiment,
				"no files were compared, since %s is not here; name your checkout "
				"with --checkout",
				counterpart->theirs);
		return;
	}
	if (passing->dir && !passing->has_manifest)
		experiment_note(experiment,
				"the passing record kept no files, so today's stood in; "
				"'record --keep always' keeps them");
	vec_foreach(entry, &failing->manifest) {
		if (entry_is_kept_file(entry))
			add_contents(&collector, entry->path);
		else if (entry->type == ENTRY_LINK && entry->role == ROLE_INPUT && !entry->system)
			add_link(&collector, entry->path);
	}
	find_new(&collector);
}
