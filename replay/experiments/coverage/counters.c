#include "replay/experiments/coverage/counters.h"

#include <math.h>

#include "analyze/reports/coverage/lcov.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/preload/library.h"
#include "replay/experiments/coverage/preload/protocol.h"

#define GCOV_FOLDER "gcov"
#define FOLDER_LIMIT 1000000

/* A hang is given as long as it had, then halted, and killed once it has had time to save. */
#define HANG_LEAST_SECONDS 1.0
#define HANG_SAVE_SECONDS 3.0

EMBED_LIBRARY(coverage_library, "librefail-coverage.so");

int counters_open(struct counters *counters, const char *scratch, struct catalog *catalog,
		  struct error *err)
{
	counters->gcov.catalog = catalog;
	counters->llvm.catalog = catalog;
	if (counters->tracefile)
		return 0;
	return library_install(&coverage_library, scratch, "refail-coverage.",
			       &counters->library_dir, err);
}

static void release_strings(struct map *map)
{
	map_foreach(entry, map)
		free(entry->pointer);
	map_release(map);
}

void counters_close(struct counters *counters)
{
	tree_discard(&counters->library_dir);
	gcov_reader_release(&counters->gcov);
	llvm_reader_release(&counters->llvm);
	release_strings(&counters->builds);
	release_strings(&counters->digests);
}

static void halt_when_hung(const struct record *record, struct changes *changes)
{
	double seconds = fmax(record->duration ?: record->settings.timeout, HANG_LEAST_SECONDS);
	cleanup_free char *milliseconds = xasprintf("%.0f", seconds * 1000);

	changes_set_env(changes, COVERAGE_HALT_VARIABLE, milliseconds);
	changes_set_timeout(changes, seconds + HANG_SAVE_SECONDS);
}

/* Of its workspace a replay may see only what is staged, so our folders there are staged too. */
static void make_visible(const struct counters *counters, const struct record *record,
			 const char *dir, struct changes *changes)
{
	cleanup_free char *library = path_join(counters->library_dir, coverage_library.name);
	cleanup_free char *placeholder = path_join(dir, coverage_library.name);

	if (record->workspace && path_under(library, record->workspace))
		changes_set_file(changes, library, library);
	if (record->workspace && path_under(dir, record->workspace))
		changes_set_file(changes, placeholder, library);
}

void counters_redirect(const struct counters *counters, const struct record *record,
		       const char *dir, struct changes *changes)
{
	if (counters->tracefile)
		return;
	cleanup_free char *prefix = path_join(dir, GCOV_FOLDER);
	cleanup_free char *profile = path_join(dir, "%p-%m.profraw");
	cleanup_strv struct strv env = { 0 };

	strv_extend(&env, &record->env);
	library_preload(&coverage_library, counters->library_dir, &env);
	changes_set_env(changes, "LD_PRELOAD", env_get(&env, "LD_PRELOAD"));
	changes_set_env(changes, "ASAN_OPTIONS", env_get(&env, "ASAN_OPTIONS"));
	changes_set_env(changes, COVERAGE_DIR_VARIABLE, dir);
	changes_set_env(changes, "GCOV_PREFIX", prefix);
	changes_set_env(changes, "GCOV_PREFIX_STRIP", NULL);
	changes_set_env(changes, "LLVM_PROFILE_FILE", profile);
	make_visible(counters, record, dir, changes);
	if (outcome_was_cut_short(&record->outcome))
		halt_when_hung(record, changes);
}

/* Appends the files under `dir` that end in `suffix`. An empty one was opened but never written. */
static void find_files(const char *dir, const char *suffix, struct strv *paths)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(dir, FOLDER_LIMIT, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(dir, name);
		struct stat status;

		if (lstat(path, &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode))
			find_files(path, suffix, paths);
		else if (status.st_size > 0 && str_ends(name, suffix))
			strv_push(paths, path);
	}
}

static bool has_file(const struct replay_files *files, const char *path)
{
	cleanup_free char *copy = replay_files_find(files, path);

	return file_is_regular(copy);
}

/*
 * The notes stay beside the object file, and so do the counters unless -fprofile-dir moves them.
 * Then gcc puts the object's path below that folder: as it is if it was absolute, and else as one
 * name, with "#" for "/" and "^" for "..".
 */
static char *find_notes(const struct replay_files *files, const char *data)
{
	cleanup_free char *beside =
		xasprintf("%.*s.gcno", (int)(strlen(data) - strlen(".gcda")), data);

	if (*path_basename(beside) == '#') {
		cleanup_free char *slashed = str_substitute(path_basename(beside), "#", "/");
		cleanup_free char *dotted = str_substitute(slashed, "/^", "/..");

		return path_normalize(dotted);
	}
	for (const char *rest = beside; rest; rest = strchr(rest + 1, '/'))
		if (has_file(files, rest))
			return xstrdup(rest);
	return take_ptr(beside);
}

