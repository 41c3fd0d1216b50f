/*
 * In order of importance, since the budget runs out: what tracing saw, the program and its
 * libraries, the named files, the files that those mention, and then the folders, nearest first.
 */
#include "capture/keep/collect.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/keep/mentions.h"
#include "capture/keep/program.h"
#include "capture/keep/visit.h"

#define MOST_INTERPRETERS 4
#define MOST_READ_FOR_MENTIONS 64
#define MOST_NAMES_IN_FAR_FOLDER 256

/* The folders that the run made on the way to a path are its outputs too. */
static void visit_new_folders_above(struct survey *survey, const char *path)
{
	cleanup_free char *folder = path_dirname(path);
	struct stat status;

	for (; !str_equal(folder, "/") &&
	       timeline_origin(&survey->timeline, folder, &status) == ORIGIN_CREATED;
	     str_replace(&folder, path_dirname(folder)))
		visit(survey, folder, CLAIM_NEARBY);
}

static struct entry *visit_needed(struct survey *survey, const char *path, enum claim claim)
{
	cleanup_free char *real = path_follow(path, survey->manifest);

	if (path_is_virtual(real) || path_under(real, survey->record->dir))
		return NULL;
	visit_new_folders_above(survey, real);
	struct entry *entry = visit(survey, real, claim);

	entry->needed = true;
	return entry;
}

static void visit_code(struct survey *survey, const char *path, enum claim claim, int depth)
{
	const struct record *record = survey->record;
	cleanup_fd int fd = file_open_regular(path, NULL);
	cleanup_image struct image image = image_read(fd);
	cleanup_strv struct strv libraries = { 0 };
	struct entry *entry = visit_needed(survey, path, claim);

	if (!entry || !entry_existed(entry) || !image.interpreter || depth > MOST_INTERPRETERS)
		return;
	cleanup_free char *real = xstrdup(entry->path);
	cleanup_free char *interpreter = path_join(record->cwd, image.interpreter);

	if (!image.is_elf) {
		visit_code(survey, interpreter, CLAIM_CODE, depth + 1);
		if (image.argument && str_equal(path_basename(interpreter), "env")) {
			cleanup_free char *found =
				program_find(image.argument, &record->env, record->cwd);

			if (found)
				visit_code(survey, found, CLAIM_CODE, depth + 1);
		}
		return;
	}
	strv_push(&libraries, interpreter);
	if (survey->depth == COLLECT_CONTENTS)
		image_list_libraries(&image, real, &record->env, record->cwd, &libraries);
	strv_foreach(library, &libraries) {
		entry = visit_needed(survey, library, CLAIM_CODE);
		if (entry)
			entry->library = true;
	}
}

static void enqueue(struct survey *survey, const char *path, enum claim claim)
{
	vec_push(&survey->queue, (struct folder){ xstrdup(path), claim });
}

static bool is_executable_file(const char *path)
{
	return file_is_regular(path) && access(path, X_OK) == 0;
}

/* "/", "/tmp" and the like are named all the time, and are nobody's input. */
static bool is_too_wide(const struct survey *survey, const char *folder)
{
	cleanup_free char *parent = path_dirname(folder);

	return str_equal(parent, "/") || path_is_system(folder) ||
	       path_under(survey->record->workspace, folder);
}

/* A named path whose very folder was missing must stay missing, whatever the morning brings. */
static void visit_missing_folder(struct survey *survey, const char *path)
{
	cleanup_free char *missing = xstrdup(path);
	cleanup_free char *parent = path_dirname(path);

	while (!file_exists(parent)) {
		str_replace(&missing, take_ptr(parent));
		parent = path_dirname(missing);
	}
	if (!str_equal(parent, "/") && !path_is_system(missing) && file_is_directory(parent))
		visit(survey, missing, CLAIM_NEARBY);
}

