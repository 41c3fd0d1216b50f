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
#include "capture/trace/filter.h"
#include "replay/sandbox/landlock.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/namespace.h"
#include "replay/sandbox/plain.h"
#include "replay/sandbox/restrictions.h"
#include "replay/sandbox/stage.h"
#include "replay/sandbox/view.h"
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

	if (r < 0)
		return error_set(err, -r, "cannot create a folder in %s", parent);
	/* A shared folder passes its group on to all below, and a user namespace lacks that group.
	 */
	if (chown(*ret, (uid_t)-1, getegid()) == 0)
		chmod(*ret, S_IRWXU);
	return 0;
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

/* The supervisor itself needs a temporary folder, and the guard may turn out to be refused. */
static void stage_usual_folders(struct sandbox *sandbox)
{
	const struct strv *env = &sandbox->record->env;
	const char *const places[] = { "/tmp", "/var/tmp", env_get(env, "TMPDIR"),
				       env_get(env, "HOME") };

	array_foreach(place, places) {
		cleanup_free char *real = *place && **place == '/' ? realpath(*place, NULL) : NULL;

		if (real && real[1] && !layout_covers(sandbox, real) && !path_under(real, "/dev") &&
		    access(real, W_OK) == 0 && stage_folder(sandbox, real, NULL) == 0)
			strv_push(&sandbox->usual_folders, real);
	}
}

/* The supervisor gives the recorded descriptors their numbers, whatever else had those. */
static int first_free_descriptor(const struct record *record)
{
	int first = 3;

	vec_foreach(descriptor, &record->descriptors)
		first = MAX_OF(first, descriptor->fd + 1);
	return first;
}

static int prepare_view(struct sandbox *sandbox, struct error *err)
{
	sandbox->view = xcalloc(1, sizeof(*sandbox->view));
	sandbox->view->sandbox = sandbox;
	stage_usual_folders(sandbox);
	sandbox->has_whiteouts = whiteouts_add(sandbox, NULL) == 0;
	stage_seal_folders(sandbox);
	if (!sandbox->is_privileged && sandbox->is_watched)
		return owners_start(sandbox->owners, first_free_descriptor(sandbox->record), err);
	owners_init(sandbox->owners);
	return 0;
}

int sandbox_prepare(struct sandbox *sandbox, struct error *err)
{
	sandbox->owners = xcalloc(1, sizeof(*sandbox->owners));
	sandbox->effects = effects_create();
	if (!sandbox->effects)
		return error_set(err, errno, "cannot start the replay");
	sandbox->is_privileged = namespace_is_privileged();
	layout_choose_areas(sandbox);
	restrictions_note(sandbox);
	if (sandbox->is_plain) {
		sandbox->is_watched = sandbox->is_watched && notify_probe(NULL) == 0;
		plain_find_aliases(sandbox);
	}
	int r = sandbox_make_scratch(sandbox->out, !sandbox->is_plain, &sandbox->scratch, err);

	if (r < 0)
		return r;
	sandbox->tree =
		sandbox->is_plain ? final_tree(sandbox) : path_join(sandbox->scratch, "tree");
	r = stage_entries(sandbox, err);
	guide_loader(sandbox);
	if (r < 0 || !sandbox->is_plain)
		return r < 0 ? r : prepare_view(sandbox, err);
	plain_fill(sandbox);
	stage_seal_folders(sandbox);
	plain_link_allowed(sandbox);
	return 0;
}

/* Landlock cannot tell the run's files in /tmp from those of others, and so denies it all. */
static char *own_temporary_folder(const struct sandbox *sandbox)
{
	return path_join(sandbox->out, SANDBOX_ELSEWHERE "/tmp");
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
	if (sandbox->is_plain && !sandbox->is_watched) {
		cleanup_free char *temporary = own_temporary_folder(sandbox);

		env_set(env, "TMPDIR", temporary);
	}
}