static int read_gcov(struct counters *counters, const char *dir, const struct replay_files *files,
		     struct coverage *coverage, struct error *err)
{
	cleanup_free char *prefix = path_join(dir, GCOV_FOLDER);
	cleanup_strv struct strv paths = { 0 };
	int r = 0;

	find_files(prefix, ".gcda", &paths);
	for (size_t i = 0; i < paths.count && r == 0; i++) {
		cleanup_free char *notes = find_notes(files, paths.items[i] + strlen(prefix));
		cleanup_free char *made = replay_files_made(files, notes);
		cleanup_free char *seen = replay_files_find(files, notes);
		cleanup_strv struct strv copies = { 0 };

		strv_push(&copies, seen);
		strv_push_unique(&copies, notes);
		/* What a test compiles for itself is no part of a build that the runs share. */
		r = gcov_read(&counters->gcov, paths.items[i], made ?: notes, &copies, coverage,
			      err);
	}
	return r;
}

static int check_same_build(struct counters *counters, const struct replay_files *files,
			    const char *path, struct error *err)
{
	cleanup_free char *made = replay_files_made(files, path);
	cleanup_free char *copy = replay_files_find(files, path);
	struct digest digest;

	if (made)
		return 0;
	struct map_entry *hashed = map_add(&counters->digests, copy, NULL);

	if (!hashed->pointer) {
		int r = digest_of_file(copy, &digest, err);

		if (r < 0)
			return r;
		hashed->pointer = xstrdup(digest.hex);
	}
	struct map_entry *first = map_add(&counters->builds, path, NULL);

	if (!first->pointer)
		first->pointer = xstrdup(hashed->pointer);
	if (!str_equal(first->pointer, hashed->pointer))
		return error_say(err, ESTALE, "%s differs from one run's build to another's", path);
	return 0;
}

static int read_llvm(struct counters *counters, const char *dir, const struct replay_files *files,
		     struct coverage *coverage, struct error *err)
{
	cleanup_free char *list = path_join(dir, COVERAGE_OBJECTS_FILE);
	cleanup_free char *merged = path_join(dir, "merged.profdata");
	cleanup_buf struct buf text = { 0 };
	cleanup_strv struct strv objects = { 0 };
	struct llvm_run run = { .merged = merged, .dir = files->original->cwd ?: "/" };
	int r = 0;

	find_files(dir, ".profraw", &run.profiles);
	if (file_read(list, 64 * MIB, &text, NULL) == 0)
		strv_split(&objects, buf_str(&text), "\n");
	else if (files->replay->program.path) /* a static program, which loads no library */
		strv_push(&objects, files->replay->program.path);
	for (size_t i = 0; i < objects.count && run.profiles.count && r == 0; i++) {
		cleanup_free char *path = replay_files_recorded_path(files, objects.items[i]);
		cleanup_free char *copy = replay_files_find(files, path);

		strv_push_unique(&run.objects, copy);
		r = check_same_build(counters, files, path, err);
	}
	if (r == 0 && run.objects.count)
		r = llvm_read(&counters->llvm, &run, coverage, err);
	strv_release(&run.profiles);
	strv_release(&run.objects);
	return r;
}

static int read_tracefile(struct counters *counters, const struct replay_files *files,
			  struct coverage *coverage, struct error *err)
{
	const struct record *record = files->original;
	cleanup_free char *joined = path_join(record->cwd ?: "/", counters->tracefile);
	cleanup_free char *path = path_normalize(joined);
	cleanup_free char *made = replay_files_made(files, path);
	int r = 0;

	if (!made)
		return error_say(err, ENODATA, "it did not write %s", counters->tracefile);
	if (record->program.path)
		r = check_same_build(counters, files, record->program.path, err);
	return r < 0 ? r
		     : lcov_read_file(made, record->cwd ?: "/", counters->gcov.catalog, coverage,
				      err);
}

int counters_read(struct counters *counters, const char *dir, const struct replay_files *files,
		  struct coverage *coverage, struct error *err)
{
	int r = counters->tracefile ? read_tracefile(counters, files, coverage, err)
				    : read_gcov(counters, dir, files, coverage, err);

	if (r == 0)
		r = read_llvm(counters, dir, files, coverage, err);
	if (r == 0 && coverage->count == 0)
		return error_say(err, ENODATA, "it left no coverage counters");
	if (r == 0)
		coverage_add_stop_lines(coverage, counters->gcov.catalog);
	return r;
}
