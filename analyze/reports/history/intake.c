#include "analyze/reports/history/intake.h"

#include <inttypes.h>

#include "analyze/reports/history/identity.h"
#include "analyze/reports/history/lifecycle.h"
#include "analyze/reports/history/store.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/record/results.h"

/* Runs of one commit within this time are one night, also across midnight. */
#define NIGHT_LENGTH_NS (20 * 3600 * NS_PER_SECOND)
#define DATE_LENGTH 10

struct writer {
	struct sql *db;
	const char *date;   /* given by the user, or NULL */
	int64_t last_night; /* before this batch */
	struct map seen;    /* entries, and pairs of entry and night */
	struct intake *intake;
};

bool date_is_valid(const char *text)
{
	struct tm fields = { 0 };
	char again[DATE_LENGTH + 1];

	/* timegm makes 30 February into a day of March. */
	return strptime(text, "%Y-%m-%d", &fields) && timegm(&fields) != -1 &&
	       strftime(again, sizeof(again), "%Y-%m-%d", &fields) == DATE_LENGTH &&
	       str_equal(again, text);
}

/* Without a commit or a date, nothing says that two batches tested the same code. */
static int64_t find_night(struct writer *writer, const struct result *result)
{
	if (writer->date)
		return sql_run(writer->db, "SELECT id FROM nights WHERE revision IS ? AND date = ?",
			       SQL_TEXT(result->commit), SQL_TEXT(writer->date));
	return sql_run(writer->db,
		       "SELECT max(id) FROM nights WHERE revision IS ? AND NOT date_given"
		       " AND abs(started_ns - ?) < ? AND id > ?",
		       SQL_TEXT(result->commit), SQL_INT(result->started_ns),
		       SQL_INT(NIGHT_LENGTH_NS), SQL_INT(result->commit ? 0 : writer->last_night));
}

static int64_t night_of(struct writer *writer, const struct result *result)
{
	int64_t night = find_night(writer, result);

	if (night)
		return night;
	cleanup_free char *date =
		writer->date ? xstrdup(writer->date) : format_utc(result->started_ns);

	date[DATE_LENGTH] = '\0';
	writer->intake->nights++;
	return sql_insert(
		writer->db,
		"INSERT INTO nights (date, revision, started_ns, date_given) VALUES (?, ?, ?, ?)",
		SQL_TEXT(date), SQL_TEXT(result->commit), SQL_INT(result->started_ns),
		SQL_INT(writer->date != NULL));
}

static int64_t test_named(struct sql *db, const char *name)
{
	int64_t id = sql_run(db, "SELECT id FROM tests WHERE name = ?", SQL_TEXT(name));

	return id ? id : sql_insert(db, "INSERT INTO tests (name) VALUES (?)", SQL_TEXT(name));
}

static int64_t configuration_with(struct sql *db, const struct strv *labels)
{
	cleanup_json json_t *array = json_from_strv(labels);
	cleanup_free char *text = json_format(array, JSON_COMPACT);
	int64_t id = sql_run(db, "SELECT id FROM configurations WHERE labels = ?", SQL_TEXT(text));

	return id ? id
		  : sql_insert(db, "INSERT INTO configurations (labels) VALUES (?)",
			       SQL_TEXT(text));
}

static int find_entry(struct sql *db, const struct result *result, const struct run_failure *own,
		      int64_t *ret, struct error *err)
{
	struct failure failure = {
		own->group, own->title,	  own->kind,
		own->type,  result->test, json_get_bool(result->sample.facts, SAMPLE_BY_TEST)
	};
	cleanup_sample struct sample sample = { 0 };

	if ((*ret = identity_recognize(db, &failure)))
		return 0;
	int r = result->sample.facts ? 0
				     : sample_of_record(result->record, own->group, &sample, err);

	if (r < 0)
		return r;
	*ret = identity_create(db, &failure, sample.facts ? &sample : &result->sample);
	history_log_event(db, *ret, "detected", result->commit);
	return 0;
}

static bool is_first_sight(struct writer *writer, int64_t entry, int64_t night)
{
	cleanup_free char *key = xasprintf("%" PRId64 " %" PRId64, entry, night);
	bool is_new;

	map_add(&writer->seen, key, &is_new);
	return is_new;
}

