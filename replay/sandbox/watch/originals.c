#include "replay/sandbox/watch/originals.h"

#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/view.h"

static char *key_of(const struct stat *status)
{
	return xasprintf("%jx %jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static struct map_entry *find_entry(const struct originals *originals, const struct stat *copy)
{
	cleanup_free char *key = originals->by_copy.count > 0 ? key_of(copy) : NULL;

	return key ? map_find(&originals->by_copy, key) : NULL;
}

static void clear_entry(struct map_entry *entry)
{
	struct original *original = entry ? take_ptr(entry->pointer) : NULL;

	if (original)
		free(original->host);
	free(original);
}

const struct original *originals_find(const struct originals *originals, const struct stat *copy)
{
	const struct map_entry *entry = find_entry(originals, copy);

	return entry ? entry->pointer : NULL;
}

struct original originals_describe(const struct originals *originals, const char *path,
				   const struct stat *status)
{
	const struct original *known = originals_find(originals, status);

	return known ? *known
		     : (struct original){ .owner = owners_of_path(originals->sandbox->owners, path,
								  status),
					  .device = status->st_dev,
					  .inode = status->st_ino };
}

/* An overlay shows a copy with the inode that it had below, until the kernel forgets that. */
static struct stat as_seen_later(const struct originals *originals, const char *path,
				 struct stat copy)
{
	if (originals->sandbox->view)
		copy.st_ino = view_upper_inode(originals->sandbox->view, path) ?: copy.st_ino;
	return copy;
}

static void put(struct originals *originals, const struct stat *copy, struct original original)
{
	cleanup_free char *key = key_of(copy);
	struct map_entry *entry = map_add(&originals->by_copy, key, NULL);

	original.host = xstrdup_or_null(original.host);
	clear_entry(entry);
	entry->pointer = memcpy(xmalloc(sizeof(original)), &original, sizeof(original));
}

void originals_note(struct originals *originals, const char *path, struct original original)
{
	cleanup_free char *host = xstrdup_or_null(original.host);
	struct stat copy;

	if (lstat(path, &copy) < 0)
		return;
	struct stat later = as_seen_later(originals, path, copy);

	/* It may have belonged to an entry that is now replaced. */
	original.host = host;
	put(originals, &copy, original);
	put(originals, &later, original);
}

void originals_forget(struct originals *originals, const char *path, const struct stat *copy)
{
	if (!originals_find(originals, copy) || (!S_ISDIR(copy->st_mode) && copy->st_nlink > 1))
		return;
	struct stat later = as_seen_later(originals, path, *copy);

	clear_entry(find_entry(originals, copy));
	clear_entry(find_entry(originals, &later));
}

/* The manifest has no owners, so they are today's. `entry` is NULL for a cover outside the areas.
 */
static void note_staged(struct originals *originals, const char *path, const struct entry *entry)
{
	const struct sandbox *sandbox = originals->sandbox;
	cleanup_free char *host = sandbox_host_path(sandbox, path);
	cleanup_free char *seen = sandbox->is_plain ? layout_staged(sandbox, path) : xstrdup(path);
	struct stat real;
	struct stat copy;

	if (lstat(host, &real) < 0 || (entry && real.st_ino != entry->inode) ||
	    lstat(seen, &copy) < 0 || (real.st_uid == copy.st_uid && real.st_gid == copy.st_gid))
		return;
	struct original original = { .owner = owners_of_path(sandbox->owners, host, &real),
				     .device = copy.st_dev,
				     .inode = copy.st_ino };

	if (entry && original.owner.user != geteuid())
		original.host = host;
	originals_note(originals, seen, original);
}

void originals_note_covers(struct originals *originals)
{
	const struct sandbox *sandbox = originals->sandbox;

	if (!sandbox->owners->helper)
		return;
	for (size_t i = originals->known_covers; i < sandbox->view->covers.count; i++)
		if (!layout_covers(sandbox, sandbox->view->covers.items[i].path))
			note_staged(originals, sandbox->view->covers.items[i].path, NULL);
	originals->known_covers = sandbox->view->covers.count;
}

void originals_init(struct originals *originals, const struct sandbox *sandbox)
{
	*originals = (struct originals){ .sandbox = sandbox };
	originals_note_covers(originals);
	/* Whoever replays a colleague's record takes the colleague's place as the owner. */
	if (!sandbox->is_watched || sandbox->is_privileged || !sandbox->is_own_record)
		return;
	vec_foreach(entry, &sandbox->record->manifest)
		if (entry->role == ROLE_INPUT && !entry->system &&
		    layout_covers(sandbox, entry->path) &&
		    !map_find(&sandbox->in_place, entry->path))
			note_staged(originals, entry->path, entry);
}

void originals_release(struct originals *originals)
{
	map_foreach(entry, &originals->by_copy)
		clear_entry(entry);
	map_release(&originals->by_copy);
}

static bool is_ours(const struct originals *originals, const char *path, const struct stat *status)
{
	return originals_describe(originals, path, status).owner.user == geteuid();
}

/* In a folder such as /tmp, only the owner of a name or of the folder may take the name away. */
static bool is_stuck(const struct originals *originals, const struct request *request,
		     const char *folder, const struct stat *status)
{
	if (!request->exists || !(status->st_mode & S_ISVTX) || geteuid() == 0 ||
	    is_ours(originals, request->path, &request->status))
		return false;
	cleanup_free char *recorded = layout_recorded(originals->sandbox, folder);
	cleanup_free char *host = sandbox_host_path(originals->sandbox, recorded);
	struct stat real;

	return lstat(host, &real) == 0 && !is_ours(originals, host, &real);
}

int originals_refusal(const struct originals *originals, const struct request *request)
{
	cleanup_free char *folder = path_dirname(request->path);
	struct stat status = request->status;

	if (!request_changes(request) ||
	    (request_changes_folder(request) && lstat(folder, &status) < 0))
		return 0;
	const struct original *original = originals_find(originals, &status);
	int r = original && original->host
			? host_refusal(originals->sandbox, request, original->host)
			: 0;

	if (r == 0 && request_changes_folder(request) &&
	    is_stuck(originals, request, folder, &status))
		return -EPERM;
	return r;
}
