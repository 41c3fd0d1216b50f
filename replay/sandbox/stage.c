#include "replay/sandbox/stage.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/layout.h"

/* The limit of the kernel, for a value and for the list of names. */
#define LONGEST_ATTRIBUTE (64 * KIB)

static void set_mtime(const char *path, int64_t mtime_ns)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, timespec_from_ns(mtime_ns) };

	utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

static void copy_extended_attributes(const char *from, const char *to)
{
	cleanup_free char *names = xmalloc(LONGEST_ATTRIBUTE);
	cleanup_free char *value = xmalloc(LONGEST_ATTRIBUTE);
	ssize_t length = llistxattr(from, names, LONGEST_ATTRIBUTE);

	for (const char *name = names; length > 0 && name < names + length;
	     name += strlen(name) + 1) {
		/* Others grant privileges or access, or mean something to an overlay. */
		bool is_data = str_starts(name, "user.") && !str_starts(name, "user.overlay.");
		ssize_t size = is_data ? lgetxattr(from, name, value, LONGEST_ATTRIBUTE) : -1;

		if (size >= 0)
			lsetxattr(to, name, value, (size_t)size, 0);
	}
}

/*
 * The manifest has neither owners nor extended attributes, so a copy gets today's. An owner that
 * this user cannot give is left to the guard (watch/originals.h).
 */
static void add_todays_attributes(const struct sandbox *sandbox, const char *path,
				  const char *staged)
{
	cleanup_free char *host = layout_host(sandbox->record, path);
	struct stat status;

	if (!layout_covers(sandbox, path) || lstat(host, &status) < 0)
		return;
	copy_extended_attributes(host, staged);
	if (sandbox->is_privileged)
		layer_give_owner(staged, &status);
	else if (sandbox->is_plain && sandbox->is_own_record &&
		 lchown(staged, status.st_uid, status.st_gid) < 0)
		return;
}

int stage_folder(const struct sandbox *sandbox, const char *path, struct error *err)
{
	cleanup_free char *staged = layout_staged(sandbox, path);
	struct stat status;

	if (lstat(staged, &status) == 0)
		return S_ISDIR(status.st_mode) ? 0
					       : error_set(err, ENOTDIR, "cannot stage %s", path);
	cleanup_free char *parent = path_dirname(path);
	cleanup_free char *host = layout_host(sandbox->record, path);
	int r = str_equal(path, sandbox->top) ? 0 : stage_folder(sandbox, parent, err);

	if (r < 0)
		return r;
	if (mkdir(staged, 0755) < 0)
		return error_set(err, errno, "cannot create %s", staged);
	/* An overlay shows the mode of its upper layer. */
	if (layout_covers(sandbox, path) && stat(host, &status) == 0 && S_ISDIR(status.st_mode))
		chmod(staged, (status.st_mode & 01777) | S_IRWXU);
	add_todays_attributes(sandbox, path, staged);
	return 0;
}

static const char *what_is(const struct sandbox *sandbox, const struct entry *entry)
{
	const struct digest *program = &sandbox->record->program.digest;

	if (digest_known(program) && digest_equal(program, &entry->digest))
		return "program";
	return entry->library ? "library" : "file";
}

/* -EBADMSG if the source is missing or is not what the manifest says. */
static int copy_checked(const char *source, const char *staged, const struct entry *entry,
			struct error *err)
{
	struct digest digest;

	if (digest_of_file(source, &digest, NULL) < 0 || !digest_equal(&digest, &entry->digest))
		return -EBADMSG;
	return file_copy(source, staged, 0600, err);
}

/* Names of one inode are hard links, unless an experiment has given one of them other contents. */
static char *identity_of(const struct entry *entry)
{
	return xasprintf("%" PRIx64 " %" PRIx64 " %o %.16s", entry->inode,
			 (uint64_t)entry->mtime_ns, entry->mode, entry->digest.hex);
}

static int stage_file(struct sandbox *sandbox, const struct entry *entry, const char *staged,
		      struct error *err)
{
	cleanup_free char *identity = entry->inode ? identity_of(entry) : NULL;
	const struct map_entry *twin =
		identity ? map_find(&sandbox->staged_inodes, identity) : NULL;
	cleanup_free char *other_name = twin ? layout_staged(sandbox, twin->pointer) : NULL;

	if (twin && link(other_name, staged) == 0)
		return 0;
	cleanup_free char *kept = record_kept_path(sandbox->record, entry);
	cleanup_free char *host = layout_host(sandbox->record, entry->path);
	int r = copy_checked(kept, staged, entry, err);

