#include "analyze/reports/history/specific.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"

#define SIGNIFICANCE 0.01

/* The runs under consideration, from the first failing night to the last. */
struct span {
	VEC_OF(const struct observation *);
	bool is_tonight; /* it is a single night, and the latest of these tests */
};

bool labels_match(const struct strv *labels, const struct strv *wanted)
{
	bool matched = false;

	/* The values of one name stand together. */
	for (size_t i = 0; i < wanted->count; i++) {
		const char *label = wanted->items[i];
		size_t name_length = strcspn(label, "=") + 1;

		matched |= strv_contains(labels, label);
		if (i + 1 < wanted->count && strncmp(label, wanted->items[i + 1], name_length) == 0)
			continue;
		if (!matched)
			return false;
		matched = false;
	}
	return true;
}

/*
 * Appends the values that `name` has in failing runs. Returns false if they say nothing: a label
 * such as the host or a job number always has some values in which a flaky test happened to fail,
 * so they count only once they have failed twice each, on average.
 */
static bool find_failing_values(const struct span *span, const char *name, struct strv *labels)
{
	cleanup_map struct map last_night = { 0 };
	size_t sightings = 0;

	vec_foreach(at, span) {
		const char *value = (*at)->failed ? env_get((*at)->labels, name) : NULL;
		bool is_new;

		if (!(*at)->failed)
			continue;
		if (!value)
			return false;
		struct map_entry *seen = map_add(&last_night, value, &is_new);

		if (is_new)
			strv_push_owned(labels, xasprintf("%s=%s", name, value));
		sightings += is_new || seen->index != (*at)->night;
		seen->index = (*at)->night;
	}
	strv_sort(labels);
	return sightings >= 2 * labels->count || (span->is_tonight && labels->count <= 3);
}

static size_t count_outside(const struct span *span, const struct strv *labels)
{
	size_t outside = 0;

	vec_foreach(at, span)
		outside += !labels_match((*at)->labels, labels);
	return outside;
}

/* The values of the one label that accounts for the most passing runs. */
static struct strv find_best_label(const struct span *span, const struct strv *of_a_failure)
{
	struct strv best = { 0 };
	size_t most = 0;

	strv_foreach(label, of_a_failure) {
		cleanup_free char *name = env_entry_name(label);
		cleanup_strv struct strv values = { 0 };
		size_t outside =
			find_failing_values(span, name, &values) ? count_outside(span, &values) : 0;

		if (outside > most ||
		    (outside > 0 && outside == most && values.count < best.count)) {
			most = outside;
			strv_release(&best);
			strv_extend(&best, &values);
		}
	}
	return best;
}

static void keep_matching(struct span *span, const struct strv *labels)
{
	size_t kept = 0;

	vec_foreach(at, span)
		if (labels_match((*at)->labels, labels))
			span->items[kept++] = *at;
	span->count = kept;
}

struct specificity specificity_find(const struct observations *observations, size_t first_night,
				    size_t last_night)
{
	struct span span = { .is_tonight = first_night == last_night };
	struct specificity found = { 0 };
	const struct strv *of_a_failure = NULL;
	size_t failures = 0;

	vec_foreach(run, observations) {
		if (run->night >= first_night && run->night <= last_night)
			vec_push(&span, run);
		span.is_tonight &= run->night <= last_night;
		failures += run->failed;
		of_a_failure = run->failed ? run->labels : of_a_failure;
	}
	size_t runs = span.count;

	while (of_a_failure) {
		cleanup_strv struct strv best = find_best_label(&span, of_a_failure);

		if (best.count == 0)
			break;
		strv_extend(&found.labels, &best);
		keep_matching(&span, &best);
	}
	/* The first failure picks the configuration; it is the others that may be chance. */
	found.significant =
		pow((double)span.count / (double)runs, (double)failures - 1) <= SIGNIFICANCE;
	vec_release(&span);
	return found;
}
