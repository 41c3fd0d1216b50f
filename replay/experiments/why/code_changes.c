#include "replay/experiments/why/code_changes.h"

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/symbols/excerpt.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"

#define MOST_COMMITS 100

/* The two commits, by their full names. One that this repository lacks is NULL. */
struct range {
	const char *repository;
	char *failing;
	char *passing;
};

static void range_release(struct range *range)
{
	free(range->failing);
	free(range->passing);
}

/* Where the passing run kept no files, a file that is a cause was taken from today's checkout. */
static struct range range_between(const struct record *failing,
				  const struct counterpart *counterpart, bool blames_files)
{
	const struct record *passing = &counterpart->loaded.record;
	const char *commit = blames_files && !passing->has_manifest ? "HEAD" : passing->commit;
	const char *repository =
		file_is_directory(counterpart->theirs) ? counterpart->theirs : counterpart->ours;

	return (struct range){ repository,
			       failing->commit ? git_resolve(repository, failing->commit) : NULL,
			       commit ? git_resolve(repository, commit) : NULL };
}

/* Whether git has the failing run's version of every one. Any other file may have been built. */
static bool find_tracked(const struct range *range, const char *workspace, const struct strv *files,
			 struct strv *tracked)
{
	strv_foreach(file, files) {
		const char *path = path_under(file, workspace);

		if (!path || !range->failing)
			return false;
		cleanup_free char *object = xasprintf("%s:%s", range->failing, path);

		if (git_run(range->repository, TOOL_ARGV("cat-file", "-e", object), NULL, NULL) < 0)
			return false;
		strv_push(tracked, path);
	}
	return files->count > 0;
}

static bool is_same_file(const char *reported, const char *source)
{
	return reported && str_equal(path_basename(reported), path_basename(source));
}

static bool finding_names(const struct finding *finding, const char *source)
{
	vec_foreach(stack, &finding->stacks)
		vec_foreach(frame, stack)
			if (is_same_file(frame->file, source))
				return true;
	return is_same_file(finding->file, source);
}

/* The record has the edits that were never committed, and git the files that were not kept. */
static void list_sources(const struct loaded_record *failing, const struct range *range,
			 const struct differences *factors, struct code_changes *out)
{
	const struct finding *finding = failing->analysis.primary;
	cleanup_strv struct strv paths = { 0 };
	const char *previous = NULL;

	vec_foreach(factor, factors)
		if (factor->aspect == ASPECT_FILE)
			strv_push(&paths, path_under(factor->name, failing->record.workspace ?: "/")
						  ?: factor->name);
	if (range->failing && range->passing)
		git_list(range->repository,
			 TOOL_ARGV("diff-tree", "-r", "-z", "--name-only", range->failing,
				   range->passing),
			 &paths);
	strv_sort(&paths);
	strv_foreach(path, &paths) {
		if (str_equal(path, previous) || !path_is_source(path))
			continue;
		previous = path;
		if (finding && finding_names(finding, path))
			strv_insert(&out->sources, out->named_sources++, path);
		else
			strv_push(&out->sources, path);
	}
}

/* The items of `git log -z`, over the commits that only one side has, and that touch `paths`. */
static void git_log(const struct range *range, const char *options, char *const *paths,
		    size_t count, struct strv *items)
{
	cleanup_strv struct strv arguments = { 0 };

	strv_split(&arguments, "log -z --no-merges --no-show-signature --no-color", " ");
	strv_split(&arguments, options, " ");
	strv_push_owned(&arguments, xasprintf("%s...%s", range->failing, range->passing));
	strv_push(&arguments, "--");
	for (size_t i = 0; i < count; i++)
		strv_push_owned(&arguments, xasprintf(":(top,literal)%s", paths[i]));
	git_list(range->repository, (const char *const *)arguments.items, items);
}

/* The header of a hunk quotes the first line of the function that it lies in. */
static bool patch_changes(const char *patch, const char *function)
{
	const char *name = strrchr(function, ':') ? strrchr(function, ':') + 1 : function;

	for (const char *at = patch; *name && (at = strstr(at, "\n@@ ")); at++) {
		cleanup_free char *header = xstrndup(at + 1, strcspn(at + 1, "\n("));

		if (text_names_file(header, name))
			return true;
	}
	return false;
}

