#include "replay/sandbox/layout.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"

#define ALWAYS_COPIED_FILES 100
#define ALWAYS_COPIED_BYTES (16 * MIB)

char *layout_host(const struct record *record, const char *path)
{
	char *host = xstrdup(path);
	size_t longest = 0;

	vec_foreach(map, &record->maps) {
		if (strlen(map->from) >= longest && path_under(path, map->from)) {
			str_replace(&host, path_rebase(path, map->from, map->to));
			longest = strlen(map->from);
		}
	}
	return host;
}

bool layout_has_map_below(const struct record *record, const char *path)
{
	vec_foreach(map, &record->maps) {
		const char *rest = path_under(map->from, path);

		if (rest && *rest)
			return true;
	}
	return false;
}

bool layout_host_has_it(const struct entry *entry)
{
	cleanup_fd int fd = entry->type == ENTRY_FILE ? file_open_regular(entry->path, NULL) : -1;
	struct digest digest;
	struct stat status;

	if (entry->type != ENTRY_FILE)
		return access(entry->path, F_OK) == 0;
	return fd >= 0 && fstat(fd, &status) == 0 && (uint64_t)status.st_size == entry->size &&
	       digest_cached(fd, &status, &digest) == 0 && digest_equal(&digest, &entry->digest);
}

/*
 * A script mostly runs this host's tools, which need this host's libraries. So a pack's own stand
 * in for them only if its program is a binary, or if the host lacks one of them.
 */
static bool prefers_packed_system(const struct record *record)
{
	bool lacks_one = false;

	vec_foreach(entry, &record->manifest)
		lacks_one |=
			entry->system && entry_is_kept_file(entry) && !file_exists(entry->path);
	return lacks_one || record->program.build_id;
}

bool layout_brings_system_file(const struct sandbox *sandbox, const struct entry *entry)
{
	if (entry->source)
		return true;
	/* Outside a pack, that is a tool's configuration which `verify` has added. */
	if (!sandbox->has_system_files && entry_is_kept_file(entry))
		return !sandbox->is_plain && !layout_host_has_it(entry);
	if (!sandbox->has_system_files || entry->role != ROLE_INPUT ||
	    entry->type == ENTRY_DIRECTORY || layout_host_has_it(entry))
		return false;
	/* Without a namespace the host's loader runs it, and that needs the host's C library. */
	if (sandbox->is_plain && entry->library)
		return !file_exists(entry->path);
	return sandbox->prefers_packed_system;
}

bool layout_needs_placeholder(const struct record *record, const struct entry *entry)
{
	/* Most pipes that a record notes in /tmp were other jobs'. */
	bool is_own_pipe = entry->fifo && (record->traced || entry->needed ||
					   path_under(entry->path, record->workspace));

	if ((!entry->name_only && !is_own_pipe) || entry->role != ROLE_IDENTITY || entry->system)
		return false;
	cleanup_free char *host = layout_host(record, entry->path);
	struct stat status;

	if (lstat(host, &status) < 0)
		return true;
	return entry->name_only && ((uint64_t)status.st_size != entry->size ||
				    timespec_to_ns(status.st_mtim) != entry->mtime_ns);
}

static bool needs_area(const struct sandbox *sandbox, const struct entry *entry)
{
	cleanup_free char *target =
		entry->type == ENTRY_LINK ? file_link_target(entry->path) : NULL;

	if (entry->system && entry->role == ROLE_INPUT)
		return layout_brings_system_file(sandbox, entry);
	if (entry->system)
		return entry->written && entry->role == ROLE_OUTPUT;
	if (entry->needed || entry->written || entry_is_kept_file(entry) ||
	    layout_needs_placeholder(sandbox->record, entry))
		return true;
	if (entry->role == ROLE_ABSENT)
		return file_exists(entry->path);
	if (entry->role == ROLE_INPUT && entry->type == ENTRY_LINK)
		return !str_equal(target, entry->target);
	/* Such as a TMPDIR that went with its job. */
	return entry->role == ROLE_INPUT && entry->type == ENTRY_DIRECTORY &&
	       access(entry->path, W_OK) < 0;
}

bool layout_covers(const struct sandbox *sandbox, const char *path)
{
	strv_foreach(area, &sandbox->areas)
		if (path_under(path, area))
			return true;
	return false;
}

static void add_area(struct sandbox *sandbox, const char *folder)
{
	if (layout_covers(sandbox, folder) || path_is_virtual(folder))
		return;
	for (size_t i = sandbox->areas.count; i-- > 0;)
		if (path_under(sandbox->areas.items[i], folder))
			strv_remove(&sandbox->areas, i);
	strv_push(&sandbox->areas, folder);
}

static void mark_needs_host(struct sandbox *sandbox, const char *path)
{
	cleanup_free char *folder = path_dirname(path);
	bool is_new = true;

	for (; is_new; str_replace(&folder, path_dirname(folder)))
		map_add(&sandbox->needs_host, folder, &is_new);
}

