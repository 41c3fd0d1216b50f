#include "replay/experiments/verify/usage.h"

#include "base/path.h"
#include "base/text.h"
#include "replay/core/used.h"

static void add_drifted(struct usage *usage, const json_t *drift)
{
	static const char *const kinds[] = { "file", "program", "library", NULL };
	const json_t *item;
	size_t index;

	json_array_foreach(drift, index, item) {
		const char *path = json_get_string(item, "name");

		if (!str_equal(json_get_string(item, "severity"), "blocking") || !path ||
		    path[0] != '/' || !str_in(json_get_string(item, "what") ?: "", kinds) ||
		    strv_contains(&usage->drifted, path))
			continue;
		strv_push(&usage->drifted, path);
		strv_push_owned(&usage->drift_notes,
				xasprintf("%s (not as the run had it; now %s)", path,
					  json_get_string(item, "replayed") ?: "missing"));
	}
}

void usage_add(struct usage *usage, const struct trial *trial)
{
	cleanup_record struct record replayed = { 0 };
	cleanup(manifest_release) struct manifest used = { 0 };

	if (!trial->done)
		return;
	usage->has_gap |=
		record_load(trial->dir, &replayed, NULL) < 0 || !used_read(&replayed, &used);
	usage->came_back |= trial->class == TRIAL_SAME;
	add_drifted(usage, json_object_get(trial->report, "drift"));
	vec_foreach(use, &used) {
		if (path_under(use->path, trial->dir))
			continue;
		struct entry *known =
			manifest_find(&usage->paths, use->path) ?: manifest_put(&usage->paths, use);

		known->needed |= use->needed;
		known->listed |= use->listed;
		known->written |= use->written;
	}
}

bool usage_doubts(const struct usage *usage, const char *path)
{
	strv_foreach(drifted, &usage->drifted)
		if (path_under(path, drifted))
			return true;
	return false;
}

void usage_release(struct usage *usage)
{
	manifest_release(&usage->paths);
	strv_release(&usage->drifted);
	strv_release(&usage->drift_notes);
	*usage = (struct usage){ 0 };
}
