#include "replay/core/outputs.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "replay/sandbox/sandbox.h"

/* A staged file bears the night's date, so one from during the replay is the replay's work. */
static void find_below(const struct record *replayed, const char *path, struct output_files *out)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (lstat(path, &status) < 0)
		return;
	int64_t written_ns = timespec_to_ns(status.st_mtim);

	if (S_ISREG(status.st_mode) && written_ns >= replayed->started_ns &&
	    written_ns <= clock_wall_ns())
		vec_push(out, (struct output_file){ xstrdup(path), (uint64_t)status.st_size });
	if (S_ISDIR(status.st_mode))
		dir_list(path, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		find_below(replayed, child, out);
	}
}

static int compare_largest_first(const void *a, const void *b)
{
	const struct output_file *left = a, *right = b;

	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return strcmp(left->path, right->path);
}

void output_files_find(const struct record *replayed, struct output_files *out)
{
	static const char *const trees[] = { "work", "root", SANDBOX_ELSEWHERE };

	array_foreach(tree, trees) {
		cleanup_free char *path = record_path(replayed, *tree);

		find_below(replayed, path, out);
	}
	if (out->count > 0)
		qsort(out->items, out->count, sizeof(*out->items), compare_largest_first);
}

json_t *output_files_to_json(const struct output_files *files)
{
	json_t *json = json_array();

	vec_foreach(file, files)
		json_append(json, json_pack("{s:o, s:I}", "path", json_text(file->path), "size",
					    (json_int_t)file->size));
	return json;
}

void output_files_release(struct output_files *files)
{
	vec_foreach(file, files)
		free(file->path);
	vec_release(files);
}
