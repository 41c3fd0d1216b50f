#include "analyze/reports/ranking/commit.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "capture/record/results.h"

#define CHANGED_LINE_LIMIT 100000

/* Lines from `first` on. An empty range lies just after its `first`. */
struct range {
	long first;
	long count;
};

struct hunk {
	const char *path; /* points into the diff */
	struct range old;
	struct range new;
};

struct diff {
	VEC_OF(struct hunk);
	char *text;
};

static void diff_release(struct diff *diff)
{
	vec_release(diff);
	free(diff->text);
}

void commit_of_record(const struct record *record, struct blamed_commit *commit)
{
	cleanup_json json_t *result = commit->id ? NULL : record_read_bisection(record);
	const char *id = json_get_string(result, "commit");

	if (!id || !*id || id[strspn(id, "0123456789abcdef")])
		return;
	commit->id = xstrdup(id);
	commit->repository =
		json_get_bytes(result, "repository") ?: xstrdup(record->workspace ?: ".");
	if (record->commit && record->workspace &&
	    !path_under(commit->repository, record->workspace))
		commit->workspace = xstrdup(record->workspace);
}

/* "12,3", or "12" for one line. */
static struct range parse_range(const char *text)
{
	char *end;
	long first = strtol(text, &end, 10);

	return (struct range){ first, *end == ',' ? strtol(end + 1, NULL, 10) : 1 };
}

static void parse_hunks(struct diff *diff)
{
	const char *path = NULL;
	bool in_header = false;

	for (char *rest = diff->text; rest;) {
		char *line = strsep(&rest, "\n");

		if (str_starts(line, "diff --git ")) {
			in_header = true;
			path = NULL;
		} else if (in_header && str_starts(line, "+++ ")) {
			line[strcspn(line, "\t")] = '\0';
			path = str_after(line, "+++ b/");
			in_header = false;
		} else if (path && str_starts(line, "@@ -") && strchr(line, '+')) {
			vec_push(diff, (struct hunk){ path, parse_range(line + strlen("@@ -")),
						      parse_range(strchr(line, '+') + 1) });
		}
	}
}

/* git's plumbing commands are used, whose output no configuration changes. */
static int read_diff(const struct blamed_commit *commit, const char *const *arguments,
		     struct diff *diff, struct error *err)
{
	int r = git_run(commit->repository, arguments, &diff->text, err);

	if (r == 0)
		parse_hunks(diff);
	return r;
}

/* Where a line is after the `later` hunks of its file; 0 if they changed it. */
static long follow_line(const struct hunk *later, const struct hunk *end, long line)
{
	long moved = line;

	for (; later < end; later++) {
		if (line < later->old.first + (later->old.count == 0))
			break;
		if (line < later->old.first + later->old.count)
			return 0;
		moved += later->new.count - later->old.count;
	}
	return moved;
}

static void add_hunk(const struct blamed_commit *commit, const char *checkout,
		     const struct hunk *hunk, const struct diff *since, struct clues *clues)
{
	size_t first = 0;

	while (first < since->count && !str_equal(since->items[first].path, hunk->path))
		first++;
	size_t end = first;

	while (end < since->count && str_equal(since->items[end].path, hunk->path))
		end++;
	/* Code that was only deleted is blamed on the lines on either side of the gap. */
	long count = hunk->new.count ?: 2;

	for (long line = hunk->new.first; line < hunk->new.first + count; line++) {
		struct clue clue = { .kind = CLUE_COMMIT, .strength = 1, .line = line };

		if (first < end)
			clue.line = follow_line(since->items + first, since->items + end, line);
		if (clue.line <= 0 || clues->count >= CHANGED_LINE_LIMIT)
			continue;
		clue.file = path_join(checkout, hunk->path);
		clue.source = xasprintf("a change of commit %.*s", git_short_length(commit->id),
					commit->id);
		vec_push(clues, clue);
	}
}

/* Whether a file that the commit changed is no longer as the record kept it. */
static bool has_moved_on(const struct record *record, const struct blamed_commit *commit,
			 const struct diff *change)
{
	const char *previous = NULL;

	vec_foreach(hunk, change) {
		if (hunk->path == previous)
			continue;
		previous = hunk->path;
		cleanup_free char *path = path_join(commit->repository, hunk->path);
		cleanup_free char *recorded =
			path_join(commit->workspace ?: commit->repository, hunk->path);
		const struct entry *kept = manifest_find(&record->manifest, recorded);
		struct digest today;

		if (kept && entry_is_kept_file(kept) &&
		    (digest_of_file(path, &today, NULL) < 0 ||
		     !digest_equal(&today, &kept->digest)))
			return true;
	}
	return false;
}

/* What has happened between the commit and the source that is ranked. */
static int read_later_changes(const struct blamed_commit *commit, const struct record *built,
			      const struct diff *change, struct diff *since, struct error *err)
{
	if (built && built->commit && has_moved_on(built, commit, change))
		return read_diff(commit,
				 TOOL_ARGV("diff-tree", "-p", "-U0", "--end-of-options", commit->id,
					   built->commit, "--"),
				 since, err);
	return read_diff(commit, TOOL_ARGV("diff-index", "-p", "-U0", commit->id, "--"), since,
			 err);
}

int commit_add_clues(struct blamed_commit *commit, const struct record *built, struct clues *clues,
		     struct error *err)
{
	cleanup(diff_release) struct diff change = { 0 };
	cleanup(diff_release) struct diff since = { 0 };
	cleanup_free char *parent = xasprintf("%s^", commit->id);
	int r = read_diff(commit,
			  TOOL_ARGV("diff-tree", "-p", "-U0", "-M", parent, commit->id, "--"),
			  &change, err);

	if (r == 0)
		r = read_later_changes(commit, built, &change, &since, err);
	if (r == 0)
		r = git_run(commit->repository,
			    TOOL_ARGV("diff-tree", "-s", "--always", "--format=%s", commit->id),
			    &commit->subject, err);
	if (r < 0)
		return r;
	vec_foreach(hunk, &change) {
		add_hunk(commit, commit->repository, hunk, &since, clues);
		if (commit->workspace)
			add_hunk(commit, commit->workspace, hunk, &since, clues);
	}
	return 0;
}

void commit_release(struct blamed_commit *commit)
{
	str_replace(&commit->id, NULL);
	str_replace(&commit->repository, NULL);
	str_replace(&commit->workspace, NULL);
	str_replace(&commit->subject, NULL);
}