static void visit_named(struct survey *survey, const struct named_path *named)
{
	enum claim claim = named->by == NAMED_BY_OPTION	    ? CLAIM_INPUT
			   : named->by == NAMED_BY_ARGUMENT ? CLAIM_NAMED
							    : CLAIM_VARIABLE;
	cleanup_free char *real = path_resolve(named->path);
	cleanup_free char *folder = path_dirname(real);
	bool is_folder = file_is_directory(real);

	if (!file_exists(named->path) && !find_held(survey, real) &&
	    !(named->has_slash && file_is_directory(folder) && !str_equal(folder, "/"))) {
		if (named->has_slash && claim != CLAIM_VARIABLE)
			visit_missing_folder(survey, real);
		return;
	}
	if (is_folder && claim != CLAIM_INPUT && is_too_wide(survey, real))
		return;
	if (claim != CLAIM_VARIABLE && is_executable_file(real))
		visit_code(survey, named->path, MAX_OF(claim, CLAIM_CODE), 0);
	const struct entry *entry = visit_needed(survey, named->path, claim);

	if (entry && is_folder && entry->role == ROLE_INPUT)
		enqueue(survey, entry->path,
			claim == CLAIM_INPUT	  ? claim
			: claim == CLAIM_VARIABLE ? CLAIM_FAR
						  : CLAIM_NEARBY);
}

/* A path that the run may have used. Returns its entry, or NULL if there is nothing of interest. */
static struct entry *visit_possible(struct survey *survey, const char *path, enum claim claim)
{
	cleanup_free char *real = access(path, F_OK) == 0 ? path_resolve(path) : NULL;

	if (!real || path_is_virtual(path) || path_is_system(real) ||
	    path_under(real, survey->record->dir) ||
	    (claim != CLAIM_NONE && survey->manifest->count >= MOST_SURVEYED) ||
	    strstr(real, "/.git/") || (file_is_directory(real) && is_too_wide(survey, real)))
		return NULL;
	free(path_follow(path, survey->manifest));
	visit_new_folders_above(survey, real);
	return visit(survey, real, claim);
}

static bool may_mention_files(const struct entry *entry)
{
	return entry->type == ENTRY_FILE && entry_existed(entry) && !entry->system &&
	       !entry->library && entry->size <= LARGEST_READ_FOR_MENTIONS;
}

static void visit_possible_libraries(struct survey *survey, const char *program)
{
	cleanup_fd int fd = file_open_regular(program, NULL);
	cleanup_image struct image image = image_read(fd);
	cleanup_strv struct strv libraries = { 0 };

	if (image.is_elf && image.interpreter)
		image_list_libraries(&image, program, &survey->record->env, survey->record->cwd,
				     &libraries);
	strv_foreach(library, &libraries) {
		struct entry *entry = visit_possible(survey, library, CLAIM_MENTIONED);

		if (entry)
			entry->library = true;
	}
}

static void visit_mentions_of(struct survey *survey, const char *file, struct strv *to_read,
			      struct strv *programs)
{
	cleanup(named_paths_release) struct named_paths paths = { 0 };

	mentions_in_file(survey->record, &survey->timeline, file, &paths, &survey->sites);
	vec_foreach(named, &paths) {
		const struct entry *entry = visit_possible(survey, named->path, CLAIM_MENTIONED);

		if (entry && entry->type == ENTRY_DIRECTORY && entry->role == ROLE_INPUT)
			enqueue(survey, entry->path, CLAIM_FAR);
		else if (entry && named->by == NAMED_BY_FILE && may_mention_files(entry) &&
			 to_read->count < MOST_READ_FOR_MENTIONS)
			strv_push_unique(to_read, entry->path);
		if (entry && entry_is_kept_file(entry) && (entry->mode & 0111) && !entry->needed)
			strv_push_unique(programs, entry->path);
	}
}

