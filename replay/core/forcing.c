#include "replay/core/forcing.h"

#include <inttypes.h>

#include "analyze/logs/rules/rules.h"
#include "base/clock.h"
#include "base/text.h"

/* The search takes about ten replays, so a longer one goes without. */
#define SHORT_REPLAY_SECONDS 10
/* A flake passes these checks by chance less than once in 200 times, whatever its rate. */
#define CONTROL_REPLAYS 4
#define CONFIRMING_REPLAYS 2

static const struct forcible {
	const char *condition;
	const char *fact; /* where a record has its value; NULL for the time of its start */
	const char *words;
} forcibles[] = {
	{ FORCED_PID, "host.pid", "process id" },
	{ FORCED_HOSTNAME, "host.name", "host name" },
	{ FORCED_CLOCK, NULL, "clock" },
};

/* A set has one bit for each row. */
#define MEMBER(row) (1U << ((row)-forcibles))

struct search {
	const struct loaded_record *loaded;
	const struct replay *first;
	const struct changes *requested;
	forcing_trial *reproduces;
};

/* NULL if the record does not know it. */
static char *value_in(const struct record *record, const struct forcible *row)
{
	return row->fact ? xstrdup_or_null(conditions_get(record->conditions, row->fact))
			 : xasprintf("%" PRId64, record->started_ns);
}

static void force(unsigned set, const struct record *record, struct changes *changes)
{
	array_foreach(row, forcibles) {
		cleanup_free char *value = value_in(record, row);

		if ((set & MEMBER(row)) && value)
			changes_set_condition(changes, row->condition, value);
	}
}

void forcing_add_all(const struct record *record, struct changes *changes)
{
	unsigned set = 0;

	array_foreach(row, forcibles)
		if (!record->legacy && !conditions_get(record->conditions, row->condition))
			set |= MEMBER(row);
	force(set, record, changes);
}

/* Those that the first replay had otherwise, and that another could be given. */
static unsigned find_candidates(const struct search *search)
{
	const struct record *replayed = &search->first->record;
	unsigned set = 0;

	array_foreach(row, forcibles) {
		cleanup_free char *then = value_in(&search->loaded->record, row);
		cleanup_free char *now = value_in(replayed, row);

		if (then && !str_equal(then, now) && (!row->fact || search->first->in_namespace) &&
		    !conditions_get(replayed->conditions, row->condition))
			set |= MEMBER(row);
	}
	return set;
}

/* How many replays fail again, with those of `set` forced to the values that `source` had. */
static size_t count_hits(const struct search *search, unsigned set, const struct record *source,
			 size_t replays)
{
	size_t hits = 0;

	while (replays-- > 0) {
		cleanup_changes struct changes changes = changes_copy(search->requested);

		force(set, source, &changes);
		hits += search->reproduces(search->loaded, &changes, search->first);
	}
	return hits;
}

/* A replay that has more to it than the test, or that reaches the real machine, is not repeated. */
static bool is_worth_trying(const struct search *search)
{
	const struct replay *first = search->first;
	cleanup_strv struct strv writable = { 0 };

	strv_extend(&writable, &search->requested->allow_write);
	config_list_writable(&search->loaded->record, &writable);
	return (first->class == TRIAL_PASS || first->class == TRIAL_OTHER) &&
	       search->loaded->analysis.failed && !search->loaded->record.legacy &&
	       first->record.duration < SHORT_REPLAY_SECONDS &&
	       search->requested->under.count == 0 && writable.count == 0 &&
	       !pin_is_set(&first->record.pin) &&
	       !conditions_get(first->record.conditions, FORCED_HERE);
}

static char *describe(unsigned set)
{
	cleanup_strv struct strv words = { 0 };

	array_foreach(row, forcibles)
		if (set & MEMBER(row))
			strv_push(&words, row->words);
	return strv_join(&words, " and ");
}

char *forcing_describe(const struct record *original, const struct record *replayed)
{
	unsigned set = 0;

	array_foreach(row, forcibles)
		if (conditions_get(replayed->conditions, row->condition) &&
		    !conditions_get(original->conditions, row->condition))
			set |= MEMBER(row);
	return set ? describe(set) : NULL;
}

bool forcing_find(const struct loaded_record *loaded, const struct replay *first,
		  forcing_trial *reproduces, struct changes *changes, char **ret_note)
{
	struct search search = { loaded, first, changes, reproduces };
	unsigned set = is_worth_trying(&search) ? find_candidates(&search) : 0;

	if (!set || !count_hits(&search, set, &loaded->record, 1))
		return false;
	array_foreach(row, forcibles) {
		unsigned rest = set & ~MEMBER(row);

		if (rest && rest != set && count_hits(&search, rest, &loaded->record, 1))
			set = rest;
	}
	/*
	 * The control is forced too, but to the first replay's values. So a failure that comes from
	 * the means of forcing, such as a process hidden by the pid namespace, gets no credit.
	 */
	if (count_hits(&search, set, &first->record, CONTROL_REPLAYS) > 0 ||
	    count_hits(&search, set, &loaded->record, CONFIRMING_REPLAYS) < CONFIRMING_REPLAYS) {
		*ret_note = xstrdup(
			"The failure came back in a further replay, so it may be flaky; 'refail stability' tells.");
		return false;
	}
	cleanup_free char *needed = describe(set);

	force(set, &loaded->record, changes);
	*ret_note = xasprintf(
		"The failure needs the recorded %s: %d replays without did not reproduce.", needed,
		CONTROL_REPLAYS + 1);
	return true;
}
