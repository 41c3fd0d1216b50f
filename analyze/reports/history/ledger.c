#include "analyze/reports/history/ledger.h"

#include "analyze/reports/history/lifecycle.h"
#include "base/text.h"

struct configuration {
	int64_t id;
	struct strv labels;
};

struct night_place {
	int64_t id;
	size_t place;
};

/* Both lists are in order of id, which is the first member of their items. */
struct reader {
	struct sql *db;
	struct {
		VEC_OF(struct configuration);
	} configurations;
	struct {
		VEC_OF(struct night_place);
	} places;
};

static int by_id(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

#define find_id(vec, id)                                                                           \
	((vec)->count ? bsearch(&(int64_t){ id }, (vec)->items, (vec)->count,                      \
				sizeof(*(vec)->items), by_id)                                      \
		      : NULL)

static char *copy_text(const struct sql_row *row, int column)
{
	return xstrdup_or_null(sql_text(row, column));
}

static json_t *parse_json(const struct sql_row *row, int column)
{
	return sql_text(row, column) ? json_loads(sql_text(row, column), 0, NULL) : NULL;
}

static void read_shared(struct reader *reader, struct nights *nights)
{
	sql_foreach(
		row, reader->db,
		"SELECT id, date, revision, started_ns FROM nights ORDER BY date, started_ns, id") {
		vec_push(&reader->places,
			 (struct night_place){ sql_integer(&row, 0), nights->count });
		vec_push(nights, (struct night){ copy_text(&row, 1), copy_text(&row, 2),
						 sql_integer(&row, 3) });
	}
	vec_sort(&reader->places, by_id);
	sql_foreach(row, reader->db, "SELECT id, labels FROM configurations ORDER BY id") {
		struct configuration configuration = { .id = sql_integer(&row, 0) };
		cleanup_json json_t *labels = parse_json(&row, 1);

		json_to_strv(labels, &configuration.labels);
		vec_push(&reader->configurations, configuration);
	}
}

static int by_night(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return (a->night > b->night) - (a->night < b->night);
}

/*
 * Returns whether any failed. A run that failed in another way is evidence of nothing, unless it
 * ran all its test cases, and those of this entry did not fail.
 */
static bool read_observations(struct reader *reader, int64_t entry, struct observations *runs)
{
	bool any_failed = false;

	sql_foreach(
		row, reader->db,
		"WITH own AS (SELECT run, test_case FROM failures WHERE entry = ?1),"
		" cases AS (SELECT test_case FROM own WHERE test_case IS NOT NULL)"
		" SELECT night, test, configuration, id IN (SELECT run FROM own) AS failed,"
		" command, seed, stable FROM runs"
		" WHERE test IN (SELECT test FROM own JOIN runs ON runs.id = run)"
		" AND (entry IS NULL OR failed OR ran_all_cases AND EXISTS (SELECT 1 FROM cases)"
		" AND NOT EXISTS (SELECT 1 FROM failures WHERE run = runs.id AND test_case IN cases))",
		SQL_INT(entry)) {
		const char *seed = sql_text(&row, 5);
		const struct night_place *night = find_id(&reader->places, sql_integer(&row, 0));
		const struct configuration *configuration =
			find_id(&reader->configurations, sql_integer(&row, 2));
		bool failed = sql_integer(&row, 3) != 0;

		if (!night || !configuration)
			continue;
		vec_push(runs, (struct observation){
				       .night = night->place,
				       .test = sql_integer(&row, 1),
				       .labels = &configuration->labels,
				       .failed = failed,
				       .command = sql_integer(&row, 4),
				       .seed = seed ? (int64_t)hash_bytes(seed, strlen(seed)) : 0,
				       .is_stable = sql_integer(&row, 6) });
		any_failed |= failed;
	}
	vec_sort(runs, by_night);
	return any_failed;
}

static void read_details(struct sql *db, struct history_entry *entry)
{
	sql_foreach(row, db,
		    "SELECT name FROM tests WHERE id IN (SELECT test FROM failures"
		    " JOIN runs ON runs.id = run WHERE failures.entry = ?) ORDER BY name",
		    SQL_INT(entry->id))
		strv_push(&entry->tests, sql_text(&row, 0));
	sql_foreach(row, db,
		    "SELECT DISTINCT test_case FROM failures WHERE entry = ?"
		    " AND test_case IS NOT NULL ORDER BY test_case",
		    SQL_INT(entry->id))
		strv_push(&entry->cases, sql_text(&row, 0));
	sql_foreach(row, db, "SELECT key FROM keys WHERE entry = ? ORDER BY rowid DESC",
		    SQL_INT(entry->id))
		strv_push(&entry->keys, sql_text(&row, 0));
	sql_foreach(row, db, "SELECT time_ns, what, value FROM events WHERE entry = ? ORDER BY id",
		    SQL_INT(entry->id))
		vec_push(&entry->events, (struct event){ sql_integer(&row, 0), copy_text(&row, 1),
							 copy_text(&row, 2) });
	sql_foreach(
		row, db,
		"SELECT record FROM failures JOIN runs ON runs.id = run"
		" JOIN nights ON nights.id = night WHERE failures.entry = ? AND record IS NOT NULL"
		" ORDER BY date DESC, started_ns DESC, runs.id DESC LIMIT 1",
		SQL_INT(entry->id))
		entry->record = copy_text(&row, 0);
}

static size_t count_events(const struct history_entry *entry, const char *what)
{
	size_t count = 0;

	vec_foreach(event, &entry->events)
		count += str_equal(event->what, what);
	return count;
}

/* A failure that went and came back has a new culprit. The old one stays among the events. */
static void drop_outdated_bisection(const struct ledger *ledger, struct history_entry *entry)
{
	int64_t failed_ns = json_get_integer(entry->bisection, BISECTION_FAILED_NS);
	size_t last_good = entry->trend.last_good;

	json_object_del(entry->bisection, BISECTION_FAILED_NS);
	if (failed_ns && last_good != NO_NIGHT && entry->trend.first_seen < last_good &&
	    failed_ns < ledger->nights.items[last_good].started_ns)
		json_release(&entry->bisection);
}

static void read_entry(struct reader *reader, int64_t id, struct ledger *ledger)
{
	struct observations runs = { 0 };
	bool any_failed = read_observations(reader, id, &runs);

	sql_foreach(
		row, reader->db,
		"SELECT title, kind, type, state, owner, report, patch, fix_commit, duplicate_of,"
		" bisection, quarantine FROM entries WHERE id = ? AND ?",
		SQL_INT(id), SQL_INT(any_failed)) {
		struct history_entry entry = {
			.id = id,
			.title = copy_text(&row, 0),
			.kind = copy_text(&row, 1),
			.type = copy_text(&row, 2),
			.state = copy_text(&row, 3),
			.owner = copy_text(&row, 4),
			.report = copy_text(&row, 5),
			.patch = copy_text(&row, 6),
			.fix_commit = copy_text(&row, 7),
			.duplicate_of = sql_integer(&row, 8),
			.bisection = parse_json(&row, 9),
			.quarantine = copy_text(&row, 10),
		};

		read_details(reader->db, &entry);
		entry.trend = trend_judge(&ledger->nights, &runs, count_events(&entry, "fixed"));
		drop_outdated_bisection(ledger, &entry);
		vec_push(ledger, entry);
	}
	vec_release(&runs);
}

static int by_urgency(const void *left, const void *right)
{
	const struct history_entry *a = left;
	const struct history_entry *b = right;

	if (a->trend.status != b->trend.status)
		return a->trend.status < b->trend.status ? -1 : 1;
	return by_id(&a->id, &b->id);
}

int ledger_read(struct sql *db, const struct entry_ids *ids, struct ledger *ret, struct error *err)
{
	struct reader reader = { .db = db };

	sql_begin(db, false);
	read_shared(&reader, &ret->nights);
	if (ids) {
		vec_foreach(id, ids)
			read_entry(&reader, *id, ret);
	} else {
		sql_foreach(row, db, "SELECT id FROM entries")
			read_entry(&reader, sql_integer(&row, 0), ret);
	}
	vec_sort(ret, by_urgency);
	vec_foreach(configuration, &reader.configurations)
		strv_release(&configuration->labels);
	vec_release(&reader.configurations);
	vec_release(&reader.places);
	return sql_end(db, 0, err);
}

static void entry_release(struct history_entry *entry)
{
	char *texts[] = { entry->title,	 entry->kind,	   entry->type,	 entry->state,
			  entry->owner,	 entry->report,	   entry->patch, entry->fix_commit,
			  entry->record, entry->quarantine };

	array_foreach(text, texts)
		free(*text);
	json_decref(entry->bisection);
	strv_release(&entry->keys);
	strv_release(&entry->tests);
	strv_release(&entry->cases);
	vec_foreach(event, &entry->events) {
		free(event->what);
		free(event->value);
	}
	vec_release(&entry->events);
	trend_release(&entry->trend);
}

void ledger_release(struct ledger *ledger)
{
	vec_foreach(entry, ledger)
		entry_release(entry);
	vec_release(ledger);
	vec_foreach(night, &ledger->nights) {
		free(night->date);
		free(night->commit);
	}
	vec_release(&ledger->nights);
}

bool history_entry_is_confirmed(const struct history_entry *entry)
{
	return str_equal(entry->state, "fixed") && entry->trend.status == TREND_FIXED;
}

bool history_entry_is_current(const struct ledger *ledger, const struct history_entry *entry)
{
	if (str_equal(entry->state, "duplicate") || str_equal(entry->state, "not-a-bug"))
		return false;
	return entry->trend.status != TREND_FIXED ||
	       entry->trend.last_seen >= ledger_strip_start(ledger);
}
