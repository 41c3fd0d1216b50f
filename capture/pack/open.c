/* Packs as operands. Declared in pack.h. */
#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "capture/record/record.h"

/* From a pack's resolved path to its folder, since a command may open each record in it. */
static struct map unpacked;

bool pack_recognize(const char *path)
{
	cleanup_free char *parent = path_dirname(path);

	return pack_is_file(path) || (!file_exists(path) && pack_is_file(parent));
}

static int unpack_once(const char *file, char **ret_dir, struct error *err)
{
	cleanup_free char *resolved = path_resolve(file);
	struct map_entry *known = map_add(&unpacked, resolved, NULL);
	cleanup_tree char *scratch = NULL;
	int r = known->pointer ? 0 : dir_create_temporary("refail-pack", &scratch, err);

	if (r < 0)
		return r;
	cleanup_free char *dir = path_join(known->pointer ?: scratch, "record");

	if (!known->pointer) {
		if ((r = dir_create(dir, err)) < 0 || (r = pack_extract(file, dir, err)) < 0)
			return r;
		known->pointer = take_ptr(scratch);
	}
	*ret_dir = take_ptr(dir);
	return 0;
}

int pack_open(const char *path, char **ret_dir, struct error *err)
{
	if (file_exists(path))
		return unpack_once(path, ret_dir, err);
	cleanup_free char *normal = path_normalize(path);
	cleanup_free char *file = path_dirname(normal);
	cleanup_free char *root = NULL;
	int r = unpack_once(file, &root, err);

	if (r < 0)
		return r;
	cleanup_free char *dir = path_join(root, path_basename(normal));

	if (!record_exists(dir))
		return error_say(err, ENOENT,
				 "the pack %s has no record %s; 'refail triage' lists them", file,
				 path_basename(normal));
	*ret_dir = take_ptr(dir);
	return 0;
}

int pack_open_record(const char *path, char **ret_dir, struct error *err)
{
	cleanup_strv struct strv dirs = { 0 };
	cleanup_free char *root = NULL;
	int r = pack_open(path, &root, err);

	if (r < 0 || (r = record_find_all(root, &dirs, err)) < 0)
		return r;
	if (dirs.count != 1)
		return error_say(
			err, EINVAL, "the pack %s holds %zu records; name one, such as %s/%s", path,
			dirs.count, path, dirs.count ? path_basename(dirs.items[0]) : "NAME");
	*ret_dir = xstrdup(dirs.items[0]);
	return 0;
}

int pack_find_records(const char *root, struct strv *paths, struct error *err)
{
	cleanup_strv struct strv dirs = { 0 };
	cleanup_free char *folder = NULL;

	if (!pack_recognize(root))
		return record_find_all(root, paths, err);
	int r = pack_open(root, &folder, err);

	if (r < 0 || (r = record_find_all(folder, &dirs, err)) < 0)
		return r;
	strv_foreach(dir, &dirs)
		strv_push_owned(paths, str_equal(dir, folder)
					       ? xstrdup(root)
					       : path_join(root, path_basename(dir)));
	return 0;
}
