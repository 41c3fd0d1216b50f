#include "replay/experiments/bisect/checkout.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"

#define FAILURE_WIDTH 160

static int switch_tree(const char *repository, const char *dir, const char *commit, bool clean,
		       struct error *err);

/* Takes each submodule from the user's copy of it, so that nothing is fetched. */
static int switch_submodules(const char *repository, const char *dir, bool clean, struct error *err)
{
	cleanup_strv struct strv lines = { 0 };
	cleanup_free char *output = NULL;
	int r = git_run(dir, TOOL_ARGV("ls-files", "--stage"), &output, err);

	strv_split(&lines, r < 0 ? "" : output, "\n");
	for (size_t i = 0; r >= 0 && i < lines.count; i++) {
		/* "160000 COMMIT 0\tPATH" */
		const char *link = str_after(lines.items[i], "160000 ");
		const char *tab = link ? strchr(link, '\t') : NULL;

		if (!tab)
			continue;
		cleanup_free char *commit = xstrndup(link, strcspn(link, " "));
		cleanup_free char *source = path_join(repository, tab + 1);
		cleanup_free char *source_git = path_join(source, ".git");
		cleanup_free char *target = path_join(dir, tab + 1);

		if (file_exists(source_git))
			r = switch_tree(source, target, commit, clean, err);
	}
	return r;
}

static int switch_tree(const char *repository, const char *dir, const char *commit, bool clean,
		       struct error *err)
{
	cleanup_free char *git = path_join(dir, ".git");
	cleanup_free char *modules = path_join(dir, ".gitmodules");
	int r = 0;

	if (!file_exists(git))
		r = git_run("/",
			    TOOL_ARGV("clone", "--quiet", "--shared", "--no-checkout",
				      "--template=", "--", repository, dir),
			    NULL, err);
	if (r >= 0)
		r = git_run(dir,
			    TOOL_ARGV("checkout", "--quiet", "--force", "--detach",
				      "--no-recurse-submodules", commit),
			    NULL, err);
	if (r >= 0 && clean)
		r = git_run(dir, TOOL_ARGV("clean", "--quiet", "-ffdx"), NULL, err);
	return r >= 0 && file_exists(modules) ? switch_submodules(repository, dir, clean, err) : r;
}

int checkout_switch(const struct checkout *checkout, const char *commit, struct error *err)
{
	bool clean = !checkout->incremental;
	int r = switch_tree(checkout->repository, checkout->dir, commit, clean, err);

	if (r >= 0 || r == -EINTR)
		return r;
	/* A build can leave what git cannot remove, such as a read-only folder. */
	r = file_exists(checkout->dir) ? tree_remove(checkout->dir, err) : 0;
	return r < 0 ? r : switch_tree(checkout->repository, checkout->dir, commit, clean, err);
}

/* The first line that speaks of an error, or else the last. */
static char *telling_line(const struct buf *output)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, buf_str(output), "\r\n");
	strv_foreach(line, &lines)
		if (strcasestr(line, "error:") || strstr(line, "undefined reference"))
			return text_clipped(line, FAILURE_WIDTH);
	return lines.count ? text_clipped(lines.items[lines.count - 1], FAILURE_WIDTH) : NULL;
}

int checkout_build(const struct checkout *checkout, char **ret_failure, struct buf *output,
		   struct error *err)
{
	cleanup_strv struct strv env = { 0 };

	if (!checkout->build)
		return 0;
	/* A compiler that is killed cannot remove its temporary files. */
	cleanup_tree char *temporary = xasprintf("%s.tmp", checkout->dir);
	int r = dir_create(temporary, err);

	if (r < 0)
		return r;
	git_neutral_environment(&env);
	env_set(&env, "PWD", checkout->dir);
	env_set(&env, "TMPDIR", temporary);

	int status = tool_run(&(struct tool){ .argv = TOOL_ARGV("/bin/sh", "-c", checkout->build),
					      .env = strv_array(&env),
					      .cwd = checkout->dir,
					      .output = output,
					      .errors = output,
					      .timeout = checkout->timeout,
					      .ends_with_us = true },
			      err);

	if (status == -ETIMEDOUT) {
		*ret_failure = xstrdup("its build ran past --build-timeout");
		return 0;
	}
	if (status <= 0)
		return status;
	cleanup_free char *line = telling_line(output);

	*ret_failure = line ? xasprintf("does not build: %s", line)
			    : xasprintf("does not build: exit %d", status);
	return 0;
}
