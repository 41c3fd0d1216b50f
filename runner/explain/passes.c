#include "runner/explain/passes.h"

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"

#define MOST_PASSES 100

enum kinship {
	SAME_TEST,
	SAME_PROGRAM,
	SAME_WORKSPACE,
	UNRELATED,
};

struct pass {
	char *dir;
	char *commit;
	enum kinship kinship;
	int64_t age_ns; /* how long before the failure it started */
};

struct pass_list {
	VEC_OF(struct pass);
};

static enum kinship kinship_of(const struct record *failing, const struct record *other)
{
	if (!other->result.is_present || other->result.failed || other->result.skipped ||
	    other->replay_of)
		return UNRELATED;
	if (failing->name && str_equal(failing->name, other->name))
		return SAME_TEST;
	if (!str_equal(failing->workspace, other->workspace))
		return UNRELATED;
	return str_equal(failing->program.path, other->program.path) ? SAME_PROGRAM
								     : SAME_WORKSPACE;
}

static void consider(const struct record *failing, const char *dir, struct pass_list *list)
{
	cleanup_record struct record other = { 0 };

	if (!record_exists(dir) || record_load(dir, &other, NULL) < 0 ||
	    kinship_of(failing, &other) == UNRELATED)
		return;
	vec_push(list, (struct pass){ path_for_display(dir), xstrdup_or_null(other.commit),
				      kinship_of(failing, &other),
				      failing->started_ns - other.started_ns });
}

static int compare_passes(const void *a, const void *b)
{
	const struct pass *left = a;
	const struct pass *right = b;

	if (left->kinship != right->kinship)
		return (int)left->kinship - (int)right->kinship;
	return (llabs(left->age_ns) > llabs(right->age_ns)) -
	       (llabs(left->age_ns) < llabs(right->age_ns));
}

void passes_find(const struct loaded_record *failing, struct passes *out)
{
	const struct record *record = &failing->record;
	cleanup_free char *own = path_resolve(failing->path);
	cleanup_free char *root = path_dirname(own);
	cleanup_strv struct strv names = { 0 };
	struct pass_list list = { 0 };

	dir_list(root, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *dir = path_join(root, name);

		consider(record, dir, &list);
	}
	vec_sort(&list, compare_passes);
	vec_foreach(pass, &list) {
		if (out->dirs.count < MOST_PASSES)
			strv_push(&out->dirs, pass->dir);
		if (pass->kinship == SAME_TEST && !out->same_test)
			out->same_test = xstrdup(pass->dir);
		if (pass->kinship == SAME_TEST && !out->last_good_commit && pass->age_ns > 0 &&
		    record->commit && !str_equal(pass->commit, record->commit))
			out->last_good_commit = take_ptr(pass->commit);
		free(pass->dir);
		free(pass->commit);
	}
	vec_release(&list);
}

void passes_release(struct passes *passes)
{
	strv_release(&passes->dirs);
	free(take_ptr(passes->same_test));
	free(take_ptr(passes->last_good_commit));
}
