#include "capture/aspects/files.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"

#define PERMISSIONS 0777

char *entry_describe(const struct entry *entry)
{
	if (!entry || !entry_existed(entry))
		return NULL;
	if (entry->type == ENTRY_LINK)
		return xasprintf("a link to %s", entry->target ?: "somewhere");
	if (entry->type != ENTRY_FILE)
		return xstrdup(entry->type == ENTRY_DIRECTORY ? "a folder" : "a special file");
	cleanup_free char *size = format_size(entry->size);
	cleanup_free char *time = format_utc(entry->mtime_ns);

	return digest_known(&entry->digest) ? xasprintf("%s, sha256 %.12s", size, entry->digest.hex)
					    : xasprintf("%s, %s", size, time);
}

bool manifest_shows_absent(const struct manifest *manifest, const char *path)
{
	const struct entry *entry = manifest_find(manifest, path);

	if (entry)
		return !entry_existed(entry);
	cleanup_free char *folder = path_dirname(path);

	entry = manifest_find(manifest, folder);
	return (entry && entry->listed) ||
	       (!str_equal(folder, path) && manifest_shows_absent(manifest, folder));
}

static bool is_comparable(const struct entry *entry)
{
	return entry && entry_existed(entry) &&
	       (entry->type == ENTRY_FILE || entry->type == ENTRY_LINK);
}

static bool have_same_contents(const struct entry *a, const struct entry *b)
{
	if (a->type != b->type || a->type == ENTRY_LINK)
		return a->type == b->type && str_equal(a->target, b->target);
	if (digest_known(&a->digest) && digest_known(&b->digest))
		return digest_equal(&a->digest, &b->digest);
	return a->size == b->size && a->mtime_ns == b->mtime_ns;
}

/* A link that leads elsewhere, such as that of a library, is tried as the file it leads to. */
static const struct entry *find_contents(const struct manifest *manifest, const struct entry *entry)
{
	if (entry->type == ENTRY_LINK && entry->target) {
		cleanup_free char *folder = path_dirname(entry->path);
		cleanup_free char *joined = path_join(folder, entry->target);
		cleanup_free char *destination = path_normalize(joined);

		entry = manifest_find(manifest, destination);
	}
	return entry && entry_is_kept_file(entry) ? entry : NULL;
}

/* Either entry is NULL where its run had nothing. */
static void compare_entries(const struct entry *in_a, const struct record *b,
			    const struct entry *in_b, struct differences *out)
{
	bool is_same = in_a && in_b && have_same_contents(in_a, in_b);

	if (is_same && (in_a->type == ENTRY_LINK || !((in_a->mode ^ in_b->mode) & PERMISSIONS)))
		return;
	const struct entry *either = in_a ?: in_b;
	const struct entry *contents = in_b ? find_contents(&b->manifest, in_b) : NULL;
	struct difference *difference =
		differences_add(out, ASPECT_FILE, "file", either->path, NULL, NULL);

	difference->a =
		is_same ? xasprintf("mode %03o", in_a->mode & PERMISSIONS) : entry_describe(in_a);
	difference->b =
		is_same ? xasprintf("mode %03o", in_b->mode & PERMISSIONS) : entry_describe(in_b);
	if (either->system || !(either->needed || (in_b && in_b->needed)))
		difference->severity = SEVERITY_SUSPECT;
	/* Both states must be at hand: a replay has only today's version of a file that is not
	 * kept. */
	difference->restorable =
		(!in_b || contents) &&
		(!in_a || entry_is_kept_file(in_a) || (in_a->type == ENTRY_LINK && !in_a->system));
	if (contents) {
		difference->setting = record_kept_path(b, contents);
		difference->mode = contents->mode & PERMISSIONS;
	}
}

void files_compare(const struct record *a, const struct record *b, struct differences *out)
{
	vec_foreach(in_a, &a->manifest) {
		const struct entry *in_b = manifest_find(&b->manifest, in_a->path);

		if (!is_comparable(in_a))
			continue;
		if (is_comparable(in_b))
			compare_entries(in_a, b, in_b, out);
		else if (manifest_shows_absent(&b->manifest, in_a->path))
			compare_entries(in_a, b, NULL, out);
	}
	vec_foreach(in_b, &b->manifest)
		if (is_comparable(in_b) && manifest_shows_absent(&a->manifest, in_b->path))
			compare_entries(NULL, b, in_b, out);
}
