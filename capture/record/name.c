#include "capture/record/name.h"

#include "base/path.h"
#include "base/text.h"

/* refail's own, nextest's and Bazel's. */
static const char *const name_variables[] = { "REFAIL_NAME", "NEXTEST_TEST_NAME", "TEST_TARGET" };

/* Programs that only run what their first operand names. */
static const char *const interpreters[] = { "sh",   "bash", "dash", "env",   "python", "python3",
					    "perl", "ruby", "node", "tclsh", "vvp",    NULL };

char *test_name_guess(const struct strv *argv, const struct strv *env)
{
	const char *name = path_basename(argv->items[0]);

	array_foreach(variable, name_variables)
		if (env_get(env, *variable) && *env_get(env, *variable))
			return xstrdup(env_get(env, *variable));
	for (size_t i = 1; i < argv->count && str_in(name, interpreters); i++) {
		const char *word = argv->items[i];

		if (str_equal(word, "-c") || str_equal(word, "-e"))
			break;
		if (word[0] != '-' && !strchr(word, '=') && *path_basename(word))
			name = path_basename(word);
	}
	return xstrdup(name);
}
