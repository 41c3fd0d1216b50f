/* Finds the symbols of a program or a shared library, by its build id wherever one is known. */
#include "analyze/logs/symbols/module.h"
#include "base/path.h"
#include "base/text.h"

#define SHOWN_ID_LENGTH 12

struct search {
	struct symbol_files *files;
	const char *path; /* as the run saw it */
	const char *build_id;
	struct binary *best;
};

/* The module's path as the manifest spells it. */
static char *recorded_path(const struct record *record, const char *name)
{
	cleanup_free char *joined = record->cwd ? path_join(record->cwd, name) : xstrdup(name);
	cleanup_free char *path = path_normalize(joined);
	char *original = record->relocated_to
				 ? path_rebase(path, record->relocated_to, record->relocated_from)
				 : NULL;

	return original ?: take_ptr(path);
}

/* Follows the links that the record holds, and then those of this machine. */
static const struct entry *find_entry(const struct manifest *manifest, const char *path)
{
	cleanup_free char *resolved = path_resolve(path);
	const struct entry *entry =
		manifest_find(manifest, path) ?: manifest_find(manifest, resolved);

	for (int hops = 0; entry && entry->type == ENTRY_LINK && entry->target && hops < 8;
	     hops++) {
		cleanup_free char *dir = path_dirname(entry->path);
		cleanup_free char *joined = path_join(dir, entry->target);
		cleanup_free char *target = path_normalize(joined);

		entry = manifest_find(manifest, target);
	}
	return entry;
}

static bool is_settled(const struct search *search)
{
	return search->best && binary_has_lines(search->best);
}

/* Keeps the first that has lines, or else the first. */
static void consider(struct search *search, struct candidate *candidate)
{
	struct binary *binary =
		is_settled(search) ? NULL : symbol_files_open(search->files, candidate);

	if (binary && (!search->best || binary_has_lines(binary)))
		search->best = binary;
}

static bool has_wanted_id(const struct search *search, struct candidate *candidate)
{
	return str_equal(candidate_build_id(candidate), search->build_id);
}

static bool is_namesake(const struct search *search, const struct candidate *candidate)
{
	const char *rest = str_after(path_basename(candidate->name), path_basename(search->path));

	return rest && (!*rest || str_equal(rest, ".debug") || str_equal(rest, ".dbg"));
}

static void warn_of_other_build(const struct search *search, struct candidate *candidate)
{
	symbol_files_warn(search->files,
			  "%s is another build than the one that ran (build id %.*s, not %.*s), so "
			  "its symbols were not used",
			  candidate->name, SHOWN_ID_LENGTH, candidate_build_id(candidate) ?: "none",
			  SHOWN_ID_LENGTH, search->build_id);
}

static void search_by_id(struct search *search)
{
	const struct candidates *given = symbol_files_given(search->files);

	vec_foreach(candidate, given)
		if (has_wanted_id(search, *candidate))
			consider(search, *candidate);
	vec_foreach(candidate, given)
		if (is_namesake(search, *candidate) && !has_wanted_id(search, *candidate) &&
		    ((*candidate)->named || !is_settled(search)))
			warn_of_other_build(search, *candidate);
	if (is_settled(search))
		return;

	cleanup_free char *packaged =
		xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", search->build_id,
			  search->build_id + strnlen(search->build_id, 2));
	struct candidate *in_place = symbol_files_local(search->files, search->path);
	struct candidate *debug_file = symbol_files_local(search->files, packaged);

	if (in_place && has_wanted_id(search, in_place))
		consider(search, in_place);
	if (debug_file && has_wanted_id(search, debug_file))
		consider(search, debug_file);
	if (in_place && !search->best && !has_wanted_id(search, in_place))
		warn_of_other_build(search, in_place);
}

/* With no build id to go by, only the user can vouch for a file. */
static void search_by_name(struct search *search)
{
	struct candidate *found = NULL;

	vec_foreach(candidate, symbol_files_given(search->files)) {
		if (!is_namesake(search, *candidate) ||
		    (found && found->named && !(*candidate)->named))
			continue;
		if (found &&
		    !str_equal(candidate_build_id(found), candidate_build_id(*candidate))) {
			symbol_files_warn(
				search->files,
				"both %s and %s may be the file that ran; give only the right "
				"one to --symbols",
				found->name, (*candidate)->name);
			search->best = NULL;
			return;
		}
		found = *candidate;
		consider(search, found);
	}
	if (found)
		symbol_files_warn(
			search->files,
			"the log has no build id for %s, so its lines are right only if %s is "
			"the build that ran",
			path_basename(search->path), found->name);
}

static void search_record(struct search *search)
{
	const struct record *record = search->files->record;
	const struct entry *entry = find_entry(&record->manifest, search->path);
	struct candidate *recorded = entry ? symbol_files_recorded(search->files, entry) : NULL;

	if (!search->build_id && recorded)
		search->build_id = candidate_build_id(recorded);
	if (!search->build_id && record->program.path && (!entry || entry->role != ROLE_OUTPUT)) {
		cleanup_free char *program = path_resolve(record->program.path);

		if (str_equal(search->path, program) ||
		    str_equal(search->path, record->program.path))
			search->build_id = record->program.build_id;
	}
	if (recorded && has_wanted_id(search, recorded))
		consider(search, recorded);
	else if (entry && !recorded && !search->build_id && !entry->system)
		symbol_files_warn(
			search->files,
			"%s was not kept and has changed since, so its symbols were not used",
			entry->path);
}

struct binary *module_find_in_user_space(const struct module *module, struct symbol_files *files)
{
	cleanup_free char *path =
		files->record ? recorded_path(files->record, module->name) : xstrdup(module->name);
	struct search search = { .files = files, .path = path, .build_id = module->build_id };

	if (files->record)
		search_record(&search);
	if (search.build_id)
		search_by_id(&search);
	else if (!is_settled(&search))
		search_by_name(&search);
	return search.best;
}
