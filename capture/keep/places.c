#include "capture/keep/places.h"

#include <limits.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define MOST_LINKS 40
#define MOST_NAMED 4096

static bool is_under_any(const char *path, const char *const *folders)
{
	for (; *folders; folders++)
		if (path_under(path, *folders))
			return true;
	return false;
}

bool path_is_virtual(const char *path)
{
	static const char *const folders[] = { "/proc", "/sys", "/dev", NULL };

	return is_under_any(path, folders) && !path_under(path, "/dev/shm");
}

bool path_is_system(const char *path)
{
	static const char *const folders[] = { "/usr",	     "/bin",   "/sbin",	  "/lib",
					       "/lib32",     "/lib64", "/libx32", "/etc",
					       "/boot",	     "/run",   "/snap",	  "/nix/store",
					       "/gnu/store", NULL };
	static const char *const exceptions[] = { "/usr/local", "/usr/src", "/run/user", NULL };

	return path_is_virtual(path) ||
	       (is_under_any(path, folders) && !is_under_any(path, exceptions));
}

bool path_is_system_for(const struct record *record, const char *path)
{
	/* A run that merely starts in /, /usr or /etc does not make those its own. */
	bool is_own = path_under(path, record->workspace) && strchr(record->workspace + 1, '/');

	return is_own ? path_is_virtual(path) : path_is_system(path);
}

bool name_is_version_control(const char *name)
{
	static const char *const names[] = { ".git", ".hg", ".svn", ".bzr", ".jj", "CVS", NULL };

	return str_in(name, names);
}

bool path_is_in_new_folder(const char *path, const struct manifest *touched)
{
	cleanup_free char *folder = xstrdup(path);

	for (char *slash; (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		const struct entry *entry = manifest_find(touched, folder);

		if (entry && entry->role == ROLE_ABSENT && entry->written)
			return true;
	}
	return false;
}

static void note_link(struct manifest *links, const char *path, const char *target)
{
	bool is_new = false;
	struct entry *entry = links && !path_is_in_new_folder(path, links)
				      ? manifest_add(links, path, &is_new)
				      : NULL;
	struct stat status;

	if (!is_new)
		return;
	if (lstat(path, &status) == 0)
		entry_set_status(entry, &status);
	entry->type = ENTRY_LINK;
	entry->role = ROLE_INPUT;
	entry->target = xstrdup(target);
	entry->system = path_is_system(path);
}

char *path_follow(const char *path, struct manifest *links)
{
	cleanup_strv struct strv ahead = { 0 };
	char *reached = xstrdup("/");
	int followed = 0;

	strv_split(&ahead, path, "/");
	for (size_t i = 0; i < ahead.count; i++) {
		cleanup_free char *joined = path_join(reached, ahead.items[i]);
		cleanup_free char *next = path_normalize(joined);
		bool may_follow = followed < MOST_LINKS && !path_is_virtual(next);
		cleanup_free char *target = may_follow ? file_link_target(next) : NULL;
		cleanup_strv struct strv steps = { 0 };

		if (!target) {
			str_replace(&reached, take_ptr(next));
			continue;
		}
		followed++;
		note_link(links, next, target);
		strv_split(&steps, target, "/");
		for (size_t step = 0; step < steps.count; step++)
			strv_insert(&ahead, i + 1 + step, steps.items[step]);
		if (target[0] == '/')
			str_replace(&reached, xstrdup("/"));
	}
	return reached;
}

static void add_path(struct named_paths *out, const char *cwd, const char *text, enum naming by)
{
	/* A bare word in a variable, as in USER=build, seldom means the folder "build". */
	bool is_bare_word = by == NAMED_BY_VARIABLE && !strpbrk(text, "/.");

	if (!*text || is_bare_word || strlen(text) >= PATH_MAX || str_starts(text, "//") ||
	    strstr(text, "<secret:") || out->count >= MOST_NAMED)
		return;
	vec_push(out,
		 (struct named_path){ .path = path_join(cwd, text),
				      .by = by,
				      .has_slash = strchr(text, '/') && !strpbrk(text, " \n") });
}

void named_paths_add_pieces(struct named_paths *out, const char *cwd, const char *text,
			    enum naming by)
{
	const char *value = env_entry_value(text);
	cleanup_strv struct strv pieces = { 0 };

	add_path(out, cwd, text, by);
	if (value)
		add_path(out, cwd, value, by);
	strv_split(&pieces, text, WORD_SEPARATORS);
	strv_foreach(piece, &pieces) {
		if (!str_equal(piece, text) && !str_equal(piece, value))
			add_path(out, cwd, piece, by);
		if (piece[0] == '-' && piece[1] && strchr(piece + 2, '/'))
			add_path(out, cwd, piece + 2, by); /* -I../include */
	}
}

static void add_descriptors(const struct record *record, struct named_paths *out)
{
	/* Passwords are passed this way too, so it ranks with a variable's file. */
	vec_foreach(descriptor, &record->descriptors)
		if (descriptor->path && descriptor->is_used)
			add_path(out, record->cwd, descriptor->path, NAMED_BY_VARIABLE);
}

void named_paths_find(const struct record *record, struct named_paths *out)
{
	/* These describe the session, not the test's files. */
	static const char *const ambient[] = { "PATH",	     "HOME",	   "PWD",
					       "OLDPWD",     "SHELL",	   "_",
					       "TMPDIR",     "TMP",	   "TEMP",
					       "LANG",	     "LS_COLORS",  "MANPATH",
					       "MAIL",	     "SSH_CLIENT", "SSH_CONNECTION",
					       "REFAIL_DIR", NULL };

	strv_foreach(path, &record->settings.inputs)
		add_path(out, record->cwd, path, NAMED_BY_OPTION);
	strv_foreach(path, &record->settings.logs)
		if (!strpbrk(path, "*?["))
			add_path(out, record->cwd, path, NAMED_BY_ARGUMENT);
	for (size_t i = 1; i < record->argv.count; i++)
		named_paths_add_pieces(out, record->cwd, record->argv.items[i], NAMED_BY_ARGUMENT);
	add_descriptors(record, out);
	strv_foreach(entry, &record->env) {
		const char *value = env_entry_value(entry);

		if (!value || !strpbrk(value, "/."))
			continue;
		cleanup_free char *name = env_entry_name(entry);

		if (!str_in(name, ambient) && !str_starts(name, "XDG_") &&
		    !str_starts(name, "BASH_FUNC_"))
			named_paths_add_pieces(out, record->cwd, value, NAMED_BY_VARIABLE);
	}
}

void named_paths_release(struct named_paths *paths)
{
	vec_foreach(named, paths)
		free(named->path);
	vec_release(paths);
}
