/*
 * In order of importance, since the budget runs out: what tracing saw, the program and its
 * libraries, the named files, and then the folders, nearest first.
 */
#include "capture/keep/survey.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/keep/content.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/origin.h"
#include "capture/keep/places.h"
#include "capture/process/program.h"

#define MOST_INTERPRETERS 4

/* How much a file is wanted. */
enum claim {
	CLAIM_NEARBY,	/* within the budget, unless it is hidden or private */
	CLAIM_VARIABLE, /* within the budget, unless it is private */
	CLAIM_NAMED,	/* within the budget */
	CLAIM_CODE,	/* whatever its size */
	CLAIM_INPUT,	/* whatever its size, and whatever it holds */
};

struct folder {
	char *path;
	enum claim claim;
};

struct survey {
	const struct snapshot *snapshot;
	const struct record *record;
	struct manifest *manifest;
	struct timeline timeline;
	enum survey_depth depth;
	uint64_t spent;
	size_t kept_unasked;
	struct map visited;
	struct {
		VEC_OF(struct folder);
	} queue;
};

static const struct held_file *find_held(const struct survey *survey, const char *path)
{
	vec_foreach(held, &survey->snapshot->held)
		if (str_equal(held->path, path))
			return held;
	return NULL;
}

static const char *reason_to_leave(const struct survey *survey, const struct entry *entry,
				   enum claim claim)
{
	/* Under a umask that makes every file private, the record is private as well. */
	bool is_private = !(entry->mode & 0044) && (~survey->snapshot->store->umask & 0044);

	if (entry->system)
		return "a system file";
	if (claim <= CLAIM_VARIABLE && is_private)
		return REASON_PRIVATE;
	if (claim == CLAIM_NEARBY && path_basename(entry->path)[0] == '.')
		return "a dotfile";
	if (claim < CLAIM_CODE && survey->spent + entry->size > survey->record->settings.budget)
		return "over the budget";
	if (claim == CLAIM_NEARBY && survey->kept_unasked >= MOST_KEPT_UNASKED)
		return "too many files";
	return NULL;
}

/* `content` is NULL for the file that is in place. */
static void keep(struct survey *survey, struct entry *entry, const struct content *content,
		 enum claim claim)
{
	const struct snapshot *snapshot = survey->snapshot;
	const char *reason = reason_to_leave(survey, entry, claim);

	if (!reason && !content && survey->depth == SURVEY_KEEP_HELD)
		reason = "not kept";
	if (reason)
		entry_leave_out(entry, reason);
	else
		content_keep(snapshot->store, snapshot->secrets, content, entry);
	/* Asked for by name, it is kept all the same. The reason stays, for `pack` to see. */
	if (claim == CLAIM_INPUT && str_equal(entry->reason, REASON_SECRET)) {
		content_keep(snapshot->store, NULL, content, entry);
		if (entry->role == ROLE_INPUT)
			entry->reason = xstrdup(REASON_SECRET);
	}
	if (entry->role == ROLE_INPUT) {
		survey->spent += claim < CLAIM_CODE ? entry->size : 0;
		survey->kept_unasked += claim == CLAIM_NEARBY;
	}
}

static void mark_lost(struct entry *entry, const char *reason)
{
	entry_leave_out(entry, reason);
	entry->role = ROLE_UNKNOWN;
	entry->digest = (struct digest){ 0 };
}

/* A held file that is no longer in place as it was. */
static void keep_held(struct survey *survey, struct entry *entry, const struct held_file *held,
		      enum claim claim)
{
	struct content content = { .bytes = held->bytes, .fd = held->fd, .status = held->status };
	/* Deleting it changed its ctime, but not its mtime. */
	bool intact = held->bytes || (held->fd >= 0 && fstat(held->fd, &content.status) == 0 &&
				      content.status.st_size == held->status.st_size &&
				      memcmp(&content.status.st_mtim, &held->status.st_mtim,
					     sizeof(struct timespec)) == 0);

	entry_set_status(entry, &held->status);
	if (intact)
		keep(survey, entry, &content, claim);
	if (!intact || entry->role != ROLE_INPUT)
		mark_lost(entry, intact ? entry->reason : "changed by the run");
}

/* A file that the recorder's own output was sent to: the shell made it for this run. */
static bool is_own_console(const struct stat *status)
{
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) == 0 && S_ISREG(stream.st_mode) &&
		    stream.st_ino == status->st_ino && stream.st_dev == status->st_dev)
			return true;
	return false;
}

