#include "replay/cases/harnesses.h"

#include "base/text.h"

void harness_read_plain_list(const struct strv *lines, struct strv *listed)
{
	strv_extend(listed, lines);
}

/* "Suite." and then "  Case", each perhaps with a comment on its parameter. */
static void read_gtest_list(const struct strv *lines, struct strv *listed)
{
	cleanup_free char *suite = NULL;

	strv_foreach(line, lines) {
		const char *start = line + strspn(line, " ");
		cleanup_free char *word = xstrndup(start, strcspn(start, " "));

		if (start == line)
			str_replace(&suite, str_ends(word, ".") ? take_ptr(word) : NULL);
		else if (suite && !strstr(suite, "DISABLED_") && !str_starts(word, "DISABLED_"))
			strv_push_owned(listed, xasprintf("%s%s", suite, word));
	}
}

static void read_doctest_list(const struct strv *lines, struct strv *listed)
{
	strv_foreach(line, lines)
		if (!str_starts(line, "[doctest]") && !str_starts(line, "====="))
			strv_push(listed, line);
}

/* A tree, with four blanks for each level. A star marks what is enabled. */
static void read_boost_list(const struct strv *lines, struct strv *listed)
{
	cleanup_strv struct strv path = { 0 };

	for (size_t i = 0; i < lines->count; i++) {
		const char *line = lines->items[i];
		const char *next = i + 1 < lines->count ? lines->items[i + 1] : "";
		size_t indent = strspn(line, " "), length = strcspn(line + indent, "*: ");

		while (path.count > indent / 4)
			strv_remove(&path, path.count - 1);
		strv_push_owned(&path, xstrndup(line + indent, length));
		if (line[indent + length] == '*' && strspn(next, " ") <= indent)
			strv_push_owned(listed, strv_join(&path, "/"));
	}
}

static void read_glib_list(const struct strv *lines, struct strv *listed)
{
	strv_foreach(line, lines)
		if (*line == '/')
			strv_push(listed, line);
}

static void read_go_list(const struct strv *lines, struct strv *listed)
{
	strv_foreach(line, lines)
		if (!strpbrk(line, " \t") && !str_starts(line, "Benchmark") &&
		    !str_equal(line, "PASS"))
			strv_push_unique(listed, line);
}

/* Go matches each level of a subtest's name against an expression of its own. */
static char *spell_for_go(const char *name)
{
	cleanup_free char *levels = str_substitute(name, "/", "$/^");

	return xasprintf("^%s$", levels);
}

static void read_rust_list(const struct strv *lines, struct strv *listed)
{
	strv_foreach(line, lines)
		if (str_ends(line, ": test"))
			strv_push_owned(listed, xstrndup(line, strlen(line) - strlen(": test")));
}

static void read_pytest_list(const struct strv *lines, struct strv *listed)
{
	strv_foreach(line, lines)
		if (*line != ' ' && strstr(line, ".py::"))
			strv_push(listed, line);
}

/* "dir/test_x.py::Class::test[a::b]" is "Class.test[a::b]". */
static char *name_of_pytest_node(const char *node)
{
	const char *name = strstr(node, "::") + strlen("::");
	cleanup_free char *scope = xstrndup(name, strcspn(name, "["));
	cleanup_free char *dotted = str_substitute(scope, "::", ".");

	return xasprintf("%s%s", dotted, name + strlen(scope));
}

static bool any_starts_with(const struct strv *texts, const char *prefix)
{
	strv_foreach(text, texts)
		if (str_starts(text, prefix))
			return true;
	return false;
}

/* The last part of a node's name, as far as an expression of -k can hold it. */
static char *keyword_of(const char *node)
{
	const char *start = (const char *)memrchr(node, ':', strcspn(node, "[")) + 1;

	return xstrndup(start, strcspn(start, "["));
}

/*
 * Node ids as arguments would add to the paths that the command names, and -k matches too much.
 * But --deselect takes a prefix, so -k has to leave out "test_add" where "test_add_one" is wanted.
 */