char *sandbox_host_path(const struct sandbox *sandbox, const char *path)
{
	return sandbox->view ? view_host_path(sandbox->view, path)
			     : layout_host(sandbox->record, path);
}

static int confine_unwatched(const struct sandbox *sandbox, struct error *err)
{
	cleanup_free char *temporary = own_temporary_folder(sandbox);
	cleanup_strv struct strv writable = { 0 };
	int r = dir_create(temporary, err);

	setenv("TMPDIR", temporary, true);
	strv_push(&writable, sandbox->out);
	strv_extend(&writable, &sandbox->allowed);
	/* The user was warned of a machine that has no Landlock either. */
	return r < 0 || landlock_probe(NULL) < 0 ? r : landlock_confine(&writable, err);
}

static int enter_namespace(const struct sandbox *sandbox, struct error *err)
{
	int r = namespace_create(err);

	return r < 0 ? r : view_enter(sandbox->view, err);
}

int sandbox_enter(const struct sandbox *sandbox, struct error *err)
{
	const char *recorded = sandbox->record->cwd;
	cleanup_free char *cwd =
		sandbox->is_plain ? layout_staged(sandbox, recorded) : xstrdup(recorded);
	int r = !sandbox->is_plain    ? enter_namespace(sandbox, err)
		: sandbox->is_watched ? 0
				      : confine_unwatched(sandbox, err);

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
	/* Behind a link, the folder is the host's own. */
	if (layer_is_own_folder(staged) && rename(staged, work) == 0
		    ? symlink(target.data, staged) < 0
		    : symlink(staged, work) < 0)
		return;
}

/* Takes `base` out of a tree that stands for "/". The rest is what the run wrote elsewhere. */
static int split_tree(const struct sandbox *sandbox, const char *final, struct error *err)
{
	cleanup_free char *staged = layout_staged(sandbox, sandbox->base);
	cleanup_free char *elsewhere = path_join(sandbox->out, SANDBOX_ELSEWHERE);
	int r = layer_is_own_folder(staged) ? tree_move(staged, final, err)
					    : dir_create(final, err);

	do
		str_replace(&staged, path_dirname(staged));
	while (path_under(staged, sandbox->tree) && layer_is_own_folder(staged) &&
	       rmdir(staged) == 0);
	return r < 0 || !file_exists(sandbox->tree) ? r : tree_move(sandbox->tree, elsewhere, err);
}

int sandbox_finish(struct sandbox *sandbox, struct error *err)
{
	cleanup_free char *final = final_tree(sandbox);

	effects_add_to_drift(sandbox->effects, &sandbox->drift);
	layers_collect(sandbox);
	int r = sandbox->is_plain ? 0 : split_tree(sandbox, final, err);

	str_replace(&sandbox->tree, NULL);
	if (r == 0 && !str_equal(sandbox->base, sandbox->record->cwd))
		lift_out_cwd(sandbox, final);
	return r;
}

void sandbox_release(struct sandbox *sandbox)
{
	tree_discard(&sandbox->tree);
	tree_discard(&sandbox->scratch);
	strv_release(&sandbox->areas);
	strv_release(&sandbox->usual_folders);
	str_replace(&sandbox->base, NULL);
	str_replace(&sandbox->library_path, NULL);
	map_release(&sandbox->needs_host);
	map_release(&sandbox->in_place);
	map_release(&sandbox->staged_inodes);
	map_release(&sandbox->restricted);
	effects_release(&sandbox->effects);
	if (sandbox->owners)
		owners_stop(sandbox->owners);
	free(take_ptr(sandbox->owners));
	/* Only the supervisor's copy of the view has anything in it. */
	free(take_ptr(sandbox->view));
	drift_release(&sandbox->drift);

	vec_foreach(alias, &sandbox->aliases) {
		free(alias->name);
		free(alias->path);
	}
	vec_release(&sandbox->aliases);
}