static const char *function_changed_by(const char *patch, const struct finding *finding)
{
	vec_foreach(stack, &finding->stacks)
		vec_foreach(frame, stack)
			if (frame->function && frame_is_user(frame) &&
			    patch_changes(patch, frame->function))
				return frame->function;
	return finding->function && patch_changes(patch, finding->function) ? finding->function
									    : NULL;
}

/* `line` starts with the commit's name, and has its subject after a blank. */
static void add_commit(const char *line, const char *function, struct code_changes *out)
{
	size_t length = strcspn(line, " \n");
	const char *subject = line + length + (line[length] == ' ');

	vec_foreach(commit, &out->commits)
		if (strncmp(commit->id, line, length) == 0)
			return;
	if (out->commits.count < MOST_COMMITS)
		vec_push(&out->commits,
			 (struct commit_title){ xstrndup(line, length),
						xstrndup(subject, strcspn(subject, "\n")),
						function });
}

/* The format puts a NUL before each title and -z one after it, so titles and patches alternate. */
static void list_commits_on_stack(const struct range *range, const struct finding *finding,
				  struct code_changes *out)
{
	cleanup_strv struct strv items = { 0 };

	if (out->named_sources == 0)
		return;
	git_log(range, "-200 -U0 --no-ext-diff --no-textconv --format=%x00%H%x20%s",
		out->sources.items, out->named_sources, &items);
	for (size_t i = 1; i + 1 < items.count; i += 2) {
		const char *function = function_changed_by(items.items[i + 1], finding);

		if (function)
			add_commit(items.items[i], function, out);
	}
}

/* With `paths`, only the commits that touch one of them. */
static void list_commits(const struct range *range, const struct strv *paths,
			 struct code_changes *out)
{
	cleanup_free char *base =
		git_ask(range->repository, TOOL_ARGV("merge-base", range->failing, range->passing));
	cleanup_strv struct strv lines = { 0 };

	out->relation = str_equal(base, range->passing)	  ? PASSING_IS_OLDER
			: str_equal(base, range->failing) ? PASSING_IS_NEWER
							  : PASSING_IS_APART;
	git_log(range, "--format=%H%x20%s", paths->items, paths->count, &lines);
	out->commit_count = lines.count;
	strv_foreach(line, &lines)
		add_commit(line, NULL, out);
}

void code_changes_find(const struct loaded_record *failing, const struct counterpart *counterpart,
		       const struct differences *factors, const struct strv *culprits,
		       struct code_changes *out)
{
	cleanup(range_release) struct range range =
		range_between(&failing->record, counterpart, culprits->count > 0);
	cleanup_strv struct strv tracked = { 0 };
	bool is_built = !find_tracked(&range, counterpart->ours, culprits, &tracked);

	if (is_built) {
		strv_release(&tracked);
		list_sources(failing, &range, factors, out);
	}
	if (range.failing && range.passing && !str_equal(range.failing, range.passing)) {
		list_commits_on_stack(&range, failing->analysis.primary, out);
		list_commits(&range, &tracked, out);
	}
	if (!range.failing || code_changes_are_empty(out))
		return;
	cleanup_free char *run = shell_quote(failing->path);
	const char *good = out->relation == PASSING_IS_OLDER ? range.passing : "REV";

	out->bisect_command =
		xasprintf("refail bisect %s --good %.*s%s", run, git_short_length(good), good,
			  is_built ? " --build CMD" : "");
}

bool code_changes_are_empty(const struct code_changes *changes)
{
	return changes->sources.count == 0 && changes->commits.count == 0;
}

void code_changes_release(struct code_changes *changes)
{
	strv_release(&changes->sources);
	vec_foreach(commit, &changes->commits) {
		free(commit->id);
		free(commit->subject);
	}
	vec_release(&changes->commits);
	free(take_ptr(changes->bisect_command));
}
