#include "capture/keep/exclusions.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "capture/keep/places.h"

/* Hidden files and folders in which tools store credentials, often readable to all. */
static const char *const credential_names[] = {
	".*credential*", ".*password*", ".*secret*",   ".*token*", ".aws",    ".azure",
	".boto",	 ".docker",	".env",	       ".env.*",   ".envrc",  ".gnupg",
	".kube",	 ".m2",		".my.cnf",     ".netrc",   ".npmrc",  ".pgpass",
	".pki",		 ".pypirc",	".s3cfg",      ".ssh",	   ".vault*", ".terraform*",
	".*_history",	 ".gsutil",	".Xauthority", NULL,
};

/* Any other dotfile may hold a password of no known shape. These are written by build tools. */
static const char *const build_dotfile_names[] = { ".*.cmd",   ".*.d",	      ".config",
						   ".ninja_*", ".vunit_hash", NULL };

static bool matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (fnmatch(*globs, name, 0) == 0)
			return true;
	return false;
}

/* Meson names what it compiles from ../lexer.c ".._lexer.c.o". Nobody meant to hide that. */
static bool is_hidden_name(const char *name)
{
	return name[0] == '.' && !str_starts(name, ".._");
}

/* The names in `path` past the folders that it shares with the workspace, which say nothing. */
static void own_names(const struct record *record, const char *path, struct strv *names)
{
	cleanup_free char *shared = xstrdup(record->workspace);

	while (!path_under(path, shared))
		str_replace(&shared, path_dirname(shared));
	strv_split(names, path_under(path, shared), "/");
}

static bool matches_from(const char *folder, const char *path, const char *glob)
{
	const char *rest = path_under(path, folder);

	return rest && fnmatch(glob, rest, FNM_LEADING_DIR) == 0;
}

bool path_matches_glob(const struct record *record, const char *path, const char *glob)
{
	cleanup_free char *normal = path_normalize(glob);
	cleanup_free char *joined = path_join(record->cwd, glob);
	cleanup_free char *absolute = path_normalize(joined);
	cleanup_strv struct strv names = { 0 };

	if (strchr(normal, '/') || str_equal(normal, ".."))
		return fnmatch(absolute, path, FNM_LEADING_DIR) == 0 ||
		       matches_from(record->cwd, path, normal) ||
		       matches_from(record->workspace, path, normal);
	own_names(record, path, &names);
	strv_foreach(name, &names)
		if (fnmatch(normal, name, 0) == 0)
			return true;
	return false;
}

bool path_is_excluded(const struct record *record, const char *path)
{
	strv_foreach(glob, &record->settings.excludes)
		if (path_matches_glob(record, path, glob))
			return true;
	return false;
}

static const char *reason_in_names(const struct record *record, const char *path,
				   enum priority priority)
{
	/* In a project, secret.c is more likely code than a secret. Elsewhere it is the reverse. */
	bool is_foreign = priority != PRIORITY_NEARBY && !path_under(path, record->workspace);
	cleanup_strv struct strv names = { 0 };

	own_names(record, path, &names);
	strv_foreach(name, &names) {
		bool is_hidden = is_hidden_name(name);

		if (name_is_version_control(name))
			return REASON_VERSION_CONTROL;
		if ((is_hidden && matches_any(name, credential_names)) ||
		    (is_hidden && is_foreign && priority == PRIORITY_DISTANT) ||
		    (is_foreign && (strcasestr(name, "secret") || strcasestr(name, "credential"))))
			return REASON_PRIVATE;
	}
	return NULL;
}

static bool is_hidden_and_unknown(const struct record *record, const struct entry *entry)
{
	const char *name = path_basename(entry->path);

	if (!is_hidden_name(name))
		return false;
	if (entry->type == ENTRY_FILE)
		return entry->size > 0 && !matches_any(name, build_dotfile_names);
	/* Unlike a project's hidden folders, the home folder's hold the user's own settings. */
	cleanup_free char *folder = path_dirname(entry->path);
	cleanup_free char *home = path_resolve(env_get(&record->env, "HOME") ?: "/");

	return str_equal(name, ".config") || str_equal(folder, home);
}

const char *exclusion_reason(const struct record *record, const struct entry *entry,
			     enum priority priority, mode_t umask)
{
	if (priority == PRIORITY_INPUT)
		return NULL;
	if (entry->system)
		return "a system file";
	if (path_is_excluded(record, entry->path))
		return REASON_EXCLUDED;
	if (priority > PRIORITY_USED)
		return NULL;
	/* Under a umask that makes every file private, the record is private as well. */
	if (entry->type == ENTRY_FILE && !(entry->mode & 0044) && (~umask & 0044))
		return REASON_PRIVATE;
	if (priority == PRIORITY_IDENTITY)
		return "outside the workspace";
	const char *reason = reason_in_names(record, entry->path, priority);

	if (!reason && priority <= PRIORITY_NEARBY && is_hidden_and_unknown(record, entry))
		return REASON_DOTFILE;
	return reason;
}
