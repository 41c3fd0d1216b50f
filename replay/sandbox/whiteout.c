#include "replay/sandbox/whiteout.h"

#include <ftw.h>
#include <sys/xattr.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/stage.h"

#define OPAQUE "user.overlay.opaque"

struct hiding {
	const struct sandbox *sandbox;
	struct map opaque; /* the folders that show nothing of the host's */
};

/*
 * Whether the host's folder above `path` is hidden as a whole. A marker inside such a folder would
 * hide nothing, and the overlay would list it as a name that can be neither opened nor removed.
 */
static bool lies_in_hidden_folder(const struct hiding *hiding, const char *path)
{
	for (cleanup_free char *folder = path_dirname(path); folder[1];
	     str_replace(&folder, path_dirname(folder))) {
		cleanup_free char *staged = layout_staged(hiding->sandbox, folder);

		if (map_find(&hiding->opaque, folder) ||
		    (!layout_shows_host(hiding->sandbox, folder) && !file_is_directory(staged)))
			return true;
	}
	return false;
}

static int hide(const struct hiding *hiding, const char *path, struct error *err)
{
	const struct sandbox *sandbox = hiding->sandbox;

	if (layout_shows_host(sandbox, path) || !layout_covers(sandbox, path))
		return 0;
	cleanup_free char *host = layout_host(sandbox->record, path);
	cleanup_free char *staged = layout_staged(sandbox, path);
	cleanup_free char *folder = path_dirname(path);

	if (file_exists(staged) || !file_exists(host) || lies_in_hidden_folder(hiding, path))
		return 0;
	int r = stage_folder(sandbox, folder, err);

	if (r == 0 && mknod(staged, S_IFCHR, 0) < 0)
		return error_set(err, errno, "cannot hide %s", path);
	return r;
}

static int hide_newcomers(const struct hiding *hiding, const char *folder, struct error *err)
{
	cleanup_free char *host = layout_host(hiding->sandbox->record, folder);
	cleanup_strv struct strv names = { 0 };
	int r = 0;

	if (!map_find(&hiding->opaque, folder))
		dir_list(host, SIZE_MAX, &names, NULL);
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *path = path_join(folder, names.items[i]);

		r = hide(hiding, path, err);
	}
	return r;
}

/* One mark does for a folder that takes nothing from the host, or may not look into it. */
static void mark_if_whole(struct hiding *hiding, const char *folder)
{
	cleanup_free char *host = layout_host(hiding->sandbox->record, folder);
	cleanup_free char *staged = layout_staged(hiding->sandbox, folder);

	if (layout_needs_host(hiding->sandbox, folder) && access(host, X_OK) == 0)
		return;
	if (lsetxattr(staged, OPAQUE, "y", 1, 0) == 0)
		map_add(&hiding->opaque, folder, NULL);
}

int whiteouts_add(const struct sandbox *sandbox, struct error *err)
{
	struct hiding hiding = { .sandbox = sandbox };

	strv_foreach(area, &sandbox->areas)
		for (cleanup_free char *folder = xstrdup(area); folder[1];
		     str_replace(&folder, path_dirname(folder)))
			mark_if_whole(&hiding, folder);
	vec_foreach(entry, &sandbox->record->manifest)
		if (entry->type == ENTRY_DIRECTORY && layout_covers(sandbox, entry->path))
			mark_if_whole(&hiding, entry->path);
	int r = hide(&hiding, sandbox->out, err);

	vec_foreach(entry, &sandbox->record->manifest) {
		if (r < 0 || !layout_covers(sandbox, entry->path))
			continue;
		if (entry->listed)
			r = hide_newcomers(&hiding, entry->path, err);
		else if (entry->role != ROLE_INPUT)
			r = hide(&hiding, entry->path, err);
	}
	map_release(&hiding.opaque);
	return r;
}

bool whiteout_is_marker(const struct stat *status)
{
	return S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

bool whiteout_is_opaque(const char *folder)
{
	char mark = '\0';

	return lgetxattr(folder, OPAQUE, &mark, 1) == 1 && mark == 'y';
}

static int remove_marker(const char *path, const struct stat *status, int kind,
			 struct FTW *position)
{
	(void)position;
	if (kind == FTW_F && whiteout_is_marker(status))
		unlink(path);
	return 0;
}

void whiteouts_remove(const char *staged)
{
	nftw(staged, remove_marker, 16, FTW_PHYS);
}
