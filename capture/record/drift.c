#include "capture/record/drift.h"

#include "base/text.h"
#include "capture/record/suspects.h"

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { [SEVERITY_REQUESTED] = "requested",
					     [SEVERITY_SUSPECT] = "suspect",
					     [SEVERITY_BLOCKING] = "blocking" };

	return names[severity];
}

struct drift_item *drift_find(const struct drift *drift, const char *what, const char *name)
{
	vec_foreach(item, drift)
		if (str_equal(item->name, name) && str_equal(item->what, what))
			return item;
	return NULL;
}

struct drift_item *drift_add(struct drift *drift, enum severity severity, const char *what,
			     const char *name, const char *recorded, const char *replayed)
{
	struct drift_item *item = drift_find(drift, what, name);

	if (item && item->severity >= severity)
		return item;
	if (!item)
		item = vec_push(
			drift, (struct drift_item){ .what = xstrdup(what), .name = xstrdup(name) });
	item->severity = severity;
	str_replace(&item->recorded, xstrdup_or_null(recorded));
	str_replace(&item->replayed, xstrdup_or_null(replayed));
	return item;
}

void drift_accept(struct drift *drift, const char *word)
{
	vec_foreach(item, drift) {
		cleanup_free char *both = xasprintf("%s:%s", item->what, item->name);
		const char *file_name = item->name[0] == '/' ? strrchr(item->name, '/') + 1 : NULL;

		if (str_equal(word, "all") || str_equal(word, item->what) ||
		    str_equal(word, item->name) || str_equal(word, both) ||
		    str_equal(word, file_name))
			item->severity = SEVERITY_REQUESTED;
	}
}

bool drift_blocks(const struct drift *drift)
{
	vec_foreach(item, drift)
		if (item->severity == SEVERITY_BLOCKING)
			return true;
	return false;
}

static int compare_items(const void *a, const void *b)
{
	const struct drift_item *left = a;
	const struct drift_item *right = b;
	int order = strcmp(left->what, right->what);
	int rank = (int)suspect_rank(left->what, left->name) -
		   (int)suspect_rank(right->what, right->name);

	if (left->severity != right->severity)
		return (int)right->severity - (int)left->severity;
	if (left->was_lacking != right->was_lacking)
		return right->was_lacking - left->was_lacking;
	if (left->is_minor != right->is_minor)
		return left->is_minor - right->is_minor;
	if (left->severity == SEVERITY_SUSPECT && rank != 0)
		return rank;
	return order ? order : strcmp(left->name, right->name);
}

void drift_sort(struct drift *drift)
{
	vec_sort(drift, compare_items);
}

void drift_release(struct drift *drift)
{
	vec_foreach(item, drift) {
		free(item->what);
		free(item->name);
		free(item->recorded);
		free(item->replayed);
	}
	vec_release(drift);
}

json_t *drift_to_json(const struct drift *drift)
{
	json_t *items = json_array();

	vec_foreach(item, drift)
		json_append(items, json_pack("{s:o, s:o, s:s, s:o, s:o}", "what",
					     json_text(item->what), "name", json_text(item->name),
					     "severity", severity_name(item->severity), "recorded",
					     json_text(item->recorded), "replayed",
					     json_text(item->replayed)));
	return items;
}
