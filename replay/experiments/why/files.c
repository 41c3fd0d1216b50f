#include "replay/experiments/why/files.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"

/* Of the files that only the passing side has. Every trial may have to copy them all. */
#define MOST_NEW_FILES 2000
#define MOST_NEW_BYTES (64 * MIB)

struct collector {
	struct experiment *experiment;
	const struct counterpart *counterpart;
	const struct manifest *failing;
	struct factors *out;
	size_t new_files;
	uint64_t new_bytes;
};

/* A regular file as one side has it. */
struct version {
	bool exists;
	uint64_t size;
	mode_t mode;
	struct digest digest;
	char *source; /* NULL if its contents are not to be had */
};

static void version_release(struct version *version)
{
	free(version->source);
}

static char *describe_contents(uint64_t bytes, const struct digest *digest)
{
	cleanup_free char *size = format_size(bytes);

	return xasprintf("%s, sha256 %.12s", size, digest->hex);
}

static struct version version_on_disk(const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct version version = { .exists = file_exists(path) };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || digest_cached(fd, &status, &version.digest) < 0)
		return version;
	version.size = (uint64_t)status.st_size;
	version.mode = status.st_mode & 0777;
	version.source = path_resolve(path);
	return version;
}

char *files_describe(const char *path)
{
	cleanup(version_release) struct version version = version_on_disk(path);

	return version.size > 0 ? describe_contents(version.size, &version.digest) : NULL;
}

static char *rebase(const char *path, const char *from, const char *to)
{
	return path_rebase(path, from, to) ?: xstrdup(path);
}

/* Whether the manifest shows that there was nothing at `path` when its run began. */
static bool known_absent(const struct manifest *manifest, const char *path)
{
	const struct entry *entry = manifest_find(manifest, path);
	cleanup_free char *folder = path_dirname(path);

	if (entry)
		return !entry_existed(entry);
	entry = manifest_find(manifest, folder);
	return (entry && entry->listed) ||
	       (!str_equal(folder, path) && known_absent(manifest, folder));
}

/* Where a passing record is silent about a file, today's stands in. */
static struct version passing_version(const struct collector *collector, const char *our_path)
{
	const struct counterpart *counterpart = collector->counterpart;
	const struct record *passing = &counterpart->loaded.record;
	cleanup_free char *path = rebase(our_path, counterpart->ours, counterpart->theirs);
	const struct entry *entry = manifest_find(&passing->manifest, path);

	if (entry && entry_is_kept_file(entry))
		return (struct version){ true, entry->size, entry->mode & 0777, entry->digest,
					 record_kept_path(passing, entry) };
	return known_absent(&passing->manifest, path) ? (struct version){ 0 }
						      : version_on_disk(path);
}

static void add_file(struct collector *collector, const char *path, const char *failing,
		     const char *passing, const struct version *version)
{
	factors_add(collector->out, collector->experiment,
		    &(struct factor){ FACTOR_FILE, "file", path, failing, passing, version->source,
				      .mode = version->mode });
}

static void compare_kept(struct collector *collector, const struct entry *entry)
{
	cleanup(version_release) struct version other = passing_version(collector, entry->path);
	cleanup_free char *failing = describe_contents(entry->size, &entry->digest);
	cleanup_free char *passing =
		other.exists ? describe_contents(other.size, &other.digest) : NULL;

	if (other.exists && !other.source)
		return;
	if (other.exists && digest_equal(&entry->digest, &other.digest)) {
		if (other.mode == (entry->mode & 0777))
			return;
		str_replace(&failing, xasprintf("mode %03o", entry->mode & 0777));
		str_replace(&passing, xasprintf("mode %03o", other.mode));
	}
	add_file(collector, entry->path, failing, passing, &other);
}

/* A link that leads elsewhere now, such as that of a library, is tried as the file it leads to. */
static void compare_link(struct collector *collector, const struct entry *entry)
{
	const struct counterpart *counterpart = collector->counterpart;
	cleanup_free char *path = rebase(entry->path, counterpart->ours, counterpart->theirs);
	const struct entry *recorded = manifest_find(&counterpart->loaded.record.manifest, path);
	cleanup_free char *target =
		recorded ? xstrdup_or_null(recorded->target) : file_link_target(path);

	if (!target || str_equal(target, entry->target))
		return;
	cleanup_free char *folder = path_dirname(entry->path);
	cleanup_free char *joined = path_join(folder, target);
	cleanup_free char *destination = path_normalize(joined);
	cleanup(version_release) struct version other = passing_version(collector, destination);
	cleanup_free char *failing = xasprintf("a link to %s", entry->target);
	cleanup_free char *passing = xasprintf("a link to %s", target);

	if (other.source)
		add_file(collector, entry->path, failing, passing, &other);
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
	cleanup(version_release) struct version other = passing_version(collector, path);
	cleanup_free char *passing = describe_contents(other.size, &other.digest);

	if (!other.source)
		return;
	collector->new_files++;
	collector->new_bytes += size;
	add_file(collector, path, NULL, passing, &other);
}

static void find_new_today(struct collector *collector, const char *our_path);

/* Children that the manifest has are left to their own turn. */
static void find_new_in_folder(struct collector *collector, const char *our_path, const char *path)
{
	cleanup_strv struct strv names = { 0 };

	if (record_exists(path) || name_is_version_control(path_basename(path)))
		return;
	dir_list(path, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(our_path, name);

		if (!manifest_find(collector->failing, child) && has_room(collector, 0))
			find_new_today(collector, child);
	}
}

static void find_new_today(struct collector *collector, const char *our_path)
{
	const struct counterpart *counterpart = collector->counterpart;
	cleanup_free char *path = rebase(our_path, counterpart->ours, counterpart->theirs);
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
		find_new_in_folder(collector, our_path, path);
	else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		add_new(collector, our_path, (uint64_t)status.st_size);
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

		if (entry_is_kept_file(entry) && known_absent(collector->failing, path))
			add_new(collector, path, entry->size);
	}
}

void files_collect(struct experiment *experiment, const struct counterpart *counterpart,
		   struct factors *out)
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
			compare_kept(&collector, entry);
		else if (entry->type == ENTRY_LINK && entry->role == ROLE_INPUT && !entry->system)
			compare_link(&collector, entry);
	}
	find_new(&collector);
}
