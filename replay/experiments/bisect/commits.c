#include "replay/experiments/bisect/commits.h"

#include "base/text.h"
#include "capture/git/git.h"

static size_t add_commit(struct commits *commits, const char *name)
{
	size_t node = graph_add_node(&commits->graph);
	bool is_new;

	strv_push(&commits->names, name);
	map_add(&commits->nodes, name, &is_new)->index = node;
	return node;
}

/* A line of `git rev-list --parents`. A parent outside the range is one of the good end's. */
static void add_line(struct commits *commits, const char *line)
{
	cleanup_strv struct strv names = { 0 };

	strv_split(&names, line, " ");
	size_t node = add_commit(commits, names.items[0]);

	for (size_t i = 1; i < names.count; i++) {
		const struct map_entry *parent = map_find(&commits->nodes, names.items[i]);

		graph_add_parent(&commits->graph, node, parent ? parent->index : GRAPH_GOOD_END);
	}
}

static int resolve(const char *repository, const char *end, const char *revision, char **ret,
		   struct error *err)
{
	*ret = git_resolve(repository, revision);
	if (!*ret)
		return error_say(err, ENOENT,
				 "%s has no commit '%s'; fetch it, or name another with --%s",
				 repository, revision, end);
	return 0;
}

static int read_range(const char *repository, const char *base, const char *bad,
		      struct commits *commits, struct error *err)
{
	cleanup_free char *range = xasprintf("%s..%s", base, bad);
	cleanup_strv struct strv lines = { 0 };
	cleanup_free char *output = NULL;
	int r = git_run(
		repository,
		TOOL_ARGV("rev-list", "--parents", "--topo-order", "--reverse", range, "--"),
		&output, err);

	if (r < 0)
		return r;
	strv_split(&lines, output, "\n");
	if (lines.count > COMMITS_LIMIT)
		return error_say(err, E2BIG,
				 "the range has %zu commits, and bisect takes up to %d; name a "
				 "later --good",
				 lines.count, COMMITS_LIMIT);
	add_commit(commits, base);
	strv_foreach(line, &lines)
		add_line(commits, line);
	return 0;
}

int commits_read(const char *repository, const char *good, const char *bad, struct commits *ret,
		 struct error *err)
{
	cleanup_free char *good_commit = NULL;
	cleanup_free char *bad_commit = NULL;
	int r = resolve(repository, "good", good, &good_commit, err);

	if (r >= 0)
		r = resolve(repository, "bad", bad, &bad_commit, err);
	if (r < 0)
		return r;
	cleanup_free char *base =
		git_ask(repository, TOOL_ARGV("merge-base", good_commit, bad_commit));

	if (!base)
		return error_say(err, EINVAL,
				 "%s and %s share no history; name another --good, or deepen a "
				 "shallow clone with 'git fetch --unshallow'",
				 good, bad);
	if (str_equal(base, bad_commit))
		return error_say(
			err, EINVAL,
			"the good commit, %s, is not older than the bad one, %.*s; name an "
			"earlier --good or a later --bad",
			good, git_short_length(bad), bad);
	ret->forked = !str_equal(base, good_commit);
	return read_range(repository, base, bad_commit, ret, err);
}

void commits_release(struct commits *commits)
{
	graph_release(&commits->graph);
	strv_release(&commits->names);
	map_release(&commits->nodes);
}

int commits_added_since(const char *repository, const struct commits *commits, const char *commit,
			struct strv *files, struct error *err)
{
	const char *bad = commits->names.items[graph_bad_end(&commits->graph)];
	cleanup_free char *output = NULL;
	int r = git_run(
		repository,
		TOOL_ARGV("diff-tree", "-r", "--name-only", "--diff-filter=A", commit, bad, "--"),
		&output, err);

	if (r >= 0)
		strv_split(files, output, "\n");
	return r;
}

json_t *commit_describe(const char *repository, const char *commit)
{
	static const char *const keys[] = { "subject", "author", "date" };
	cleanup_free char *lines =
		git_ask(repository, TOOL_ARGV("rev-list", "--max-count=1", "--encoding=UTF-8",
					      "--format=%s%n%an <%ae>%n%cI", commit, "--"));
	json_t *description = json_pack("{s:s}", "commit", commit);
	char *rest = lines;

	strsep(&rest, "\n"); /* "commit NAME" */
	array_foreach(key, keys)
		json_set(description, *key, json_text(strsep(&rest, "\n")));
	return description;
}