/* From the named files to those that they mention, and on: a file list may include another. */
static void visit_mentions(struct survey *survey)
{
	const struct record *record = survey->record;
	cleanup_strv struct strv to_read = { 0 };
	cleanup_strv struct strv programs = { 0 };

	vec_foreach(entry, survey->manifest)
		if (entry->needed && may_mention_files(entry))
			strv_push(&to_read, entry->path);
	if (str_equal(path_basename(record->argv.items[0]), "make"))
		strv_push_owned(&to_read, path_join(record->cwd, "Makefile"));
	for (size_t i = 0; i < to_read.count && i < MOST_READ_FOR_MENTIONS; i++)
		visit_mentions_of(survey, to_read.items[i], &to_read, &programs);
	for (size_t i = 0; i < programs.count && i < MOST_READ_FOR_MENTIONS; i++)
		visit_possible_libraries(survey, programs.items[i]);
}

/* What tracing saw first hand outranks what times suggest. */
static void visit_touched(struct survey *survey, const struct entry *touched)
{
	struct stat status;

	/* A run may read very many files, and one that passed keeps none: spare a second look. */
	if (survey->depth == COLLECT_IDENTITIES && touched->role == ROLE_IDENTITY &&
	    touched->type == ENTRY_FILE && !map_find(&survey->visited, touched->path)) {
		map_add(&survey->visited, touched->path, NULL);
		keep_claimed(survey, manifest_put(survey->manifest, touched), NULL, CLAIM_NAMED);
		return;
	}
	if (touched->role == ROLE_IDENTITY ||
	    (touched->role == ROLE_UNKNOWN && find_held(survey, touched->path))) {
		struct entry *entry =
			visit(survey, touched->path, touched->needed ? CLAIM_NAMED : CLAIM_NEARBY);

		entry->needed |= touched->needed;
		return;
	}
	struct entry *entry = manifest_put(survey->manifest, touched);

	map_add(&survey->visited, touched->path, NULL);
	if (entry->role == ROLE_ABSENT && lstat(entry->path, &status) == 0) {
		entry_set_status(entry, &status);
		entry->role = ROLE_OUTPUT;
		str_replace(&entry->reason, NULL);
	}
}

static bool should_enter(const struct entry *entry, enum claim claim)
{
	const char *name = path_basename(entry->path);

	return entry->type == ENTRY_DIRECTORY && entry->role == ROLE_INPUT && !entry->system &&
	       claim != CLAIM_FAR && !name_is_version_control(name) &&
	       (name[0] != '.' || claim == CLAIM_INPUT);
}

/* Returns whether the run made or replaced it. */
static bool visit_child(struct survey *survey, const char *path, enum claim claim)
{
	struct entry *entry = visit(survey, path, claim);
	bool is_written = entry->written;

	entry->needed |= claim == CLAIM_INPUT;
	if (entry->type == ENTRY_LINK && entry->role == ROLE_INPUT && claim != CLAIM_FAR &&
	    path_basename(path)[0] != '.') {
		const struct entry *target = visit_possible(
			survey, path, claim == CLAIM_INPUT ? claim : CLAIM_MENTIONED);

		if (target && should_enter(target, claim))
			enqueue(survey, target->path, claim == CLAIM_INPUT ? claim : CLAIM_FAR);
	} else if (should_enter(entry, claim)) {
		/* To a replay, a record is an empty folder. */
		if (record_exists(path))
			entry->listed = true;
		else
			enqueue(survey, path, claim);
	}
	return is_written;
}

static void list_folder(struct survey *survey, const struct folder *folder)
{
	cleanup_strv struct strv names = { 0 };
	size_t room = MOST_SURVEYED - MIN_OF(MOST_SURVEYED, survey->manifest->count);
	bool has_news = false;

	if (visit(survey, folder->path, folder->claim)->listed || path_is_system(folder->path))
		return;
	if (folder->claim == CLAIM_FAR)
		room = MIN_OF(room, MOST_NAMES_IN_FAR_FOLDER);
	bool whole = dir_list(folder->path, folder->claim == CLAIM_INPUT ? SIZE_MAX : room, &names,
			      NULL) == 0;

	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder->path, name);

		has_news |= visit_child(survey, path, folder->claim) ||
			    path_under(survey->record->dir, path);
	}
	struct entry *entry = manifest_find(survey->manifest, folder->path);

	entry->listed = whole;
	/* Its names changed during the run and none is new, so one may have gone. */
	if (!has_news && !stamp_predates_run(timespec_from_ns(entry->mtime_ns), survey->record) &&
	    !map_find(&survey->timeline.listed, folder->path))
		str_replace(&entry->reason, xstrdup("the run removed something from it"));
}

