#include "replay/experiments/bisect/held.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/git/git.h"

/* Leaves nothing at TOP/NAME, and only real folders on the way there. */
static int make_room(const char *top, const char *name, struct error *err)
{
	cleanup_free char *path = path_join(top, name);
	struct stat status;
	int r = 0;

	for (const char *slash = name; r == 0 && (slash = strchr(slash + 1, '/'));) {
		cleanup_free char *folder = xasprintf("%s/%.*s", top, (int)(slash - name), name);

		if (lstat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
			r = tree_remove(folder, err);
	}
	if (r == 0 && file_exists(path))
		r = tree_remove(path, err);
	return r < 0 ? r : dir_create_parent(path, err);
}

/* `entry` is the record's, if `source` is its kept copy. Returns 1. */
static int hold_file(struct held *held, const char *name, const char *source,
		     const struct entry *entry, struct error *err)
{
	cleanup_free char *copy = path_join(held->dir, name);
	cleanup_free char *target = file_link_target(source);
	struct digest digest = { 0 };
	int r = make_room(held->dir, name, err);

	if (r < 0 || (r = tree_copy(source, copy, err)) < 0)
		return r;
	if (entry && chmod(copy, entry->mode | S_IRUSR) < 0)
		return error_set(err, errno, "cannot write %s", copy);
	if (!target && (r = digest_of_file(copy, &digest, err)) < 0)
		return r;
	cleanup_free char *chain =
		xasprintf("%s %s %s", held->digest.hex, name, target ?: digest.hex);

	held->digest = digest_of_bytes(chain, strlen(chain));
	strv_push(&held->names, name);
	return 1;
}

static bool is_binary(const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	cleanup_image struct image image = fd < 0 ? (struct image){ 0 } : image_read(fd);

	return image.is_elf;
}

/* These two return whether there was anything to hold, or a negative error. */
static int hold_todays(struct held *held, const char *repository, const char *name,
		       struct error *err)
{
	cleanup_free char *path = path_join(repository, name);
	cleanup_free char *pathspec = xasprintf(":(literal)%s", name);
	cleanup_strv struct strv files = { 0 };
	int r = 0;

	if (!file_is_directory(path))
		return file_exists(path) ? hold_file(held, name, path, NULL, err) : 0;
	git_list(repository, TOOL_ARGV("ls-files", "-z", "--recurse-submodules", "--", pathspec),
		 &files);
	size_t tracked = files.count;

	git_list(repository,
		 TOOL_ARGV("ls-files", "-z", "--others", "--exclude-standard", "--", pathspec),
		 &files);
	for (size_t i = 0; r >= 0 && i < files.count; i++) {
		cleanup_free char *source = path_join(repository, files.items[i]);
		struct stat status;

		if (lstat(source, &status) == 0 && !S_ISDIR(status.st_mode) &&
		    (i < tracked || !is_binary(source)))
			r = hold_file(held, files.items[i], source, NULL, err);
	}
	return r;
}

static bool is_ignored(const char *repository, const char *name)
{
	return git_run(repository, TOOL_ARGV("check-ignore", "--quiet", "--", name), NULL, NULL) ==
	       0;
}

static int hold_recorded(struct held *held, const char *repository, const struct record *record,
			 const char *name, struct error *err)
{
	cleanup_free char *path = path_join(record->workspace, name);
	int r = 0;

	vec_foreach(entry, &record->manifest) {
		const char *below = path_under(entry->path, path);
		const char *own_name = path_under(entry->path, record->workspace);

		if (r < 0 || !below || entry->type != ENTRY_FILE || !entry_existed(entry))
			continue;
		cleanup_free char *source =
			entry_is_kept_file(entry) ? record_kept_path(record, entry) : NULL;

		if (*below && ((source && is_binary(source)) || is_ignored(repository, own_name)))
			continue;
		r = source ? hold_file(held, own_name, source, entry, err)
			   : error_say(err, ENOENT, "the record did not keep %s (%s)", own_name,
				       entry->reason ?: "not kept");
	}
	return r;
}

/* The names, relative to the top, that `path` may mean: the likelier first. */
static void list_meanings(const char *repository, const struct record *record, const char *path,
			  struct strv *names)
{
	cleanup_free char *here = path_resolve(".");
	const char *const starts[] = { here, repository };

	array_foreach(start, starts) {
		cleanup_free char *joined = path_join(*start, path);
		cleanup_free char *whole = path_normalize(joined);
		const char *name =
			path_under(whole, repository) ?: path_under(whole, record->workspace);

		if (name && *name && !path_under(name, ".git"))
			strv_push_unique(names, name);
	}
}

int held_add(struct held *held, const char *repository, const struct record *record,
	     const char *path, enum held_source source, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int r = held->dir ? 0 : dir_create_temporary("refail-held", &held->dir, err);

	list_meanings(repository, record, path, &names);
	if (names.count == 0)
		return error_say(err, EINVAL, "cannot hold %s: name a file or a folder inside %s",
				 path, repository);
	for (size_t i = 0; r == 0 && source == HELD_TODAY && i < names.count; i++)
		r = hold_todays(held, repository, names.items[i], err);
	for (size_t i = 0; r == 0 && i < names.count; i++)
		r = hold_recorded(held, repository, record, names.items[i], err);
	if (r == 0)
		return error_say(err, ENOENT, "cannot hold %s: there is no such file in %s", path,
				 source == HELD_TODAY ? "the repository or the record"
						      : "the record");
	return r < 0 ? error_wrap(err, r, "cannot hold %s", path) : 0;
}

/* A copy keeps its old date, so make builds anew any product of a build that is among them. */
int held_lay_over(const struct held *held, const char *checkout, struct error *err)
{
	strv_foreach(name, &held->names) {
		cleanup_free char *from = path_join(held->dir, name);
		cleanup_free char *to = path_join(checkout, name);
		int r = make_room(checkout, name, err);

		if (r < 0 || (r = tree_copy(from, to, err)) < 0)
			return r;
	}
	return 0;
}

void held_release(struct held *held)
{
	tree_discard(&held->dir);
	strv_release(&held->names);
}