/* A build can restore a file's size and date, but never its ctime. */
static bool is_unchanged_on_host(const struct record *record, const struct entry *entry)
{
	cleanup_free char *host = layout_host(record, entry->path);
	cleanup_free char *folder = path_dirname(entry->path);
	struct stat status;

	return str_equal(host, entry->path) && lstat(host, &status) == 0 && status.st_nlink == 1 &&
	       status.st_ino == entry->inode && (uint64_t)status.st_size == entry->size &&
	       timespec_to_ns(status.st_mtim) == entry->mtime_ns &&
	       stamp_predates_run(status.st_ctim, record) && access(folder, R_OK) == 0;
}

/*
 * A copy is safe from whatever happens on the host during the replay, but a whole workspace takes
 * long to copy. The manifest has the nearest files first, and only those are copied in any case.
 */
static void choose_files_in_place(struct sandbox *sandbox)
{
	uint64_t bytes = 0;
	size_t files = 0;

	vec_foreach(entry, &sandbox->record->manifest) {
		if (!entry_is_kept_file(entry) || entry->role != ROLE_INPUT || entry->needed ||
		    entry->source || entry->system || entry->written)
			continue;
		bytes += entry->size;
		if ((++files > ALWAYS_COPIED_FILES || bytes > ALWAYS_COPIED_BYTES) &&
		    is_unchanged_on_host(sandbox->record, entry))
			map_add(&sandbox->in_place, entry->path, NULL);
	}
}

void layout_choose_areas(struct sandbox *sandbox)
{
	const struct record *record = sandbox->record;

	sandbox->has_system_files = record->has_system_files;
	sandbox->prefers_packed_system = sandbox->has_system_files && prefers_packed_system(record);
	if (!sandbox->is_plain && sandbox->is_watched)
		choose_files_in_place(sandbox);
	strv_push(&sandbox->areas, record->workspace);
	vec_foreach(map, &record->maps)
		add_area(sandbox, map->from);
	vec_foreach(entry, &record->manifest) {
		bool is_folder = entry->type == ENTRY_DIRECTORY && entry->role == ROLE_INPUT;
		cleanup_free char *folder =
			is_folder ? xstrdup(entry->path) : path_dirname(entry->path);

		if (!layout_covers(sandbox, folder) && needs_area(sandbox, entry))
			add_area(sandbox, folder);
		if (is_folder ? !entry->listed : layout_shows_host(sandbox, entry->path))
			mark_needs_host(sandbox, entry->path);
	}
	strv_sort(&sandbox->areas);

	sandbox->base = xstrdup(record->workspace);
	strv_foreach(area, &sandbox->areas)
		while (!path_under(area, sandbox->base))
			str_replace(&sandbox->base, path_dirname(sandbox->base));
	sandbox->top = sandbox->is_plain ? sandbox->base : "/";
}

char *layout_staged(const struct sandbox *sandbox, const char *path)
{
	return path_join(sandbox->tree, path_under(path, sandbox->top));
}

char *layout_recorded(const struct sandbox *sandbox, const char *seen)
{
	char *moved = sandbox->is_plain ? path_rebase(seen, sandbox->tree, sandbox->top) : NULL;

	return moved ?: xstrdup(seen);
}

bool layout_allows_write(const struct sandbox *sandbox, const char *path)
{
	const char *workspace = sandbox->record->workspace;

	strv_foreach(allowed, &sandbox->allowed)
		if (path_under(path, allowed) &&
		    (path_under(allowed, workspace) || !path_under(path, workspace)))
			return true;
	return false;
}

bool layout_is_kernel_interface(const char *path)
{
	static const char *const folders[] = { "/proc", "/sys", "/dev/pts", "/dev/mqueue",
					       "/dev/hugepages" };

	array_foreach(folder, folders)
		if (path_under(path, *folder))
			return true;
	return false;
}

void layout_list_temporary_folders(const struct record *record, struct strv *folders)
{
	const char *const places[] = { "/tmp", "/var/tmp", "/dev/shm",
				       env_get(&record->env, "TMPDIR") };

	array_foreach(place, places) {
		cleanup_free char *real = *place && **place == '/' ? realpath(*place, NULL) : NULL;

		if (real && real[1])
			strv_push_unique(folders, real);
	}
}

bool layout_shows_host(const struct sandbox *sandbox, const char *path)
{
	const struct record *record = sandbox->record;
	const struct entry *entry = manifest_find(&record->manifest, path);

	/* Opening last night's waveform to append to it would make the overlay copy all of it. */
	if (entry && entry->role == ROLE_UNKNOWN && entry->written &&
	    entry->size > MAX_OF(record->settings.budget, DEFAULT_BUDGET))
		return false;
	if (entry && layout_needs_placeholder(record, entry))
		return false;
	if (entry)
		return entry_existed(entry) &&
		       (entry->system || entry->type == ENTRY_DIRECTORY ||
			map_find(&sandbox->in_place, path) ||
			(entry->role != ROLE_INPUT && !entry_is_kept_file(entry)));
	cleanup_free char *folder = path_dirname(path);
	const struct entry *parent = manifest_find(&record->manifest, folder);

	return !(parent && parent->listed) && !str_equal(path, sandbox->out);
}

bool layout_needs_host(const struct sandbox *sandbox, const char *folder)
{
	const struct entry *entry = manifest_find(&sandbox->record->manifest, folder);

	return !entry || !entry->listed || map_find(&sandbox->needs_host, folder);
}
