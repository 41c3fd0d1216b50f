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

static int hide(const struct sandbox *sandbox, const char *path, struct error *err)
{
	cleanup_free char *host = layout_host(sandbox->record, path);
	cleanup_free char *staged = layout_staged(sandbox, path);
	cleanup_free char *folder = path_dirname(path);

	if (layout_shows_host(sandbox, path) || file_exists(staged) || !file_exists(host))
		return 0;
	/* Whatever lies in a hidden folder is hidden with it. */
	for (; path_under(folder, sandbox->base) && !str_equal(folder, sandbox->base);
	     str_replace(&folder, path_dirname(folder))) {
		cleanup_free char *staged_folder = layout_staged(sandbox, folder);

		if (!file_is_directory(staged_folder) && !layout_shows_host(sandbox, folder))
			return 0;
	}
	str_replace(&folder, path_dirname(path));
	int r = stage_folder(sandbox, folder, err);

	if (r == 0 && mknod(staged, S_IFCHR, 0) < 0)
		return error_set(err, errno, "cannot hide %s", path);
	return r;
}

static int hide_newcomers(const struct sandbox *sandbox, const char *folder, bool is_top,
			  struct error *err)
{
	cleanup_free char *host = layout_host(sandbox->record, folder);
	cleanup_free char *staged = layout_staged(sandbox, folder);
	cleanup_strv struct strv names = { 0 };
	int r = 0;

	/* One mark does for a folder that takes nothing from the host, and lets it be renamed. */
	if (!is_top && !layout_needs_host(sandbox, folder) &&
	    lsetxattr(staged, OPAQUE, "y", 1, 0) == 0)
		return 0;
	dir_list(host, SIZE_MAX, &names, NULL);
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *path = path_join(folder, names.items[i]);

		r = hide(sandbox, path, err);
	}
	return r;
}

int whiteouts_add(const struct sandbox *sandbox, const char *under, struct error *err)
{
	int r = path_under(sandbox->out, under) ? hide(sandbox, sandbox->out, err) : 0;

	vec_foreach(entry, &sandbox->record->manifest) {
		if (r < 0 || !path_under(entry->path, under))
			continue;
		if (entry->listed)
			r = hide_newcomers(sandbox, entry->path, str_equal(entry->path, under),
					   err);
		else if (entry->role != ROLE_INPUT)
			r = hide(sandbox, entry->path, err);
	}
	return r;
}

static int remove_marker(const char *path, const struct stat *status, int kind,
			 struct FTW *position)
{
	(void)position;
	if (kind == FTW_F && S_ISCHR(status->st_mode) && status->st_rdev == 0)
		unlink(path);
	return 0;
}

void whiteouts_remove(const char *staged)
{
	nftw(staged, remove_marker, 16, FTW_PHYS);
}
