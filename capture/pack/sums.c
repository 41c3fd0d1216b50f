#include "capture/pack/sums.h"

int sums_get(struct sums *sums, const char *path, struct stat *ret_status, struct digest *ret,
	     struct error *err)
{
	if (stat(path, ret_status) < 0)
		return error_set(err, errno, "cannot read %s", path);
	cleanup_free char *key =
		xasprintf("%jx:%jx", (uintmax_t)ret_status->st_dev, (uintmax_t)ret_status->st_ino);
	const struct map_entry *known = map_find(&sums->by_inode, key);

	if (known) {
		*ret = sums->items[known->index];
		return 0;
	}
	int r = digest_of_file(path, ret, err);

	if (r == 0 && ret_status->st_nlink > 1) {
		map_add(&sums->by_inode, key, NULL)->index = sums->count;
		vec_push(sums, *ret);
	}
	return r;
}

void sums_release(struct sums *sums)
{
	vec_release(sums);
	map_release(&sums->by_inode);
}
