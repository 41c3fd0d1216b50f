#include "replay/core/apply.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/open_set.h"
#include "capture/secret/secrets.h"
#include "replay/sandbox/layout.h"

static int apply_env(struct record *record, const struct assignment *variable, struct error *err)
{
	if (!variable->name || !*variable->name || strchr(variable->name, '='))
		return error_say(err, EINVAL, "'%s' is not the name of a variable",
				 variable->name ?: "");
	if (variable->value) {
		env_set(&record->env, variable->name, variable->value);
		secrets_named_in(variable->value, &record->secrets);
	} else {
		env_unset(&record->env, variable->name);
	}
	return 0;
}

static void apply_stdin(struct record *record)
{
	free(record->input.path);
	record->input = (struct stdin_note){ .is_present = true, .is_complete = true };
	if (!str_equal(conditions_get(record->conditions, "streams.stdin"), "pipe"))
		conditions_set(record->conditions, "streams.stdin", "file");
}

static int apply_file(struct record *record, const struct file_change *change, struct error *err)
{
	const char *source = change->source;
	struct stat status = { 0 };
	struct digest digest = { 0 };
	bool is_new;

	if (!change->path || !path_is_clean(change->path))
		return error_say(err, EINVAL, "%s is not a plain absolute path",
				 change->path ?: "");
	if (source && stat(source, &status) < 0)
		return error_set(err, errno, "cannot read %s", source);
	int r = source ? digest_of_file(source, &digest, err) : 0;

	if (r < 0)
		return r;
	struct entry *entry = manifest_add(&record->manifest, change->path, &is_new);

	/* A file that replaces a kept one takes over its mode and date. */
	if (source &&
	    (is_new || entry->type != ENTRY_FILE || !entry_existed(entry) || !entry->mode))
		entry_set_status(entry, &status);
	if (change->has_mode)
		entry->mode = (mode_t)change->mode & 0777;
	entry->role = source ? ROLE_INPUT : ROLE_ABSENT;
	entry->size = (uint64_t)status.st_size;
	entry->digest = digest;
	entry->needed = true;
	str_replace(&entry->source, xstrdup_or_null(source));
	str_replace(&entry->reason, NULL);
	return 0;
}

/* The digest is left for later, when it is known whether the run read the file. */
static void take_todays(struct entry *entry, const char *host, const struct stat *status)
{
	bool was_kept = entry->role != ROLE_IDENTITY || str_equal(entry->reason, REASON_NOT_READ);

	entry_set_status(entry, status);
	entry->role = entry->type == ENTRY_DIRECTORY ? ROLE_INPUT : ROLE_IDENTITY;
	entry->written = entry->name_only = false;
	entry->digest = (struct digest){ 0 };
	str_replace(&entry->source, NULL);
	str_replace(&entry->target, entry->type == ENTRY_LINK ? file_link_target(host) : NULL);
	/* What kept a file out of the record, such as a secret in it, holds for today's too. */
	if (was_kept || entry->type != ENTRY_FILE)
		str_replace(&entry->reason,
			    entry->type == ENTRY_FILE ? xstrdup(REASON_TODAYS) : NULL);
}

/*
 * Makes today's files show under the folder `under`. The run's outputs stay hidden. An input that
 * is gone, or that only the run itself has changed, is still the kept one. A program that is gone
 * stays gone, since the recorded one would say nothing about today's.
 */
static void show_todays_files(struct record *record, const char *under)
{
	record->identified_ns = clock_wall_ns();
	vec_foreach(entry, &record->manifest) {
		if (!path_under(entry->path, under) || entry->role == ROLE_OUTPUT)
			continue;
		cleanup_free char *host = layout_host(record, entry->path);
		struct stat status;
		bool exists = lstat(host, &status) == 0;
		bool is_leftover = exists && entry->written && str_equal(host, entry->path) &&
				   timespec_to_ns(status.st_ctim) <= record->ended_ns;
		bool is_code =
			entry->type == ENTRY_FILE && (entry->library || (entry->mode & 0111));

		entry->listed = entry->listed && record_exists(host);
		if (exists && !is_leftover)
			take_todays(entry, host, &status);
		else if (!exists && !entry->written && is_code)
			entry->role = entry->needed ? ROLE_IDENTITY : ROLE_ABSENT;
		else if (!exists && entry->role == ROLE_IDENTITY && !entry->needed)
			entry->role = ROLE_ABSENT;
	}
}

static bool has_entry_under(const struct manifest *manifest, const char *folder)
{
	vec_foreach(entry, manifest)
		if (path_under(entry->path, folder))
			return true;
	return false;
}

static bool record_knows_folder(const struct record *record, const char *folder)
{
	return path_under(folder, record->workspace) || path_under(record->workspace, folder) ||
	       has_entry_under(&record->manifest, folder);
}

static int refuse_map(const struct record *record, const struct path_map *map, struct error *err)
{
	return error_say(err, EINVAL, "the run used nothing under %s; its workspace was %s",
			 map->from, record->workspace);
}

int changes_check_maps(const struct changes *changes, const struct record *original,
		       const struct manifest *used, struct error *err)
{
	vec_foreach(map, &changes->maps)
		if (file_is_directory(map->to) && !record_knows_folder(original, map->from) &&
		    !has_entry_under(used, map->from))
			return refuse_map(original, map, err);
	return 0;
}

static int apply_map(struct record *record, const struct path_map *map, struct error *err)
{
	if (!map->from || !map->to || !file_exists(map->to))
		return error_say(err, ENOENT, "cannot map %s to %s, which does not exist",
				 map->from ?: "nothing", map->to ?: "nothing");
	if (!file_is_directory(map->to))
		return apply_file(
			record, &(struct file_change){ .path = map->from, .source = map->to }, err);
	/* A run through make or a script uses folders of which only a trace would tell. */
	if (!path_is_clean(map->from) ||
	    (record->traced && !record_knows_folder(record, map->from)))
		return refuse_map(record, map, err);
	vec_push(&record->maps, (struct path_map){ xstrdup(map->from), xstrdup(map->to) });
	show_todays_files(record, map->from);
	return 0;
}

static void replace_list(struct strv *list, const struct strv *replacement)
{
	strv_release(list);
	strv_extend(list, replacement);
}

int changes_apply(const struct changes *changes, struct record *record, struct error *err)
{
	cleanup_free char *command = xstrdup(record->argv.items[0]);
	cleanup_free char *search_path = xstrdup_or_null(env_get(&record->env, "PATH"));
	int r = 0;

	if (changes->argv.count > 0)
		replace_list(&record->argv, &changes->argv);
	strv_extend(&record->argv, &changes->added_arguments);
	if (changes->replaces_inject)
		replace_list(&record->settings.inject, &changes->inject);
	if (changes->input)
		apply_stdin(record);
	if (changes->current)
		show_todays_files(record, "/");
	vec_foreach(condition, &changes->conditions)
		conditions_set(record->conditions, condition->name ?: "", condition->value);
	if (changes->conditions.count > 0)
		open_set_from_conditions(record);
	vec_foreach(variable, &changes->env)
		r = r < 0 ? r : apply_env(record, variable, err);
	vec_foreach(map, &changes->maps)
		r = r < 0 ? r : apply_map(record, map, err);
	vec_foreach(file, &changes->files)
		r = r < 0 ? r : apply_file(record, file, err);

	if (!str_equal(command, record->argv.items[0]) ||
	    !str_equal(search_path, env_get(&record->env, "PATH")))
		str_replace(&record->program.path, NULL);
	return r;
}