	if (r == -EBADMSG)
		r = copy_checked(host, staged, entry, err);
	if (r == -EBADMSG) {
		/* It becomes blocking if the replay looks for the file. */
		drift_add(&sandbox->drift, SEVERITY_SUSPECT, what_is(sandbox, entry), entry->path,
			  "kept",
			  access(kept, R_OK) == 0 ? "the kept copy is damaged"
			  : errno == EACCES	  ? "the kept copy is private"
						  : "the kept copy is missing");
		return 0;
	}
	if (r < 0)
		return r;
	if (identity)
		map_add(&sandbox->staged_inodes, identity, NULL)->pointer = entry->path;
	add_todays_attributes(sandbox, entry->path, staged);
	chmod(staged, entry->mode & 0777);
	set_mtime(staged, entry->mtime_ns);
	return 0;
}

static int stage_placeholder(const struct entry *entry, const char *staged, struct error *err)
{
	if (mknod(staged, (entry->fifo ? S_IFIFO : S_IFREG) | S_IRUSR | S_IWUSR, 0) < 0 ||
	    (!entry->fifo && truncate(staged, (off_t)entry->size) < 0))
		return error_set(err, errno, "cannot create %s", staged);
	chmod(staged, entry->mode & 0777);
	set_mtime(staged, entry->mtime_ns);
	return 0;
}

static int stage_entry(struct sandbox *sandbox, const struct entry *entry, struct error *err)
{
	if (entry->type == ENTRY_DIRECTORY)
		return stage_folder(sandbox, entry->path, err);

	cleanup_free char *folder = path_dirname(entry->path);
	cleanup_free char *staged = layout_staged(sandbox, entry->path);
	int r = stage_folder(sandbox, folder, err);

	if (r == 0 && entry->role == ROLE_IDENTITY)
		return stage_placeholder(entry, staged, err);
	if (r < 0 || entry->type == ENTRY_OTHER)
		return r;
	if (entry->type == ENTRY_FILE)
		return stage_file(sandbox, entry, staged, err);

	cleanup_free char *target = entry->target[0] == '/'
					    ? sandbox_translate(sandbox, entry->target)
					    : xstrdup(entry->target);

	return symlink(target, staged) < 0 ? error_set(err, errno, "cannot create %s", staged) : 0;
}

static bool is_to_stage(const struct sandbox *sandbox, const struct entry *entry)
{
	if (layout_needs_placeholder(sandbox->record, entry))
		return layout_covers(sandbox, entry->path);
	if ((entry->role != ROLE_INPUT && !entry_is_kept_file(entry)) ||
	    !layout_covers(sandbox, entry->path) || map_find(&sandbox->in_place, entry->path))
		return false;
	return !entry->system || layout_brings_system_file(sandbox, entry);
}

int stage_entries(struct sandbox *sandbox, struct error *err)
{
	int r = stage_folder(sandbox, sandbox->record->cwd, err);

	strv_foreach(area, &sandbox->areas)
		r = r < 0 ? r : stage_folder(sandbox, area, err);
	vec_foreach(entry, &sandbox->record->manifest)
		if (r == 0 && is_to_stage(sandbox, entry))
			r = stage_entry(sandbox, entry, err);
	map_release(&sandbox->staged_inodes);
	return r;
}

static void imitate_host(const struct sandbox *sandbox, const char *path)
{
	cleanup_free char *host = layout_host(sandbox->record, path);
	cleanup_free char *staged = layout_staged(sandbox, path);
	cleanup_strv struct strv names = { 0 };

	if (layout_covers(sandbox, path))
		return;
	dir_list(staged, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		imitate_host(sandbox, child);
	}
	layer_imitate(staged, host);
}

void stage_seal_folders(const struct sandbox *sandbox)
{
	const struct manifest *manifest = &sandbox->record->manifest;

	if (!sandbox->is_plain)
		imitate_host(sandbox, "/");
	for (size_t i = manifest->count; i-- > 0;) {
		const struct entry *entry = &manifest->items[i];
		struct stat status;

		if (entry->type != ENTRY_DIRECTORY || entry->role != ROLE_INPUT || entry->system ||
		    !layout_covers(sandbox, entry->path))
			continue;
		cleanup_free char *staged = layout_staged(sandbox, entry->path);

		if (lstat(staged, &status) < 0 || !S_ISDIR(status.st_mode))
			continue;
		/* Its owner now is whoever replays, who must at least get in. */
		chmod(staged, (entry->mode & 03777) | S_IRUSR | S_IXUSR);
		set_mtime(staged, entry->mtime_ns);
	}
}
