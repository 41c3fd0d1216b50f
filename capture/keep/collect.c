/* The rules for what a record keeps. docs/keeping.md explains them to users. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/keep/find.h"
#include "capture/keep/program.h"
#include "capture/keep/projects.h"

#define MOST_INTERPRETERS 4
#define MOST_FOLDERS_SOUGHT_IN_PROJECTS 16

/* In order of importance, since the budget runs out. */
static const struct rule {
	void (*find)(const struct collection *collection, struct strv *paths);
	enum priority priority;		/* of each path */
	enum priority priority_of_tree; /* of what lies in a folder; the default enters none */
	bool is_needed;			/* the run is taken to have used the path */
	bool with_libraries;		/* and with the interpreter, if the path is a program */
} rules[] = {
	{ find_inputs, PRIORITY_INPUT, PRIORITY_INPUT, .is_needed = true, .with_libraries = true },
	{ find_configured, PRIORITY_REQUIRED, PRIORITY_REQUIRED, .is_needed = true },
	{ find_programs, PRIORITY_REQUIRED, .is_needed = true, .with_libraries = true },
	{ find_sampled_own_code, PRIORITY_REQUIRED, .is_needed = true, .with_libraries = true },
	{ find_working_directory, PRIORITY_NEARBY, PRIORITY_NEARBY, .is_needed = false },
	{ find_arguments, PRIORITY_NAMED, PRIORITY_NEARBY, .is_needed = true },
	{ find_variables, PRIORITY_USED, PRIORITY_DISTANT, .is_needed = true },
	{ find_sampled_data, PRIORITY_USED, PRIORITY_NEARBY, .is_needed = true },
	{ find_project_folders, PRIORITY_NEARBY, PRIORITY_NEARBY, .is_needed = false },
	{ find_script_modules, PRIORITY_DISTANT, .is_needed = false },
	{ find_sampled_tools, PRIORITY_DISTANT, .is_needed = false },
	{ find_job_folders, PRIORITY_NEARBY, .is_needed = false },

	{ find_surroundings, PRIORITY_IDENTITY, .is_needed = false },
};

bool is_in_project(const struct collection *collection, const char *path)
{
	strv_foreach(project, &collection->projects)
		if (path_under(path, project))
			return true;
	return false;
}

static struct entry *visit_code(struct collection *collection, const char *path)
{
	struct entry *entry = visit_target(collection, path, PRIORITY_REQUIRED);

	if (entry)
		entry->needed = true;
	return entry;
}

/* Visits what it takes to run `program`: its interpreter, or its loader and libraries. */
static void visit_runtime(struct collection *collection, const char *program, int depth)
{
	const struct record *record = collection->record;
	cleanup_fd int fd = access(program, X_OK) == 0 ? file_open_regular(program, NULL) : -1;
	cleanup_image struct image image = image_read(fd);
	cleanup_strv struct strv parts = { 0 };

	if (!image.interpreter || depth > MOST_INTERPRETERS)
		return;
	cleanup_free char *real = path_resolve(program);

	strv_push_owned(&parts, path_join(record->cwd, image.interpreter));
	if (collection->mode == COLLECT_CONTENTS)
		image_list_libraries(&image, real, &record->env, record->cwd, &parts);
	if (image.argument && str_equal(path_basename(image.interpreter), "env")) {
		cleanup_free char *found = program_find(image.argument, &record->env, record->cwd);

		if (found)
			strv_push(&parts, found);
	}
	strv_foreach(part, &parts) {
		struct entry *entry = visit_code(collection, part);

		if (entry && image.is_elf)
			entry->library = true;
		else if (entry)
			visit_runtime(collection, part, depth + 1);
	}
}

static void apply_rule(struct collection *collection, const struct rule *rule)
{
	cleanup_strv struct strv paths = { 0 };

	rule->find(collection, &paths);
	strv_foreach(path, &paths) {
		struct entry *entry = visit_target(collection, path, rule->priority);

		if (!entry)
			continue;
		entry->needed |= rule->is_needed;
		if (entry->type == ENTRY_DIRECTORY && rule->priority_of_tree)
			walk_enqueue(collection, entry, rule->priority_of_tree);
		else if (rule->with_libraries && entry_existed(entry))
			visit_runtime(collection, path, 0);
	}
}

static void add_folder_of(const char *path, struct strv *folders)
{
	cleanup_free char *real = realpath(path, NULL);
	cleanup_free char *folder =
		!real || file_is_directory(real) ? take_ptr(real) : path_dirname(real);

	if (folder && folders->count < MOST_FOLDERS_SOUGHT_IN_PROJECTS)
		strv_push_unique(folders, folder);
}

/* The projects around the working directory, the program and the files that arguments name. */
static void list_projects(struct collection *collection)
{
	const struct record *record = collection->record;
	cleanup_strv struct strv folders = { 0 };

	/* A traced run that passed has seen all that it used, and must stay cheap. */
	if (record->traced && collection->mode == COLLECT_IDENTITIES) {
		strv_push(&collection->projects, record->cwd);
		return;
	}
	strv_push(&collection->projects, record->workspace);
	strv_extend(&collection->projects, &record->settings.projects);
	if (record->settings.projects.count > 0)
		return;
	strv_push(&folders, record->cwd);
	if (record->program.path)
		add_folder_of(record->program.path, &folders);
	vec_foreach(named, &collection->named)
		if (named->by == NAMED_BY_ARGUMENT)
			add_folder_of(named->path, &folders);
	strv_foreach(folder, &folders)
		projects_find(record, folder, &collection->projects);
}

/* The record's root may hold thousands of records, and none of them is the test's business. */
static void hide_record_root(struct collection *collection)
{
	const struct record *record = collection->record;
	cleanup_free char *root = path_dirname(record->dir);

	if (record->in_root && is_in_project(collection, root) && !path_under(record->cwd, root))
		visit(collection, root, PRIORITY_NEARBY)->listed = true;
}

static void collection_release(struct collection *collection)
{
	vec_foreach(folder, &collection->folders)
		free(folder->path);
	vec_release(&collection->folders);
	vec_release(&collection->candidates);
	map_release(&collection->visited);
	strv_release(&collection->projects);
	named_paths_release(&collection->named);
	timeline_release(&collection->timeline);
}

void collect_files(const struct snapshot *snapshot, enum collect_mode mode,
		   struct manifest *manifest)
{
	cleanup(collection_release) struct collection collection = {
		.snapshot = snapshot,
		.record = snapshot->record,
		.manifest = manifest,
		.mode = mode,
		.timeline = timeline_of(snapshot),
		.spent = snapshot->touched_bytes,
	};

	named_paths_find(collection.record, &collection.named);
	list_projects(&collection);
	/* What a traced run changed was described before the change, and no rule may redo that. */
	vec_foreach(touched, &snapshot->touched)
		if (touched->role != ROLE_IDENTITY)
			visit_traced(&collection, touched);
	hide_record_root(&collection);
	array_foreach(rule, rules)
		apply_rule(&collection, rule);
	vec_foreach(touched, &snapshot->touched)
		if (touched->role == ROLE_IDENTITY)
			visit_traced(&collection, touched);
	walk_folders(&collection);
	map_foreach(existed, &collection.timeline.existed)
		if (!manifest_find(manifest, existed->key) && !file_exists(existed->key))
			visit(&collection, existed->key, PRIORITY_NEARBY);
	keep_candidates(&collection);
}
