#include "runner/recording/runners.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The arguments of a listing, to the letter. */
static const char *const listings[] = {
	"--list --format terse",	   /* nextest */
	"--list --format terse --ignored", /* nextest */
	"--gtest_list_tests",		   /* CMake's gtest_discover_tests, Bazel, gtest-parallel */
	NULL,
};

static char *full_path(const char *path)
{
	cleanup_free char *cwd = path_resolve(".");
	cleanup_free char *joined = path_join(cwd, path);

	return path_normalize(joined);
}

char *ctest_find_program(const char *command, const char *folders)
{
	cleanup_strv struct strv list = { 0 };

	if (file_is_regular(command))
		return full_path(command);
	strv_split(&list, folders, ":");
	strv_foreach(folder, &list) {
		cleanup_free char *candidate = path_join(folder, path_basename(command));

		if (file_is_regular(candidate) && access(candidate, X_OK) == 0)
			return full_path(candidate);
	}
	/* As a path, so that the PATH which CTest has set for the test is not searched. */
	return full_path(command);
}

bool runner_lists_tests(const struct strv *argv)
{
	const struct strv arguments = { .items = argv->items + 1, .count = argv->count - 1 };
	cleanup_free char *text = strv_join(&arguments, " ");

	return str_in(text, listings);
}