static void deselect_for_pytest(const struct strv *listed, const struct strv *names,
				struct strv *words)
{
	cleanup_strv struct strv wanted = { 0 };
	cleanup_strv struct strv keywords = { 0 };

	strv_foreach(node, listed) {
		cleanup_free char *name = name_of_pytest_node(node);
		cleanup_free char *keyword = keyword_of(node);

		if (!strv_contains(names, name))
			continue;
		strv_push(&wanted, node);
		strv_push_unique(&keywords, keyword);
	}
	strv_foreach(node, listed) {
		cleanup_free char *file = xstrndup(node, (size_t)(strstr(node, "::") - node) + 2);
		const char *prefix = any_starts_with(&wanted, file) ? node : file;
		cleanup_free char *option = xasprintf("--deselect=%s", prefix);
		bool is_matched = !wanted.count;

		strv_foreach(word, &keywords)
			is_matched |= strcasestr(node, word) != NULL;
		if (is_matched && !any_starts_with(&wanted, prefix))
			strv_push_unique(words, option);
	}
	if (keywords.count) {
		strv_push(words, "-k");
		strv_push_owned(words, strv_join(&keywords, " or "));
	}
}

#define CATCH2_FILTER .filter = { "{}" }, .separator = ",", .escaped = "\\,[]~\""
#define GO_FILTER                                                                                  \
	.filter = { "-test.run={}" }, .separator = "|", .escaped = "\\.+*?()|[]{}^$",              \
	.spell = spell_for_go, .replaced = { "-run", "-test.run" }, .list = { "-test.list=." },    \
	.read_list = read_go_list
#define RUST_FILTER                                                                                \
	.flag = "--exact", .filter = { "{}" }, .list = { "--list" }, .read_list = read_rust_list

const struct harness harnesses[] = {
	{ "gtest", "N7testing", .filter = { "--gtest_filter={}" }, .separator = ":",
	  .replaced = { "--gtest_filter" }, .filter_variable = "GTEST_FILTER",
	  .list = { "--gtest_list_tests" }, .read_list = read_gtest_list },
	{ "catch2", "--list-test-names-only", CATCH2_FILTER, .list = { "--list-test-names-only" },
	  .read_list = harness_read_plain_list },
	{ "catch2", "N5Catch", CATCH2_FILTER, .list = { "--list-tests", "--verbosity", "quiet" },
	  .read_list = harness_read_plain_list },
	{ "doctest", "[doctest] ", .filter = { "--test-case={}" }, .separator = ",",
	  .escaped = "\\,", .replaced = { "--test-case", "-tc", "--dt-test-case" },
	  .list = { "--list-test-cases" }, .read_list = read_doctest_list },
	{ "boost", "N5boost9unit_test", .filter = { "--run_test={}" }, .separator = ":",
	  .replaced = { "--run_test", "-t" }, .filter_variable = "BOOST_TEST_RUN_FILTERS",
	  .list = { "--list_content" }, .read_list = read_boost_list },
	{ "glib", "g_test_run", .filter = { "-p", "{}" }, .replaced = { "-p" }, .list = { "-l" },
	  .read_list = read_glib_list },
	{ "go", "testing.tRunner", GO_FILTER },
	{ "go", .commands = { "go" }, .verb = "test", GO_FILTER },
	{ "cargo", "RUST_TEST_THREADS", RUST_FILTER },
	{ "cargo", .commands = { "cargo" }, .verb = "test", .after_dashes = true, RUST_FILTER },
	{ "pytest", .commands = { "pytest", "pytest-3", "py.test" },
	  .deselect = deselect_for_pytest, .options_variable = "PYTEST_ADDOPTS",
	  .list = { "--collect-only", "--verbosity=-1" }, .read_list = read_pytest_list,
	  .name_of = name_of_pytest_node },
	{ 0 },
};
