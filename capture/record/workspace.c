#include "capture/record/workspace.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"

#define PACKED_REFS_LIMIT (64 * MIB)
#define MOST_UNCOMMITTED 1000

static char *line_of(const char *dir, const char *name)
{
	cleanup_free char *path = path_join(dir, name);

	return file_first_line(path);
}

static char *packed_ref(const char *common_dir, const char *ref)
{
	cleanup_free char *path = path_join(common_dir, "packed-refs");
	cleanup_free char *ending = xasprintf(" %s\n", ref);
	cleanup_buf struct buf refs = { 0 };
	const char *end = file_read(path, PACKED_REFS_LIMIT, &refs, NULL) < 0
				  ? NULL
				  : strstr(buf_str(&refs), ending);
	const char *start = end;

	if (!end)
		return NULL;
	while (start > refs.data && start[-1] != '\n')
		start--;
	return xstrndup(start, (size_t)(end - start));
}

/* Where a checkout's own git files are, and those that it shares with other worktrees. */
struct git_dirs {
	char *own;
	char *common;
};

static void git_dirs_release(struct git_dirs *dirs)
{
	free(dirs->own);
	free(dirs->common);
}

/* Returns the line in HEAD, or NULL. */
static char *read_head(const char *checkout, struct git_dirs *dirs)
{
	dirs->own = path_join(checkout, ".git");
	dirs->common = xstrdup(dirs->own);
	char *head = line_of(dirs->own, "HEAD");
	/* In a worktree or a submodule, .git is a file that points elsewhere. */
	cleanup_free char *pointer = head ? NULL : file_first_line(dirs->own);

	if (!pointer || !str_starts(pointer, "gitdir: "))
		return head;
	str_replace(&dirs->own, path_join(checkout, str_after(pointer, "gitdir: ")));
	cleanup_free char *common = line_of(dirs->own, "commondir");

	str_replace(&dirs->common, path_join(dirs->own, common ? common : ""));
	return line_of(dirs->own, "HEAD");
}

static char *head_commit(const char *checkout)
{
	cleanup(git_dirs_release) struct git_dirs dirs = { 0 };
	cleanup_free char *head = read_head(checkout, &dirs);
	const char *ref = head ? str_after(head, "ref: ") : NULL;
	cleanup_free char *commit = ref ? line_of(dirs.common, ref) : take_ptr(head);

	if (ref && !commit)
		commit = packed_ref(dirs.common, ref);
	return commit && strspn(commit, "0123456789abcdef") >= 40 ? take_ptr(commit) : NULL;
}

/* The top of the git checkout that holds `folder`, or NULL. */
static char *find_checkout(const char *folder)
{
	cleanup_free char *dir = xstrdup(folder);

	for (; !str_equal(dir, "/"); str_replace(&dir, path_dirname(dir))) {
		cleanup_free char *git = path_join(dir, ".git");

		if (file_exists(git))
			return take_ptr(dir);
	}
	return NULL;
}

void workspace_identify(struct record *record)
{
	const char *named = NULL;

	strv_foreach(folder, &record->settings.projects)
		if (!named && path_under(record->cwd, folder))
			named = folder;
	cleanup_free char *checkout = find_checkout(named ?: record->cwd);

	record->commit = checkout ? head_commit(checkout) : NULL;
	record->workspace = xstrdup(named ?: checkout ?: record->cwd);
}

void workspace_note_changes(struct record *record)
{
	cleanup(git_dirs_release) struct git_dirs dirs = { 0 };
	cleanup_free char *checkout = record->commit ? find_checkout(record->workspace) : NULL;
	cleanup_strv struct strv lines = { 0 };

	if (!checkout)
		return;
	free(read_head(checkout, &dirs));
	cleanup_free char *shallow = path_join(dirs.common, "shallow");

	record->is_shallow = file_exists(shallow);
	/* Without the first option git would lock the index, and could fail another job's git. */
	git_list(checkout,
		 TOOL_ARGV("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
			   "--untracked-files=no", "--ignore-submodules=dirty"),
		 &lines);
	/* Each is two letters for the kind of change, a blank, and the path. */
	strv_foreach(line, &lines)
		if (strlen(line) > 3 && record->uncommitted.count < MOST_UNCOMMITTED)
			strv_push(&record->uncommitted, line + 3);
}
