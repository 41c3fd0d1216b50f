#include "analyze/reports/history/lookup.h"

#include <inttypes.h>

#include "analyze/reports/history/identity.h"
#include "analyze/reports/history/ledger.h"
#include "analyze/reports/regression/regression.h"
#include "base/text.h"
#include "capture/pack/pack.h"

/* Adds the most urgent entry of the group, if it has any. */
static void add_entry_of(const struct ledger *ledger, const char *group, json_t *entries)
{
	vec_foreach(entry, ledger) {
		strv_foreach(key, &entry->keys) {
			const char *rest = str_after(key, group);

			if (rest && (!*rest || *rest == '/')) {
				json_set(entries, group, history_entry_to_json(ledger, entry));
				return;
			}
		}
	}
}

int history_lookup(const char *path, const struct strv *groups, json_t **ret, struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	cleanup_ledger struct ledger ledger = { 0 };
	struct entry_ids ids = { 0 };
	int r = history_open(path, false, &db, err);

	if (r < 0)
		return r;
	/* The range holds GROUP and every GROUP/TEST, as "0" follows "/". */
	strv_foreach(group, groups)
		sql_foreach(row, &db, "SELECT entry FROM keys WHERE key >= ?1 AND key < ?1 || '0'",
			    SQL_TEXT(group))
			vec_push(&ids, sql_integer(&row, 0));
	r = ledger_read(&db, &ids, &ledger, err);
	vec_release(&ids);
	if (r < 0)
		return r;
	*ret = json_object();
	strv_foreach(group, groups)
		add_entry_of(&ledger, group, *ret);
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
	if (!(*ret = identity_of_run(db, run->group, run->name)))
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
		    "SELECT DISTINCT entry FROM runs JOIN tests ON tests.id = test"
		    " WHERE name = ? AND entry IS NOT NULL ORDER BY entry",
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
