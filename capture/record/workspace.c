#include "capture/record/workspace.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define PACKED_REFS_LIMIT (64 * MIB)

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

static char *head_commit(const char *workspace)
{
	cleanup_free char *git_dir = path_join(workspace, ".git");
	cleanup_free char *head = line_of(git_dir, "HEAD");
	cleanup_free char *common_dir = xstrdup(git_dir);

	/* In a worktree or a submodule, .git is a file that points elsewhere. */
	if (!head) {
		cleanup_free char *pointer = file_first_line(git_dir);

		if (!pointer || !str_starts(pointer, "gitdir: "))
			return NULL;
		str_replace(&git_dir, path_join(workspace, str_after(pointer, "gitdir: ")));
		cleanup_free char *common = line_of(git_dir, "commondir");

		str_replace(&common_dir, path_join(git_dir, common ? common : ""));
		head = line_of(git_dir, "HEAD");
	}
	const char *ref = head ? str_after(head, "ref: ") : NULL;
	cleanup_free char *commit = ref ? line_of(common_dir, ref) : take_ptr(head);

	if (ref && !commit)
		commit = packed_ref(common_dir, ref);
	return commit && strspn(commit, "0123456789abcdef") >= 40 ? take_ptr(commit) : NULL;
}

void workspace_identify(struct record *record)
{
	cleanup_free char *dir = xstrdup(record->cwd);

	for (; !str_equal(dir, "/"); str_replace(&dir, path_dirname(dir))) {
		cleanup_free char *git = path_join(dir, ".git");

		if (file_exists(git)) {
			record->commit = head_commit(dir);
			record->workspace = take_ptr(dir);
			return;
		}
	}
	record->workspace = xstrdup(record->cwd);
}
