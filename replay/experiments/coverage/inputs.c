#include "replay/experiments/coverage/inputs.h"

#include "analyze/reports/coverage/lcov.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"

#define FOLDER_LIMIT 1000000

int input_run_open(struct input_run *run, struct error *err)
{
	if (run->loaded)
		return 0;
	cleanup_free struct loaded_record *loaded = xcalloc(1, sizeof(*loaded));
	int r = loaded_record_open(run->path, loaded, err);

	if (r < 0)
		return r;
	run->loaded = take_ptr(loaded);
	return run->test ? loaded_record_follow(run->loaded, run->test, err) : 0;
}

static void release_subject(struct input_run *run)
{
	if (run->loaded)
		loaded_record_release(run->loaded);
	free(take_ptr(run->loaded));
}

void input_run_close(struct input_run *run)
{
	if (run->loaded && !run->loaded->scratch)
		release_subject(run);
}

static void input_run_release(struct input_run *run)
{
	release_subject(run);
	if (run->selector)
		case_selector_release(run->selector);
	free(run->selector);
	free(run->path);
	free(run->test);
	free(run->name);
}

static int add_record(struct inputs *inputs, const char *path, struct map *seen, struct error *err)
{
	cleanup_free char *resolved = path_resolve(path);
	struct input_run run = { .path = xstrdup(path) };
	bool is_new;

	map_add(seen, resolved, &is_new);
	int r = is_new ? input_run_open(&run, err) : 0;

	if (!run.loaded || run.loaded->analysis.skipped) {
		input_run_release(&run);
		return r;
	}
	run.failed = run.loaded->analysis.failed;
	inputs->failed_count += run.failed;
	input_run_close(&run);
	vec_push(inputs, run);
	return 0;
}

static int add_root(struct inputs *inputs, const char *root, struct map *seen, struct error *err)
{
	cleanup_strv struct strv dirs = { 0 };
	int r = pack_find_records(root, &dirs, err);

	if (r < 0)
		return r;
	if (dirs.count == 0)
		return error_say(err, ENOENT,
				 "%s holds no records; make some with 'refail record --in'", root);
	strv_foreach(dir, &dirs) {
		struct error why;

		if (add_record(inputs, dir, seen, &why) < 0) {
			strv_push(&inputs->unreadable, dir);
			strv_push(&inputs->unreadable, why.message);
		}
	}
	return 0;
}

int inputs_add_records(struct inputs *inputs, const struct strv *paths, struct error *err)
{
	cleanup_map struct map seen = { 0 };

	strv_foreach(path, paths) {
		int r = file_is_directory(path) && !record_exists(path)
				? add_root(inputs, path, &seen, err)
				: add_record(inputs, path, &seen, err);

		if (r < 0)
			return r;
	}
	return 0;
}

static int add_tracefile_folder(struct strv *tracefiles, const char *dir, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	size_t before = tracefiles->count;
	int r = dir_list(dir, FOLDER_LIMIT, &names, err);

	strv_foreach(name, &names)
		if (str_ends(name, ".info") || str_ends(name, ".lcov"))
			strv_push_owned(tracefiles, path_join(dir, name));
	if (r == 0 && tracefiles->count == before)
		return error_say(err, ENOENT, "%s holds no *.info or *.lcov tracefile", dir);
	return r;
}

int inputs_add_tracefiles(struct inputs *inputs, const struct strv *paths, bool failed,
			  struct error *err)
{
	struct strv *tracefiles =
		failed ? &inputs->failing_tracefiles : &inputs->passing_tracefiles;
	int r = 0;

	for (size_t i = 0; i < paths->count && r == 0; i++) {
		if (file_is_directory(paths->items[i]))
			r = add_tracefile_folder(tracefiles, paths->items[i], err);
		else
			strv_push(tracefiles, paths->items[i]);
	}
	return r;
}

int inputs_read_tracefiles(const struct inputs *inputs, bool failed,
			   struct localization *localization, struct error *err)
{
	cleanup_free char *here = path_resolve(".");

	strv_foreach(path, failed ? &inputs->failing_tracefiles : &inputs->passing_tracefiles) {
		cleanup_coverage struct coverage coverage = { 0 };
		struct observation run = { .name = path, .coverage = &coverage };
		int r = lcov_read_file(path, here, &localization->catalog, &coverage, err);

		if (r < 0)
			return r;
		if (coverage.count == 0)
			localization_leave_out(localization, path, "it shows no executed line");
		else if (failed)
			localization_add_failing(localization, &run);
		else
			localization_add_passing(localization, &run);
	}
	return 0;
}

void inputs_release(struct inputs *inputs)
{
	vec_foreach(run, inputs)
		input_run_release(run);
	vec_release(inputs);
	strv_release(&inputs->failing_tracefiles);
	strv_release(&inputs->passing_tracefiles);
	strv_release(&inputs->unreadable);
}