/* An event for each change, so that the entry tells when a steady failure turned flaky. */
static void note_verification(struct writer *writer, int64_t entry, int64_t night,
			      const struct record *record)
{
	cleanup_free char *verified = verification_describe(&record->verification);

	/* The night's first verified record speaks for it. */
	if (verified && is_first_sight(writer, entry, -night) &&
	    !sql_run(writer->db,
		     "SELECT value = ? FROM events WHERE entry = ? AND what = 'verified'"
		     " ORDER BY id DESC LIMIT 1",
		     SQL_TEXT(verified), SQL_INT(entry)))
		history_log_event(writer->db, entry, "verified", verified);
}

/* Whether `stability` or `verify` saw every replay of the record reproduce it. */
static bool is_known_stable(const struct record *record)
{
	cleanup_json json_t *stability = result_read(record->dir, RECORD_STABILITY);

	return str_equal(json_get_string(stability, "verdict") ?: record->verification.verdict,
			 "stable");
}

static int add_failures(struct writer *writer, const struct result *result, int64_t run,
			int64_t night, struct error *err)
{
	struct sql *db = writer->db;
	cleanup_record struct record record = { 0 };

	if (result->record && record_load(result->record, &record, NULL) == 0 &&
	    is_known_stable(&record))
		sql_run(db, "UPDATE runs SET stable = 1 WHERE id = ?", SQL_INT(run));
	vec_foreach(failure, &result->failures) {
		int64_t entry = 0;
		int r = find_entry(db, result, failure, &entry, err);

		if (r < 0)
			return r;
		sql_run(db, "UPDATE runs SET entry = coalesce(entry, ?) WHERE id = ?",
			SQL_INT(entry), SQL_INT(run));
		sql_run(db, "INSERT INTO failures (entry, run, test_case) VALUES (?, ?, ?)",
			SQL_INT(entry), SQL_INT(run), SQL_TEXT(failure->test));
		if (is_first_sight(writer, entry, 0))
			vec_push(&writer->intake->entries, entry);
		if (is_first_sight(writer, entry, night))
			lifecycle_note_failure(db, entry, night, result->commit);
		note_verification(writer, entry, night, &record);
	}
	return 0;
}

static int add_result(struct writer *writer, struct result *result, struct error *err)
{
	struct sql *db = writer->db;

	if (sql_run(db, "SELECT id FROM runs WHERE identity = ?", SQL_TEXT(result->identity))) {
		writer->intake->present++;
		return 0;
	}
	int64_t night = night_of(writer, result);
	int64_t test = test_named(db, result->test);
	int64_t configuration = configuration_with(db, &result->labels);
	int64_t run = sql_insert(
		db,
		"INSERT INTO runs (identity, night, test, configuration, command, record, seed,"
		" ran_all_cases) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		SQL_TEXT(result->identity), SQL_INT(night), SQL_INT(test), SQL_INT(configuration),
		SQL_INT(result->command_hash), SQL_TEXT(result->record), SQL_TEXT(result->seed),
		SQL_INT(result->ran_all_cases));

	writer->intake->added++;
	writer->intake->failed += result->failures.count > 0;
	return add_failures(writer, result, run, night, err);
}

static int by_start(const void *left, const void *right)
{
	const struct result *a = left;
	const struct result *b = right;

	if (a->started_ns != b->started_ns)
		return a->started_ns < b->started_ns ? -1 : 1;
	return strcmp(a->test, b->test);
}

int history_add(struct sql *db, struct batch *batch, struct intake *ret, struct error *err)
{
	struct writer writer = { .db = db, .date = batch->date, .intake = ret };
	int r = 0;

	vec_sort(batch, by_start);
	sql_begin(db, true);
	writer.last_night = sql_run(db, "SELECT max(id) FROM nights");
	for (size_t i = 0; r >= 0 && !db->error.code && i < batch->count; i++)
		r = add_result(&writer, &batch->items[i], err);
	map_release(&writer.seen);
	return sql_end(db, r, err);
}

void intake_release(struct intake *intake)
{
	vec_release(&intake->entries);
}
