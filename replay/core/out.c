#include "replay/core/out.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/temporary.h"
#include "base/text.h"
#include "capture/record/claim.h"
#include "replay/sandbox/sandbox.h"

/* Written first, so that even a replay that was killed at once is known for one. */
#define MARKER "replay-of"

int out_choose(const struct loaded_record *loaded, char **ret_out, struct error *err)
{
	cleanup_free char *beside = xasprintf("%s/" RECORD_REPLAYS "/", loaded->path);
	cleanup_free char *cache = path_in_user_cache("refail/replays");
	cleanup_free char *resolved = path_resolve(loaded->path);

	if (file_is_directory(loaded->path) && claim_numbered(beside, ret_out, NULL) == 0)
		return 0;
	if (cache && claim_unique(cache, path_basename(resolved), ret_out, NULL) == 0)
		return 0;
	int r = dir_create_temporary("refail-replay", ret_out, err);

	/* It is the result, so it stays. */
	if (r == 0)
		temporary_forget(*ret_out);
	return r;
}

/* The first name in the folder that no replay would have put there, or NULL. */
static const char *foreign_name(const struct strv *names)
{
	static const char *const own[] = { MARKER,	  RECORD_ARGS,	     RECORD_ENV,
					   RECORD_LOG,	  RECORD_STATUS,     RECORD_JSON,
					   RECORD_STDIN,  RECORD_MANIFEST,   RECORD_FILES,
					   RECORD_LOGS,	  RECORD_REPORT,     RECORD_TRACE,
					   RECORD_CONFIG, RECORD_STABILITY,  "work",
					   "root",	  SANDBOX_ELSEWHERE, NULL };

	strv_foreach(name, names)
		if (!strv_contains(names, MARKER) ||
		    (!str_in(name, own) && !str_starts(name, ".refail-") &&
		     !str_ends(name, ".tmp")))
			return name;
	return NULL;
}

int out_check(const struct loaded_record *loaded, const char *out, struct error *err)
{
	cleanup_free char *resolved = path_resolve(out);
	cleanup_free char *source = path_resolve(loaded->path);
	cleanup_strv struct strv names = { 0 };

	if (resolved[0] != '/' || source[0] != '/')
		return error_say(err, ENOENT,
				 "the working directory has been removed; change to another first");
	if (path_under(source, resolved))
		return error_say(err, EINVAL,
				 "%s holds the record that is to be replayed; name another folder",
				 out);
	int r = file_exists(resolved) ? dir_list(resolved, SIZE_MAX, &names, err) : 0;

	if (r == 0 && foreign_name(&names))
		return error_say(
			err, ENOTEMPTY,
			"%s holds other files, such as %s, and only an earlier replay is replaced; name a new or empty folder",
			out, foreign_name(&names));
	return r;
}

static int clear(const char *out, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int r = dir_list(out, SIZE_MAX, &names, err);

	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *path = path_join(out, names.items[i]);

		r = str_equal(names.items[i], MARKER) ? 0 : tree_remove(path, err);
	}
	return r;
}

int out_claim(const struct loaded_record *loaded, const char *out, struct error *err)
{
	cleanup_free char *resolved = path_resolve(out);
	cleanup_free char *source = path_resolve(loaded->path);
	cleanup_free char *marker = path_join(resolved, MARKER);
	cleanup_free char *line = xasprintf("%s\n", source);
	int r = out_check(loaded, out, err);

	if (r == 0)
		r = dir_create(resolved, err);
	if (r == 0)
		r = clear(resolved, err);
	return r < 0 ? r : file_write(marker, line, strlen(line), err);
}

void out_abandon(const char *out)
{
	cleanup_free char *parent = path_dirname(out);

	tree_remove(out, NULL);
	if (str_equal(path_basename(parent), RECORD_REPLAYS))
		rmdir(parent);
}