static void describe_present(struct survey *survey, struct entry *entry, enum origin origin,
			     enum claim claim)
{
	if (origin == ORIGIN_CREATED) {
		entry->role = ROLE_OUTPUT;
	} else if (entry->type == ENTRY_LINK) {
		str_replace(&entry->target, file_link_target(entry->path));
		entry->role = entry->target ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (entry->type != ENTRY_FILE) {
		entry->role = entry->type == ENTRY_DIRECTORY ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (origin == ORIGIN_CHANGED || origin == ORIGIN_LATER) {
		mark_lost(entry,
			  origin == ORIGIN_LATER ? "changed after the run" : "changed by the run");
	} else {
		keep(survey, entry, NULL, claim);
		if (origin == ORIGIN_UNCERTAIN && entry->role == ROLE_INPUT) {
			entry->role = ROLE_UNKNOWN;
			str_replace(&entry->reason, xstrdup("written as the run began"));
		}
	}
}

/* Takes a path without links in its folders. Each path is judged once, under its first claim. */
static struct entry *visit(struct survey *survey, const char *path, enum claim claim)
{
	bool is_first;
	struct stat status;

	map_add(&survey->visited, path, &is_first);
	struct entry *entry = manifest_add(survey->manifest, path, NULL);
	const struct held_file *held = find_held(survey, path);

	if (!is_first)
		return entry;
	enum origin origin = timeline_origin(&survey->timeline, path, &status);
	bool in_place =
		held && origin != ORIGIN_MISSING && status_unchanged(&held->status, &status);

	if (in_place)
		origin = ORIGIN_BEFORE;
	else if (origin == ORIGIN_CHANGED && !held && is_own_console(&status))
		origin = ORIGIN_CREATED;
	entry->system = path_is_system(path);
	entry->written |= origin == ORIGIN_CREATED || origin == ORIGIN_CHANGED;
	if (held && !in_place) {
		keep_held(survey, entry, held, MAX_OF(claim, CLAIM_VARIABLE));
	} else if (origin != ORIGIN_MISSING) {
		entry_set_status(entry, &status);
		describe_present(survey, entry, origin, claim);
	} else if (map_find(&survey->timeline.existed, path)) {
		entry->written = true;
		mark_lost(entry, "deleted by the run");
	} else {
		entry->role = ROLE_ABSENT;
	}
	return entry;
}

static struct entry *visit_needed(struct survey *survey, const char *path, enum claim claim)
{
	cleanup_free char *real = path_follow(path, survey->manifest);

	if (path_is_virtual(real) || path_under(real, survey->record->dir))
		return NULL;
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
	if (survey->depth == SURVEY_KEEP_ALL)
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

static void visit_named(struct survey *survey, const struct named_path *named)
{
	enum claim claim = named->by == NAMED_BY_OPTION	    ? CLAIM_INPUT
			   : named->by == NAMED_BY_ARGUMENT ? CLAIM_NAMED
							    : CLAIM_VARIABLE;
	cleanup_free char *real = path_resolve(named->path);
	cleanup_free char *folder = path_dirname(real);
	bool is_folder = file_is_directory(real);

	if (!file_exists(named->path) && !find_held(survey, real) &&
	    !(named->has_slash && file_is_directory(folder) && !str_equal(folder, "/")))
		return;
	/* "/", "/tmp" and the like are named all the time, and are nobody's input. */
	if (is_folder && claim != CLAIM_INPUT &&
	    (str_equal(folder, "/") || path_is_system(real) ||
	     path_under(survey->record->workspace, real)))
		return;
	if (claim != CLAIM_VARIABLE && is_executable_file(real))
		visit_code(survey, named->path, MAX_OF(claim, CLAIM_CODE), 0);
	const struct entry *entry = visit_needed(survey, named->path, claim);

	if (entry && is_folder && entry->role == ROLE_INPUT && claim != CLAIM_VARIABLE)
		enqueue(survey, entry->path, claim == CLAIM_INPUT ? claim : CLAIM_NEARBY);
}

/* What tracing saw first hand outranks what times suggest. */
static void visit_touched(struct survey *survey, const struct entry *touched)
{
	struct stat status;

	/* A run may read very many files, and one that passed keeps none: spare a second look. */
	if (survey->depth == SURVEY_KEEP_HELD && touched->role == ROLE_IDENTITY &&
	    touched->type == ENTRY_FILE && !map_find(&survey->visited, touched->path)) {
		map_add(&survey->visited, touched->path, NULL);
		keep(survey, manifest_put(survey->manifest, touched), NULL, CLAIM_NAMED);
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
	}
}

static bool should_enter(const struct entry *entry, enum claim claim)
{
	const char *name = path_basename(entry->path);

	return entry->type == ENTRY_DIRECTORY && entry->role == ROLE_INPUT && !entry->system &&
	       !name_is_version_control(name) && (name[0] != '.' || claim == CLAIM_INPUT);
}

static void list_folder(struct survey *survey, const struct folder *folder)
{
	cleanup_strv struct strv names = { 0 };
	size_t room = MOST_SURVEYED - MIN_OF(MOST_SURVEYED, survey->manifest->count);

	if (visit(survey, folder->path, folder->claim)->listed || path_is_system(folder->path))
		return;
	bool whole = dir_list(folder->path, folder->claim == CLAIM_INPUT ? SIZE_MAX : room, &names,
			      NULL) == 0;

	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder->path, name);
		struct entry *entry = visit(survey, path, folder->claim);

		entry->needed |= folder->claim == CLAIM_INPUT;
		if (!should_enter(entry, folder->claim))
			continue;
		/* To a replay, a record is an empty folder. */
		if (record_exists(path))
			entry->listed = true;
		else
			enqueue(survey, path, folder->claim);
	}
	manifest_find(survey->manifest, folder->path)->listed = whole;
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

	if (json_get_bool(survey->record->extra, "in_root") &&
	    path_under(root, survey->record->cwd) && !str_equal(root, survey->record->cwd))
		visit(survey, root, CLAIM_NEARBY)->listed = true;
}

void survey_files(const struct snapshot *snapshot, enum survey_depth depth,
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

	visit_job_folders(&survey);
	hide_record_root(&survey);
	for (size_t i = 0; i < survey.queue.count; i++) {
		struct folder folder = survey.queue.items[i];

		list_folder(&survey, &folder);
		free(folder.path);
	}
	map_foreach(existed, &survey.timeline.existed)
		if (!file_exists(existed->key))
			visit(&survey, existed->key, CLAIM_NEARBY);

	vec_release(&survey.queue);
	map_release(&survey.visited);
	timeline_release(&survey.timeline);
}
