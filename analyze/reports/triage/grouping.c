#include "analyze/reports/triage/grouping.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

void occurrences_collect(struct triage *triage)
{
	for (size_t i = 0; i < triage->regression->runs.count; i++) {
		const struct run_summary *run = triage_run(triage, i);
		/* When the machine failed a run, its further failures say nothing. */
		size_t count = run->infrastructure ? 1 : run->failures.count;

		for (size_t k = 0; run->status == RUN_FAILED && k < count; k++)
			vec_push(&triage->occurrences,
				 { .run = i, .failure = &run->failures.items[k] });
	}
}

/* Disjoint sets of occurrences. Each set is led by its first. */
struct sets {
	size_t *leaders;
	struct map by_key;
};

static size_t leader_of(struct sets *sets, size_t member)
{
	while (sets->leaders[member] != member)
		member = sets->leaders[member] = sets->leaders[sets->leaders[member]];
	return member;
}

/* Joins the member to all others with this key, which it frees. */
static void join_by(struct sets *sets, size_t member, char *key)
{
	bool is_new;
	struct map_entry *entry = map_add(&sets->by_key, key, &is_new);

	free(key);
	if (is_new)
		entry->index = member;
	size_t a = leader_of(sets, member), b = leader_of(sets, entry->index);

	sets->leaders[MAX_OF(a, b)] = MIN_OF(a, b);
}

static void join_occurrence(struct sets *sets, const struct triage *triage, size_t index)
{
	const struct occurrence *occurrence = &triage->occurrences.items[index];
	const struct run_failure *failure = occurrence->failure;
	bool infrastructure = triage_run(triage, occurrence->run)->infrastructure;
	int64_t original = json_get_integer(occurrence->history, "original");

	sets->leaders[index] = index;
	join_by(sets, index, xasprintf("group %d %s", infrastructure, failure->group));
	if (failure->check_site && !infrastructure)
		join_by(sets, index, xasprintf("check %s", failure->check_site));
	if (original)
		join_by(sets, index, xasprintf("entry %" PRId64, original));
}

void causes_collect(struct triage *triage)
{
	size_t count = triage->occurrences.count;
	cleanup_free size_t *leaders = xcalloc(count, sizeof(*leaders));
	cleanup_free size_t *cause_of_leader = xcalloc(count, sizeof(*cause_of_leader));
	struct sets sets = { .leaders = leaders };

	for (size_t i = 0; i < count; i++)
		join_occurrence(&sets, triage, i);
	for (size_t i = 0; i < count; i++) {
		const struct occurrence *occurrence = &triage->occurrences.items[i];
		bool infrastructure = triage_run(triage, occurrence->run)->infrastructure;

		if (leader_of(&sets, i) == i) {
			cause_of_leader[i] = triage->causes.count;
			vec_push(&triage->causes, { .infrastructure = infrastructure });
			triage->infrastructure_causes += infrastructure;
		}
		struct cause *cause = &triage->causes.items[cause_of_leader[leader_of(&sets, i)]];

		vec_push(&cause->occurrences, *occurrence);
		if (!cause->runs.count ||
		    cause->runs.items[cause->runs.count - 1] != occurrence->run)
			vec_push(&cause->runs, occurrence->run);
		triage->infrastructure_runs += infrastructure;
	}
	map_release(&sets.by_key);
}

/* In seconds, or without a unit as it stands. Infinite if the log gives none. */
static double simulated_time(const char *text)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {
		{ "fs", 1e-15 }, { "ps", 1e-12 }, { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 }
	};
	char *end = NULL;
	double value = text ? strtod(text, &end) : 0;

	if (end == text || !(value >= 0))
		return INFINITY;
	end += strspn(end, " ");
	array_foreach(unit, units)
		if (!strcasecmp(end, unit->name))
			return value * unit->seconds;
	return value;
}

struct ranked_occurrence {
	struct occurrence occurrence;
	double simulated;
	double duration;
	size_t place;
};

static int by_earliness(const void *left, const void *right)
{
	const struct ranked_occurrence *a = left, *b = right;

	if (a->simulated != b->simulated)
		return a->simulated < b->simulated ? -1 : 1;
	if (a->duration != b->duration)
		return a->duration < b->duration ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

static void sort_by_earliness(const struct triage *triage, struct occurrences *occurrences)
{
	cleanup_free struct ranked_occurrence *ranked =
		xcalloc(occurrences->count, sizeof(*ranked));

	for (size_t i = 0; i < occurrences->count; i++) {
		const struct occurrence *occurrence = &occurrences->items[i];
		double duration = triage_run(triage, occurrence->run)->duration;

		ranked[i] = (struct ranked_occurrence){ *occurrence,
							simulated_time(occurrence->failure->time),
							duration > 0 ? duration : INFINITY, i };
	}
	qsort(ranked, occurrences->count, sizeof(*ranked), by_earliness);
	for (size_t i = 0; i < occurrences->count; i++)
		occurrences->items[i] = ranked[i].occurrence;
}

/* Past its quota a root keeps no files, and such a record is the last resort. */
static const struct occurrence *first_with_files(const struct triage *triage,
						 const struct occurrences *occurrences)
{
	vec_foreach(occurrence, occurrences) {
		cleanup_free char *path =
			path_join(triage_run(triage, occurrence->run)->dir, RECORD_FILES);

		if (file_is_directory(path))
			return occurrence;
	}
	return occurrences->items;
}

void cause_choose_record(const struct triage *triage, struct cause *cause)
{
	sort_by_earliness(triage, &cause->occurrences);
	const struct occurrence *chosen = first_with_files(triage, &cause->occurrences);

	cause->shortest = triage_run(triage, chosen->run);
	cause->failure = chosen->failure;
}
