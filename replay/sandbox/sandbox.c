#include "replay/sandbox/sandbox.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/temporary.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/namespace.h"
#include "replay/sandbox/plain.h"
#include "replay/sandbox/stage.h"
#include "replay/sandbox/whiteout.h"

#define WORK "work"
#define ROOT "root"

/* NFS, FUSE and a container's own overlay cannot. */
static bool can_be_upper_layer(const char *folder)
{
	static const unsigned long kinds[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					       F2FS_SUPER_MAGIC, TMPFS_MAGIC };
	struct statfs status;

	if (!folder || access(folder, W_OK) < 0 || statfs(folder, &status) < 0)
		return false;
	array_foreach(kind, kinds)
		if ((unsigned long)status.f_type == *kind)
			return !(status.f_flags & ST_NOEXEC);
	return false;
}

int sandbox_make_scratch(const char *preferred, bool needs_local_disk, char **ret,
			 struct error *err)
{
	const char *places[] = { preferred, getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
	const char *parent = preferred;

	for (size_t i = ARRAY_SIZE(places); needs_local_disk && i-- > 0;)
		if (can_be_upper_layer(places[i]))
			parent = places[i];
	int r = temporary_create_folder(parent, ".refail-staging.", ret);

	return r < 0 ? error_set(err, -r, "cannot create a folder in %s", parent) : 0;
}

static char *final_tree(const struct sandbox *sandbox)
{
	return path_join(sandbox->out,
			 str_equal(sandbox->base, sandbox->record->cwd) ? WORK : ROOT);
}

/*
 * The loader finds a library by an absolute run path or by this host's cache. The first misses a
 * staged copy at another path, and the second a library that was never installed here.
 */
static void guide_loader(struct sandbox *sandbox)
{
	cleanup_strv struct strv folders = { 0 };

	vec_foreach(entry, &sandbox->record->manifest) {
		if (!entry->library || !entry_is_kept_file(entry) ||
		    !layout_covers(sandbox, entry->path))
			continue;
		cleanup_free char *folder = path_dirname(entry->path);
		cleanup_free char *seen = sandbox_translate(sandbox, folder);
		bool is_new_here = sandbox->has_system_files && path_under(folder, "/usr/local") &&
				   !file_exists(entry->path);

		if (is_new_here || (sandbox->is_plain && !layout_host_has_it(entry)))
			strv_push_unique(&folders, seen);
	}
	if (folders.count == 0)
		return;
	sandbox->library_path = strv_join(&folders, ":");
	drift_add(&sandbox->drift, SEVERITY_SUSPECT, "env", "LD_LIBRARY_PATH", "as recorded",
		  "extended to the kept libraries");
}

int sandbox_prepare(struct sandbox *sandbox, struct error *err)
{
	layout_choose_areas(sandbox);
	if (sandbox->is_plain)
		plain_find_aliases(sandbox);
	int r = sandbox_make_scratch(sandbox->out, !sandbox->is_plain, &sandbox->scratch, err);

	if (r < 0)
		return r;
	sandbox->tree =
		sandbox->is_plain ? final_tree(sandbox) : path_join(sandbox->scratch, "tree");
	r = stage_entries(sandbox, err);
	guide_loader(sandbox);
	if (r < 0 || !sandbox->is_plain)
		return r;
	plain_fill(sandbox);
	stage_seal_folders(sandbox);
	return plain_check_evidence(sandbox, err);
}

void sandbox_adjust_env(const struct sandbox *sandbox, struct strv *env)
{
	const char *before = env_get(env, "LD_LIBRARY_PATH");

	if (sandbox->library_path) {
		cleanup_free char *after =
			before && *before ? xasprintf("%s:%s", before, sandbox->library_path)
					  : xstrdup(sandbox->library_path);

		env_set(env, "LD_LIBRARY_PATH", after);
	}
	if (sandbox->is_plain)
		plain_redirect_counters(sandbox, env);
}

int sandbox_enter(const struct sandbox *sandbox, struct error *err)
{
	const char *recorded = sandbox->record->cwd;
	cleanup_free char *cwd =
		sandbox->is_plain ? layout_staged(sandbox, recorded) : xstrdup(recorded);
	int r = sandbox->is_plain ? 0 : namespace_create(err);

	if (r == 0 && !sandbox->is_plain)
		r = namespace_enter_view(sandbox, err);
	if (r == 0 && chdir(cwd) < 0)
		return error_set(err, errno, "cannot enter %s", cwd);
	return r;
}

/* OUT/work is the real folder, and its place under OUT/root links to it. */
static void lift_out_cwd(const struct sandbox *sandbox, const char *tree)
{
	const char *below = path_under(sandbox->record->cwd, sandbox->base);
	cleanup_free char *staged = path_join(tree, below);
	cleanup_free char *work = path_join(sandbox->out, WORK);
	cleanup_buf struct buf target = { 0 };

	for (const char *at = below; at; at = strchr(at + 1, '/'))
		buf_add_str(&target, "../");
	buf_add_str(&target, WORK);
	if (rename(staged, work) == 0 ? symlink(target.data, staged) < 0
				      : symlink(staged, work) < 0)
		return;
}

int sandbox_finish(struct sandbox *sandbox, struct error *err)
{
	cleanup_free char *tree = take_ptr(sandbox->tree);
	cleanup_free char *final = final_tree(sandbox);
	int r = 0;

	if (!sandbox->is_plain) {
		whiteouts_remove(tree);
		/* Only a folder that its owner may write can be moved to another parent. */
		struct stat status;

		if (lstat(tree, &status) == 0)
			chmod(tree, status.st_mode | S_IRWXU);
		r = tree_move(tree, final, err);
	}
	if (r == 0 && !str_equal(sandbox->base, sandbox->record->cwd))
		lift_out_cwd(sandbox, final);
	return r;
}

void sandbox_release(struct sandbox *sandbox)
{
	tree_discard(&sandbox->tree);
	tree_discard(&sandbox->scratch);
	strv_release(&sandbox->areas);
	str_replace(&sandbox->base, NULL);
	str_replace(&sandbox->library_path, NULL);
	map_release(&sandbox->needs_host);
	drift_release(&sandbox->drift);

	vec_foreach(alias, &sandbox->aliases) {
		free(alias->name);
		free(alias->path);
	}
	vec_release(&sandbox->aliases);
}
