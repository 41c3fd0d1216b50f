#include "analyze/reports/history/lookup.h"

#include <inttypes.h>

#include "analyze/reports/history/ledger.h"
#include "analyze/reports/history/lifecycle.h"
#include "analyze/reports/regression/regression.h"
#include "base/text.h"
#include "capture/pack/pack.h"

static json_t *describe_entry(struct sql *db, const struct ledger *ledger,
			      const struct history_entry *entry)
{
	json_t *json = history_entry_to_json(ledger, entry);
	int64_t original = lifecycle_original_of(db, entry->id);

	json_set(json, "original", json_integer(original));
	sql_foreach(row, db, "SELECT max(quarantine) FROM entries WHERE id IN (?, ?)",
		    SQL_INT(entry->id), SQL_INT(original))
		json_set(json, "quarantine", json_text(sql_text(&row, 0)));
	return json;
}

static bool has_id(const struct entry_ids *ids, int64_t wanted)
{
	vec_foreach(id, ids)
		if (*id == wanted)
			return true;
	return false;
}

int history_lookup(const char *path, const struct failure *failures, size_t count, json_t **ret,
		   struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	cleanup_ledger struct ledger ledger = { 0 };
	cleanup_free int64_t *found = xcalloc(count, sizeof(*found));
	cleanup_json json_t *entries = json_array();
	struct entry_ids ids = { 0 };
	int r = history_open(path, false, &db, err);

	if (r < 0)
		return r;
	sql_begin(&db, false);
	for (size_t i = 0; i < count; i++) {
		json_append(entries, json_null());
		if ((found[i] = identity_find(&db, &failures[i])) && !has_id(&ids, found[i]))
			vec_push(&ids, found[i]);
	}
	if ((r = sql_end(&db, 0, err)) >= 0)
		r = ledger_read(&db, &ids, &ledger, err);
	vec_release(&ids);
	if (r < 0)
		return r;
	vec_foreach(entry, &ledger) {
		cleanup_json json_t *json = describe_entry(&db, &ledger, entry);

		for (size_t i = 0; i < count; i++)
			if (found[i] == entry->id)
				json_array_set(entries, i, json);
	}
	*ret = take_ptr(entries);
	return 0;
}

static int find_by_record(struct sql *db, const char *name, int64_t *ret, struct error *err)
{
	cleanup_regression struct regression regression = { 0 };
	int r = regression_load(name, NULL, &regression, err);

	if (r < 0)
		return r;
	if (regression.runs.count == 0)
		return error_say(err, EINVAL, "%s",
				 regression.damaged.count ? regression.damaged.items[0].error
							  : name);
	const struct run_summary *run = &regression.runs.items[0];

	if (run->status != RUN_FAILED)
		return error_say(err, ENOENT, "%s did not fail, so it has no entry", name);
	if (!(*ret = identity_of_run(db, run->failures.items->group, run->name)))
		return error_say(err, ENOENT,
				 "the failure of %s is not in %s; add it with 'refail history add'",
				 name, db->path);
	return 0;
}

static int find_by_test(struct sql *db, const char *name, int64_t *ret, struct error *err)
{
	cleanup_buf struct buf numbers = { 0 };
	size_t count = 0;

	sql_foreach(row, db,
		    "SELECT DISTINCT failures.entry FROM failures JOIN runs ON runs.id = run"
		    " JOIN tests ON tests.id = test WHERE ? IN (name, test_case) ORDER BY 1",
		    SQL_TEXT(name)) {
		*ret = sql_integer(&row, 0);
		buf_printf(&numbers, "%s%" PRId64, count++ ? ", " : "", *ret);
	}
	if (count > 1)
		return error_say(err, ENOTUNIQ,
				 "the test %s has failed in %zu ways; name one of the entries %s",
				 name, count, numbers.data);
	if (count == 0)
		return error_say(
			err, ENOENT,
			"%s has no entry '%s'; 'refail history list --all' gives the numbers",
			db->path, name);
	return 0;
}

int history_find(struct sql *db, const char *word, int64_t *ret, struct error *err)
{
	long number = 0;
	int r = 0;

	sql_begin(db, false);
	*ret = parse_long(word + (*word == '#'), &number)
		       ? sql_run(db, "SELECT id FROM entries WHERE id = ?", SQL_INT(number))
		       : 0;
	if (!*ret)
		*ret = identity_of_key(db, word);
	if (!*ret)
		r = record_exists(word) || pack_recognize(word) ? find_by_record(db, word, ret, err)
								: find_by_test(db, word, ret, err);
	return sql_end(db, r, err);
}
