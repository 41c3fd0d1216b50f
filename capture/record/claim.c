#include "capture/record/claim.h"

#include <ctype.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/record.h"

#define LONGEST_STEM 80

/* mkdir is the one claim that is atomic on NFS too. -EEXIST if the name is taken. */
static int claim(const char *dir, char **ret_dir, struct error *err)
{
	if (mkdir(dir, 0777) < 0)
		return error_set(err, errno, "cannot create %s", dir);
	*ret_dir = path_resolve(dir);
	return 0;
}

static int claim_with_parents(const char *dir, char **ret_dir, struct error *err)
{
	int r = claim(dir, ret_dir, err);

	if (r == -ENOENT && (r = dir_create_parent(dir, err)) == 0)
		r = claim(dir, ret_dir, err);
	return r;
}

static bool lies_in_checkout(const char *path)
{
	cleanup_free char *dir = path_resolve(path);

	for (char *slash; (slash = strrchr(dir, '/'));) {
		*slash = '\0';
		cleanup_free char *git = xasprintf("%s/.git", dir);

		if (file_exists(git))
			return true;
	}
	return false;
}

/*
 * A root that we create holds nothing but records, so it may tell git to ignore it whole. Otherwise
 * a test or a CI step that wants a clean `git status` would fail.
 */
static int create_root(const char *root, struct error *err)
{
	static const char ignore_all[] = "# refail's records\n*\n";
	cleanup_free char *path = path_join(root, ".gitignore");
	int r = dir_create(root, err);

	if (r == 0 && lies_in_checkout(root))
		file_write(path, ignore_all, strlen(ignore_all), NULL);
	return r;
}

int claim_numbered(const char *prefix, char **ret_dir, struct error *err)
{
	for (unsigned number = 1;; number++) {
		cleanup_free char *dir = xasprintf("%s%u", prefix, number);
		int r = claim_with_parents(dir, ret_dir, err);

		if (r != -EEXIST)
			return r;
	}
}

int claim_unique(const char *root, const char *name, char **ret_dir, struct error *err)
{
	cleanup_free char *stem = xstrndup(name + strspn(name, "/.-"), LONGEST_STEM);
	cleanup_free char *time = format_utc(clock_wall_ns());

	for (char *at = stem; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._-", *at))
			*at = '_';
	/* NAME-20260131-021509-PID */
	cleanup_free char *dir =
		xasprintf("%s/%s-%.4s%.2s%.2s-%.2s%.2s%.2s-%d", root, *stem ? stem : "run", time,
			  time + 5, time + 8, time + 11, time + 14, time + 17, getpid());
	int r = claim(dir, ret_dir, err);

	if (r == -ENOENT && (r = create_root(root, err)) == 0)
		r = claim(dir, ret_dir, err);
	if (r != -EEXIST)
		return r;
	str_replace(&dir, xasprintf("%s.", dir));
	return claim_numbered(dir, ret_dir, err);
}

/* Whether the folder holds nothing but what a plain passing run leaves. */
static bool is_plain_pass(const struct record *record, const struct strv *names)
{
	static const char *const plain[] = { RECORD_ARGS, RECORD_ENV,	RECORD_LOG,  RECORD_STATUS,
					     RECORD_JSON, RECORD_STDIN, RECORD_LOGS, NULL };

	strv_foreach(name, names)
		if (!str_in(name, plain))
			return false;
	return record->result.is_present && !record->result.failed;
}

static int clear_earlier_record(const char *dir, const struct strv *names, struct error *err)
{
	cleanup_record struct record record = { 0 };
	cleanup_free char *cwd = path_resolve(".");
	cleanup_free char *prefix = xasprintf("%s.", dir);
	cleanup_free char *aside = NULL;

	if (!record_exists(dir) || path_under(cwd, dir))
		return error_say(err, ENOTEMPTY, "%s holds other files; name a new or empty folder",
				 dir);
	bool is_readable = record_load(dir, &record, NULL) == 0;

	if (is_readable && record_is_live(&record))
		return error_say(err, EBUSY, "another run is being recorded in %s; use --in ROOT",
				 dir);
	if (is_readable && is_plain_pass(&record, names)) {
		/* Backwards, so that what marks the folder as a record goes last. */
		for (size_t i = names->count; i-- > 0;) {
			cleanup_free char *path = path_join(dir, names->items[i]);
			int r = tree_remove(path, err);

			if (r < 0)
				return r;
		}
		return 0;
	}
	int r = claim_numbered(prefix, &aside, err);

	if (r == 0 && (rename(dir, aside) < 0 || mkdir(dir, 0777) < 0))
		return error_set(err, errno, "cannot move the earlier record to %s", aside);
	return r;
}

int claim_exact(const char *dir, char **ret_dir, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int r = claim_with_parents(dir, ret_dir, err);

	if (r != -EEXIST)
		return r;
	cleanup_free char *resolved = path_resolve(dir);

	r = dir_list(resolved, SIZE_MAX, &names, err);
	if (r == 0 && names.count > 0)
		r = clear_earlier_record(resolved, &names, err);
	if (r == 0)
		*ret_dir = take_ptr(resolved);
	return r;
}