/* Far folders come last: what else lies there has the least claim on the budget. */
static void list_folders(struct survey *survey)
{
	for (int is_far = false; is_far <= true; is_far++) {
		for (size_t i = 0; i < survey->queue.count; i++) {
			struct folder folder = survey->queue.items[i];

			if ((folder.claim == CLAIM_FAR) == is_far)
				list_folder(survey, &folder);
		}
	}
	vec_foreach(folder, &survey->queue)
		free(folder->path);
}

/* A shell that came here through a link goes on using that path, as $PWD. */
static void visit_links_to_cwd(struct survey *survey)
{
	const char *path = env_get(&survey->record->env, "PWD");
	cleanup_free char *real = path && path[0] == '/' ? path_resolve(path) : NULL;

	if (str_equal(real, survey->record->cwd))
		free(path_follow(path, survey->manifest));
}

/* A replay makes these anew if they went with the job. */
static void visit_job_folders(struct survey *survey)
{
	static const char *const names[] = { "TMPDIR", "TMP", "TEMP", "HOME", "XDG_RUNTIME_DIR" };

	array_foreach(name, names) {
		const char *path = env_get(&survey->record->env, *name);
		cleanup_free char *real = path && path[0] == '/' ? path_resolve(path) : NULL;

		if (real && file_is_directory(real) && access(real, W_OK) == 0)
			visit(survey, real, CLAIM_NEARBY);
	}
}

/* The record's root may hold thousands of records, and none of them is the test's business. */
static void hide_record_root(struct survey *survey)
{
	cleanup_free char *root = path_dirname(survey->record->dir);

	if (survey->record->in_root && path_under(root, survey->record->cwd) &&
	    !str_equal(root, survey->record->cwd))
		visit(survey, root, CLAIM_NEARBY)->listed = true;
}

void collect_files(const struct snapshot *snapshot, enum collect_mode depth,
		   struct manifest *manifest)
{
	const struct record *record = snapshot->record;
	cleanup(named_paths_release) struct named_paths paths = { 0 };
	struct survey survey = { .snapshot = snapshot,
				 .record = record,
				 .manifest = manifest,
				 .timeline = timeline_of(snapshot),
				 .depth = depth,
				 .spent = snapshot->touched_bytes };

	vec_foreach(touched, &snapshot->touched)
		if (touched->role != ROLE_IDENTITY)
			visit_touched(&survey, touched);
	named_paths_find(record, &paths);
	if (snapshot->touched.count == 0)
		mentions_in_command(record, &paths);
	vec_foreach(named, &paths)
		if (named->by == NAMED_BY_OPTION)
			visit_named(&survey, named);
	if (record->program.path)
		visit_code(&survey, record->program.path, CLAIM_CODE, 0);
	enqueue(&survey, record->cwd, CLAIM_NEARBY);
	vec_foreach(named, &paths)
		if (named->by != NAMED_BY_OPTION)
			visit_named(&survey, named);
	vec_foreach(touched, &snapshot->touched)
		if (touched->role == ROLE_IDENTITY)
			visit_touched(&survey, touched);

	if (snapshot->touched.count == 0)
		visit_mentions(&survey);
	visit_links_to_cwd(&survey);
	visit_job_folders(&survey);
	hide_record_root(&survey);
	list_folders(&survey);
	strv_foreach(path, &survey.sites)
		visit_possible(&survey, path, CLAIM_NONE);
	map_foreach(existed, &survey.timeline.existed)
		if (!file_exists(existed->key))
			visit(&survey, existed->key, CLAIM_NEARBY);

	vec_release(&survey.queue);
	strv_release(&survey.sites);
	map_release(&survey.visited);
	timeline_release(&survey.timeline);
}
