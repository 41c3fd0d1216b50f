#include "analyze/reports/history/identity.h"

#include <inttypes.h>

#include "analyze/compare/sameness/sameness.h"
#include "analyze/reports/history/store.h"

#define FEWEST_TELLING_WORDS 3

int64_t identity_of_key(struct sql *db, const char *key)
{
	return sql_run(db, "SELECT entry FROM keys WHERE key = ?", SQL_TEXT(key));
}

int64_t identity_of_run(struct sql *db, const char *group, const char *test)
{
	return sql_run(
		db, "SELECT entry FROM keys WHERE key IN (?1, ?1 || '/' || ?2) ORDER BY key DESC",
		SQL_TEXT(group), SQL_TEXT(test));
}

/* Without a finding, a title is the ending, and then ": " and the run's last words. */
static bool is_vague(const struct failure *failure)
{
	const char *last_words = strstr(failure->title, ": ");
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, last_words ? last_words : "", ": ");
	return !failure->kind && (failure->by_test || words.count < FEWEST_TELLING_WORDS);
}

static void add_key(struct sql *db, const struct failure *failure, int64_t entry)
{
	sql_run(db, "INSERT INTO keys (key, entry) VALUES (? || coalesce('/' || ?, ''), ?)",
		SQL_TEXT(failure->group), SQL_TEXT(is_vague(failure) ? failure->test : NULL),
		SQL_INT(entry));
}

/*
 * A sample can fall short of its run: the frames may have been resolved from a program that is
 * gone. So an entry that has not been seen under today's rules is also known by title and test.
 */
static int64_t find_by_title(struct sql *db, const struct failure *failure)
{
	return sql_run(
		db,
		"SELECT id FROM entries WHERE seen_rules < ? AND title = ? AND EXISTS"
		" (SELECT 1 FROM failures JOIN runs ON runs.id = run JOIN tests ON tests.id = test"
		" WHERE failures.entry = entries.id AND name = ?)",
		SQL_INT(RULES_VERSION), SQL_TEXT(failure->title), SQL_TEXT(failure->test));
}

int64_t identity_find(struct sql *db, const struct failure *failure)
{
	return identity_of_run(db, failure->group, failure->test) ?: find_by_title(db, failure);
}

int64_t identity_recognize(struct sql *db, const struct failure *failure)
{
	int64_t entry = identity_of_run(db, failure->group, failure->test);

	if (!entry && (entry = find_by_title(db, failure)))
		add_key(db, failure, entry);
	sql_run(db, "UPDATE entries SET seen_rules = ?1 WHERE id = ?2 AND seen_rules < ?1",
		SQL_INT(RULES_VERSION), SQL_INT(entry));
	return entry;
}

int64_t identity_create(struct sql *db, const struct failure *failure, const struct sample *sample)
{
	cleanup_free char *facts = json_format(sample->facts, JSON_COMPACT);
	int64_t entry = sql_insert(
		db, "INSERT INTO entries (title, kind, type, seen_rules) VALUES (?, ?, ?, ?)",
		SQL_TEXT(failure->title), SQL_TEXT(failure->kind), SQL_TEXT(failure->type),
		SQL_INT(RULES_VERSION));

	add_key(db, failure, entry);
	sql_run(db, "INSERT INTO samples (entry, rules, facts, log) VALUES (?, ?, ?, ?)",
		SQL_INT(entry), SQL_INT(RULES_VERSION), SQL_TEXT(facts),
		SQL_BLOB(buf_str(&sample->log), sample->log.length));
	return entry;
}

static struct sample load_sample(struct sql *db, int64_t entry)
{
	struct sample sample = { 0 };

	sql_foreach(row, db, "SELECT facts, log FROM samples WHERE entry = ?", SQL_INT(entry)) {
		const char *log = sql_text(&row, 1);

		sample.facts = json_loads(sql_text(&row, 0), 0, NULL);
		buf_add(&sample.log, log ? log : "", sql_length(&row, 1));
	}
	return sample;
}

/* Today's rules may see several failures in a sample, or name the run by another. */
static const struct run_failure *find_own_failure(struct sql *db, int64_t entry,
						  const struct run_failures *failures)
{
	vec_foreach(failure, failures)
		if (sql_run(db, "SELECT title = ? FROM entries WHERE id = ?",
			    SQL_TEXT(failure->title), SQL_INT(entry)))
			return failure;
	return failures->items;
}

/*
 * Today's rules give two entries one key. Whether they are one bug is for a person to say, since a
 * sample shows less than a run. So the later one keeps the tests that only it has failed.
 */
static void share_key(struct sql *db, const char *group, int64_t entry, int64_t holder)
{
	cleanup_free char *note = xasprintf(
		"under rules %d its sample has the key of entry %" PRId64, RULES_VERSION, holder);

	sql_run(db,
		"INSERT OR IGNORE INTO keys (key, entry) SELECT ?1 || '/' || name, ?2 FROM tests"
		" WHERE id IN (SELECT test FROM failures JOIN runs ON runs.id = run"
		" WHERE failures.entry = ?2 EXCEPT SELECT test FROM failures JOIN runs ON runs.id = run"
		" WHERE failures.entry = ?3)",
		SQL_TEXT(group), SQL_INT(entry), SQL_INT(holder));
	history_log_event(db, entry, "note", note);
}

static int refresh_entry(struct sql *db, int64_t entry, struct error *err)
{
	cleanup_sample struct sample sample = load_sample(db, entry);
	cleanup_analysis struct analysis analysis = { 0 };
	cleanup(run_result_release) struct run_result result = { 0 };
	int r = sample_analyze(&sample, &analysis, err);

	/* A pattern of the sample that no longer compiles must not lock everyone out. */
	if (r < 0 && r != -EINVAL)
		return r;
	sql_run(db, "UPDATE samples SET rules = ? WHERE entry = ?", SQL_INT(RULES_VERSION),
		SQL_INT(entry));
	if (!analysis.failed)
		return 0;
	analysis_summarize(&analysis, &result);
	const struct run_failure *own = find_own_failure(db, entry, &result.failures);
	cleanup_free char *test = json_get_bytes(sample.facts, "name");
	struct failure failure = { .group = own->group,
				   .title = own->title,
				   .kind = own->kind,
				   .test = test,
				   .by_test = json_get_bool(sample.facts, SAMPLE_BY_TEST) };
	int64_t holder = identity_of_run(db, failure.group, test);

	sql_run(db, "UPDATE failures SET test_case = coalesce(test_case, ?) WHERE entry = ?",
		SQL_TEXT(own->test), SQL_INT(entry));
	if (!holder)
		add_key(db, &failure, entry);
	else if (holder != entry)
		share_key(db, failure.group, entry, holder);
	return 0;
}

static int64_t next_stale_entry(struct sql *db)
{
	return sql_run(db, "SELECT min(entry) FROM samples WHERE rules < ?",
		       SQL_INT(RULES_VERSION));
}

int identity_refresh(struct sql *db, struct error *err)
{
	int r = 0;

	sql_begin(db, next_stale_entry(db) != 0);
	for (int64_t entry; r >= 0 && (entry = next_stale_entry(db));)
		r = refresh_entry(db, entry, err);
	return sql_end(db, r, err);
}
