#include "replay/sandbox/stage.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "replay/sandbox/layout.h"

static void set_mtime(const char *path, int64_t mtime_ns)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, timespec_from_ns(mtime_ns) };

	utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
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
	int r = str_equal(path, sandbox->base) ? 0 : stage_folder(sandbox, parent, err);

	if (r < 0)
		return r;
	if (mkdir(staged, 0755) < 0)
		return error_set(err, errno, "cannot create %s", staged);
	/* An overlay shows the mode of its upper layer. */
	if (layout_covers(sandbox, path) && stat(host, &status) == 0 && S_ISDIR(status.st_mode))
		chmod(staged, (status.st_mode & 01777) | S_IRWXU);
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

static int stage_file(struct sandbox *sandbox, const struct entry *entry, const char *staged,
		      struct error *err)
{
	cleanup_free char *kept = record_kept_path(sandbox->record, entry);
	cleanup_free char *host = layout_host(sandbox->record, entry->path);
	int r = copy_checked(kept, staged, entry, err);

	if (r == -EBADMSG)
		r = copy_checked(host, staged, entry, err);
	if (r == -EBADMSG) {
		drift_add(&sandbox->drift, SEVERITY_BLOCKING, what_is(sandbox, entry), entry->path,
			  "kept",
			  access(kept, R_OK) == 0 ? "the kept copy is damaged"
			  : errno == EACCES	  ? "the kept copy is private"
						  : "the kept copy is missing");
		return 0;
	}
	if (r < 0)
		return r;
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

	if (r < 0 || entry->type == ENTRY_OTHER)
		return r;
	if (entry->type == ENTRY_FILE)
		return stage_file(sandbox, entry, staged, err);

	cleanup_free char *target = entry->target[0] == '/'
					    ? sandbox_translate(sandbox, entry->target)
					    : xstrdup(entry->target);

	return symlink(target, staged) < 0 ? error_set(err, errno, "cannot create %s", staged) : 0;
}

static char *describe_file(uint64_t size, int64_t mtime_ns)
{
	cleanup_free char *bytes = format_size(size);
	cleanup_free char *time = format_utc(mtime_ns);

	return xasprintf("%s, %s", bytes, time);
}

/* When the unkept files were as the manifest describes them. */
static int64_t identified_ns(const struct record *record)
{
	return MAX_OF(record->started_ns, record->identified_ns);
}

/* How today's file differs from an unkept one, or NULL. */
static char *describe_change(const struct sandbox *sandbox, const struct entry *entry)
{
	cleanup_free char *host = layout_host(sandbox->record, entry->path);
	cleanup_fd int fd = digest_known(&entry->digest) ? file_open_regular(host, NULL) : -1;
	struct digest digest;
	struct stat status;

	if (stat(host, &status) < 0)
		return xstrdup("missing");
	bool same = (uint64_t)status.st_size == entry->size;

	if (same && fd >= 0 && digest_cached(fd, &status, &digest) == 0)
		same = digest_equal(&digest, &entry->digest);
	else if (same)
		/* A build can restore a file's size and date, but never its ctime. */
		same = timespec_to_ns(status.st_mtim) == entry->mtime_ns &&
		       (entry->system ||
			timespec_to_ns(status.st_ctim) <= identified_ns(sandbox->record));
	return same ? NULL
		    : describe_file((uint64_t)status.st_size, timespec_to_ns(status.st_mtim));
}

static void check_unkept(struct sandbox *sandbox, const struct entry *entry)
{
	bool is_unknown = entry->role == ROLE_UNKNOWN;
	cleanup_free char *today = is_unknown ? xstrdup(entry->reason ? entry->reason : "unknown")
					      : describe_change(sandbox, entry);

	/* A traced run has said what it needs. */
	if (!today || (sandbox->record->traced && !entry->needed))
		return;
	cleanup_free char *recorded =
		is_unknown ? xstrdup("not kept") : describe_file(entry->size, entry->mtime_ns);
	bool blocks = entry->needed && !entry->system && !is_unknown;

	drift_add(&sandbox->drift, blocks ? SEVERITY_BLOCKING : SEVERITY_SUSPECT,
		  what_is(sandbox, entry), entry->path, recorded, today);
	if (!blocks && !entry->system)
		vec_push(&sandbox->doubts, (struct doubt){ xstrdup(entry->path), take_ptr(recorded),
							   take_ptr(today), entry->needed });
}

/* What no copy can bring back: a folder's lost names, and the other end of a FIFO or a socket. */
static void check_uncopied(struct sandbox *sandbox, const struct entry *entry)
{
	const char *loss = entry->type == ENTRY_OTHER ? "not a regular file" : entry->reason;

	if (!loss || entry->system || str_equal(loss, "today's"))
		return;
	drift_add(&sandbox->drift, SEVERITY_SUSPECT, "file", entry->path, "not kept", loss);
	vec_push(&sandbox->doubts,
		 (struct doubt){ xstrdup(entry->path), xstrdup("not kept"), xstrdup(loss), false });
}

static bool is_to_stage(const struct sandbox *sandbox, const struct entry *entry)
{
	if ((entry->role != ROLE_INPUT && !entry_is_kept_file(entry)) ||
	    !layout_covers(sandbox, entry->path))
		return false;
	return !entry->system || layout_brings_system_file(sandbox, entry);
}

int stage_entries(struct sandbox *sandbox, struct error *err)
{
	int r = stage_folder(sandbox, sandbox->record->cwd, err);

	strv_foreach(area, &sandbox->areas)
		r = r < 0 ? r : stage_folder(sandbox, area, err);
	vec_foreach(entry, &sandbox->record->manifest) {
		bool is_staged = r == 0 && is_to_stage(sandbox, entry);

		if (is_staged)
			r = stage_entry(sandbox, entry, err);
		if (entry->role == ROLE_UNKNOWN ||
		    (entry->type == ENTRY_FILE && entry_existed(entry) && !is_staged))
			check_unkept(sandbox, entry);
		else if (entry_existed(entry) &&
			 (entry->type == ENTRY_DIRECTORY || entry->type == ENTRY_OTHER))
			check_uncopied(sandbox, entry);
	}
	return r;
}

void stage_seal_folders(const struct sandbox *sandbox)
{
	const struct manifest *manifest = &sandbox->record->manifest;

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
		chmod(staged, (entry->mode & 01777) | S_IRUSR | S_IXUSR);
		set_mtime(staged, entry->mtime_ns);
	}
}
