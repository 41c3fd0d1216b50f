#include "analyze/reports/ranking/scope.h"

#include <fnmatch.h>

#include "base/path.h"

static const char *const system_patterns[] = { "/usr/include", "/usr/lib*", "/usr/local/include",
					       "include/c++",  "/rustc",    ".cargo/registry" };

static const char *const test_patterns[] = {
	"test",		"tests",       "testing",    "unittest", "unittests",
	"testsuite",	"gtest",       "googletest", "test.*",	 "tests.*",
	"test[-_]*",	"*[-_]test.*", "*Test.*",    "*Tests.*", "*_tests.*",
	"*_unittest.*", "tb",	       "tb_*",	     "*_tb.*",
};

static bool matches_part(const char *pattern, const char *path)
{
	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
		if (fnmatch(pattern, at, FNM_LEADING_DIR | FNM_PATHNAME) == 0)
			return true;
	return false;
}

static bool is_system_file(const char *path)
{
	array_foreach(pattern, system_patterns)
		if (matches_part(*pattern, path))
			return true;
	return false;
}

static bool is_excluded(const char *path, const struct strv *excluded)
{
	strv_foreach(pattern, excluded) {
		cleanup_free char *normal = path_normalize(pattern);

		if (matches_part(normal, path))
			return true;
	}
	return false;
}

static bool is_test_file(const char *path)
{
	array_foreach(pattern, test_patterns)
		if (matches_part(*pattern, path))
			return true;
	return false;
}

/* The folder that holds all of the project: that it lies in /home/test makes none of it a test. */
static char *common_folder(const struct catalog *catalog, const enum file_scope *scopes)
{
	char *common = NULL;

	for (size_t id = 0; id < catalog->files.count; id++) {
		const char *path = catalog->files.items[id].path;

		if (scopes[id] == SCOPE_EXCLUDED)
			continue;
		if (!common)
			common = path_dirname(path);
		while (!path_under(path, common) && strlen(common) > 1)
			str_replace(&common, path_dirname(common));
	}
	return common;
}

enum file_scope *scope_of_files(const struct catalog *catalog, const struct strv *excluded)
{
	enum file_scope *scopes = xcalloc(catalog->files.count + 1, sizeof(*scopes));

	for (size_t id = 0; id < catalog->files.count; id++) {
		const char *path = catalog->files.items[id].path;

		if (is_system_file(path) || is_excluded(path, excluded))
			scopes[id] = SCOPE_EXCLUDED;
	}
	cleanup_free char *common = common_folder(catalog, scopes);

	for (size_t id = 0; id < catalog->files.count; id++) {
		const char *path = catalog->files.items[id].path;

		if (scopes[id] != SCOPE_EXCLUDED && is_test_file(path_under(path, common) ?: path))
			scopes[id] = SCOPE_TEST;
	}
	return scopes;
}
