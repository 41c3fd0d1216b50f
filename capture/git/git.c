#include "capture/git/git.h"

#include "base/text.h"

#define SHORT_HASH 12
#define SHORTEST_HASH 7
#define LIST_SECONDS 5

/* From `git rev-parse --local-env-vars`. A hook inherits several of them. */
static const char *const repository_variables[] = {
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_COMMON_DIR",
	"GIT_DIR",
	"GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE",
	"GIT_INDEX_FILE",
	"GIT_OBJECT_DIRECTORY",
	"GIT_PREFIX",
	"GIT_SHALLOW_FILE",
	"GIT_WORK_TREE",
};

void git_neutral_environment(struct strv *env)
{
	strv_extend_array(env, environ);
	array_foreach(name, repository_variables)
		env_unset(env, *name);
}

static int run(const char *dir, const char *const *arguments, double timeout, struct buf *output,
	       struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv env = { 0 };
	cleanup_buf struct buf errors = { 0 };

	/* The user's hooks and file monitor are meant for the user's own checkouts. */
	strv_split(&argv, "git -c core.hooksPath=/dev/null -c core.fsmonitor=false", " ");
	strv_split(&argv, "-c core.quotePath=false -C", " ");
	strv_push(&argv, dir);
	strv_extend_array(&argv, (char *const *)arguments);
	git_neutral_environment(&env);

	int status = tool_run(&(struct tool){ .argv = (const char *const *)argv.items,
					      .env = strv_array(&env),
					      .output = output,
					      .errors = &errors,
					      .timeout = timeout },
			      err);

	if (status < 0)
		return status;
	if (status > 0)
		return error_say(err, EIO, "git %s failed in %s: %.*s", arguments[0], dir,
				 (int)strcspn(buf_str(&errors), "\n"), buf_str(&errors));
	return 0;
}

int git_run(const char *dir, const char *const *arguments, char **ret_output, struct error *err)
{
	cleanup_buf struct buf output = { 0 };
	int r = run(dir, arguments, 0, &output, err);

	if (r < 0)
		return r;
	if (str_ends(buf_str(&output), "\n"))
		buf_set_length(&output, output.length - 1);
	if (ret_output)
		*ret_output = buf_take(&output);
	return 0;
}

void git_list(const char *dir, const char *const *arguments, struct strv *items)
{
	cleanup_buf struct buf output = { 0 };

	if (run(dir, arguments, LIST_SECONDS, &output, NULL) == 0)
		for (size_t at = 0; at < output.length; at += strlen(output.data + at) + 1)
			strv_push(items, output.data + at);
}

char *git_ask(const char *dir, const char *const *arguments)
{
	char *output = NULL;

	return git_run(dir, arguments, &output, NULL) < 0 ? NULL : output;
}

char *git_resolve(const char *dir, const char *revision)
{
	/* In two steps, because a suffix would become part of a search such as ":/text". */
	cleanup_free char *object =
		git_ask(dir, TOOL_ARGV("rev-parse", "--verify", "--end-of-options", revision));

	if (!object || *object == '^')
		return NULL;
	cleanup_free char *commit = xasprintf("%s^{commit}", object);

	return git_ask(dir, TOOL_ARGV("rev-parse", "--verify", commit));
}

static bool is_hash(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return digits >= SHORTEST_HASH && !name[digits];
}

bool git_same_commit(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	return str_equal(a, b) ||
	       (is_hash(a) && is_hash(b) && (str_starts(a, b) || str_starts(b, a)));
}

int git_short_length(const char *commit)
{
	return is_hash(commit) ? SHORT_HASH : (int)strlen(commit);
}
