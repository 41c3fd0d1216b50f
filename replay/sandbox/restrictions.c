#include "replay/sandbox/restrictions.h"

#include <sys/mount.h>

#include "base/file.h"
#include "base/path.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/mount.h"

#define RESTORED_FLAGS ((unsigned long)(MS_RDONLY | MS_NOEXEC))

void restrictions_note(struct sandbox *sandbox)
{
	bool has_any = false;

	vec_foreach(entry, &sandbox->record->manifest)
		has_any |= entry->read_only || entry->no_exec || entry->disk_full;
	vec_foreach(entry, &sandbox->record->manifest) {
		cleanup_free char *folder = has_any && !entry->system && entry_existed(entry)
						    ? entry_folder(entry)
						    : NULL;
		bool is_new = false;
		struct map_entry *known = folder && layout_covers(sandbox, folder)
						  ? map_add(&sandbox->restricted, folder, &is_new)
						  : NULL;

		if (is_new)
			known->pointer = entry;
	}
}

const struct entry *restrictions_find(const struct sandbox *sandbox, const char *path)
{
	if (sandbox->restricted.count == 0)
		return NULL;
	for (cleanup_free char *folder = xstrdup(path); layout_covers(sandbox, folder);
	     str_replace(&folder, path_dirname(folder))) {
		const struct map_entry *found = map_find(&sandbox->restricted, folder);

		if (found)
			return found->pointer;
		if (!folder[1])
			break;
	}
	return NULL;
}

static int restore(const struct sandbox *sandbox, const char *folder, struct error *err)
{
	const struct entry *entry = restrictions_find(sandbox, folder);
	cleanup_free char *seen = mount_in_view(folder);
	unsigned long flags = mount_flags_of(seen);
	unsigned long wanted = (entry && entry->read_only ? MS_RDONLY : 0) |
			       (entry && entry->no_exec ? MS_NOEXEC : 0);
	struct stat in_view;
	struct stat on_host;

	if ((flags & RESTORED_FLAGS) == wanted || lstat(seen, &in_view) < 0 ||
	    !S_ISDIR(in_view.st_mode))
		return 0;
	cleanup_free char *host = layout_host(sandbox->record, folder);

	/* The host's own folder stays read-only, whatever it was. */
	if (stat(host, &on_host) == 0 && on_host.st_dev == in_view.st_dev &&
	    on_host.st_ino == in_view.st_ino)
		return 0;
	int r = mount_bind(seen, folder, err);

	if (r < 0)
		return r;
	if (mount_set_flags(folder, (flags & ~RESTORED_FLAGS) | wanted, NULL) < 0)
		effects_note(sandbox->effects, folder, "as it was mounted",
			     "its mount flags could not be restored");
	return 0;
}

int restrictions_restore(const struct sandbox *sandbox, struct error *err)
{
	cleanup_strv struct strv folders = { 0 };
	int r = 0;

	strv_extend(&folders, &sandbox->areas);
	map_foreach(folder, &sandbox->restricted)
		strv_push(&folders, folder->key);
	/* A folder comes before those inside it, which inherit its flags. */
	strv_sort(&folders);
	strv_foreach(folder, &folders)
		r = r < 0 ? r : restore(sandbox, folder, err);
	return r;
}
