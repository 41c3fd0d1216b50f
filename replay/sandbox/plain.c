#include "replay/sandbox/plain.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/stage.h"

#define FILL_BYTES (256 * MIB)
#define FILL_ENTRIES 20000
#define LARGEST_COPIED (64 * MIB)

struct fill {
	const struct sandbox *sandbox;
	struct strv queue;
	uint64_t bytes;
	size_t entries;
};

/* Outside the workspace a folder is only linked to, unless the run is known to write there. */
static bool is_worth_copying(const struct record *record, const char *path,
			     const struct stat *status)
{
	return path_under(path, record->workspace) ||
	       (!stamp_predates_run(status->st_mtim, record) &&
		timespec_to_ns(status->st_mtim) <= record->ended_ns);
}

static void fill_child(struct fill *fill, const char *path)
{
	const struct sandbox *sandbox = fill->sandbox;
	cleanup_free char *host = layout_host(sandbox->record, path);
	cleanup_free char *staged = layout_staged(sandbox, path);
	bool may_copy = fill->entries++ < FILL_ENTRIES && !path_is_system(path) &&
			!name_is_version_control(path_basename(path));
	struct stat status;

	if (lstat(staged, &status) == 0) {
		if (S_ISDIR(status.st_mode))
			strv_push(&fill->queue, path);
		return;
	}
	if (!layout_shows_host(sandbox, path) || lstat(host, &status) < 0)
		return;
	if (S_ISDIR(status.st_mode) && may_copy &&
	    is_worth_copying(sandbox->record, path, &status) && !record_exists(host) &&
	    stage_folder(sandbox, path, NULL) == 0) {
		strv_push(&fill->queue, path);
		return;
	}
	if (may_copy && (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
	    (uint64_t)status.st_size <= MIN_OF(LARGEST_COPIED, FILL_BYTES - fill->bytes) &&
	    tree_copy(host, staged, NULL) == 0)
		fill->bytes += (uint64_t)status.st_size;
	else if (symlink(host, staged) < 0)
		return;
}

void plain_fill(const struct sandbox *sandbox)
{
	struct fill fill = { .sandbox = sandbox };

	strv_extend(&fill.queue, &sandbox->areas);
	/* The host may lack the folders on the way to these. */
	vec_foreach(map, &sandbox->record->maps)
		if (file_is_directory(map->to) && stage_folder(sandbox, map->from, NULL) == 0)
			strv_push_unique(&fill.queue, map->from);
	for (size_t i = 0; i < fill.queue.count; i++) {
		const char *folder = fill.queue.items[i];
		cleanup_free char *host = layout_host(sandbox->record, folder);
		cleanup_strv struct strv names = { 0 };

		if (layout_needs_host(sandbox, folder))
			dir_list(host, SIZE_MAX, &names, NULL);
		strv_foreach(name, &names) {
			cleanup_free char *path = path_join(folder, name);

			fill_child(&fill, path);
		}
	}
	strv_release(&fill.queue);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("._-", c)) || (unsigned char)c >= 0x80;
}

/* Whether `path` stands at `at` as a whole path or a whole prefix of one, also after "-I". */
static bool stands_at(const char *text, const char *at, const char *path)
{
	bool follows_option =
		at - text >= 2 && at[-2] == '-' && (at - text == 2 || !is_name_character(at[-3]));

	return str_starts(at, path) && !is_name_character(at[strlen(path)]) &&
	       (at == text || !is_name_character(at[-1]) || follows_option);
}

/* Each link outside the areas that leads to or into one gives that another name. */
void plain_find_aliases(struct sandbox *sandbox)
{
	strv_foreach(area, &sandbox->areas)
		if (area[1])
			vec_push(&sandbox->aliases, (struct alias){ xstrdup(area), xstrdup(area) });
	vec_foreach(link, &sandbox->record->manifest) {
		if (link->type != ENTRY_LINK || !link->target || link->system ||
		    layout_covers(sandbox, link->path))
			continue;
		cleanup_free char *folder = path_dirname(link->path);
		cleanup_free char *joined = path_join(folder, link->target);
		cleanup_free char *target = path_resolve(joined);

		strv_foreach(area, &sandbox->areas)
			if (path_under(area, target) && !str_equal(area, target))
				vec_push(&sandbox->aliases,
					 (struct alias){ path_rebase(area, target, link->path),
							 xstrdup(area) });
		if (layout_covers(sandbox, target))
			vec_push(&sandbox->aliases,
				 (struct alias){ xstrdup(link->path), take_ptr(target) });
	}
}

char *sandbox_translate(const struct sandbox *sandbox, const char *text)
{
	struct buf out = { 0 };

	for (const char *at = text; *at;) {
		const struct alias *found = NULL;

		for (size_t i = 0; *at == '/' && i < sandbox->aliases.count; i++)
			if (stands_at(text, at, sandbox->aliases.items[i].name))
				found = &sandbox->aliases.items[i];
		cleanup_free char *staged =
			found ? layout_staged(sandbox, found->path) : xstrndup(at, 1);

		buf_add_str(&out, staged);
		at += found ? strlen(found->name) : 1;
	}
	return buf_take(&out);
}

/* A coverage build holds the paths of its counters, but writes them under $GCOV_PREFIX. */
static bool is_counter_file(const struct entry *entry)
{
	return entry->written && str_ends(entry->path, ".gcda");
}

void plain_redirect_counters(const struct sandbox *sandbox, struct strv *env)
{
	cleanup_free char *prefix = path_join(sandbox->out, "root/.gcov");

	vec_foreach(entry, &sandbox->record->manifest)
		if (is_counter_file(entry) && !env_get(env, "GCOV_PREFIX"))
			env_set(env, "GCOV_PREFIX", prefix);
}

/* Where a folder above it is a link to the host's already, there is nothing to do. */
static void link_to_host(const struct sandbox *sandbox, const char *path)
{
	cleanup_free char *staged = layout_staged(sandbox, path);
	cleanup_free char *folder = path_dirname(staged);
	cleanup_free char *real = path_resolve(folder);

	if (!str_equal(real, folder) || dir_create(folder, NULL) < 0)
		return;
	tree_remove(staged, NULL);
	if (symlink(path, staged) < 0)
		effects_note(sandbox->effects, path, "writable", "could not be let through");
}

/* A folder that holds the workspace stays a copy, and its other children become links. */
static void link_allowed(const struct sandbox *sandbox, const char *path)
{
	cleanup_strv struct strv names = { 0 };

	if (!layout_allows_write(sandbox, path))
		return;
	if (!path_under(sandbox->record->workspace, path) ||
	    layout_allows_write(sandbox, sandbox->record->workspace)) {
		link_to_host(sandbox, path);
		return;
	}
	dir_list(path, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		link_allowed(sandbox, child);
	}
}

void plain_link_allowed(const struct sandbox *sandbox)
{
	strv_foreach(allowed, &sandbox->allowed) {
		if (path_under(allowed, sandbox->top))
			link_allowed(sandbox, allowed);
		else if (path_under(sandbox->top, allowed))
			link_allowed(sandbox, sandbox->top);
	}
}
