#include "analyze/reports/history/bisecting.h"

#include "analyze/reports/history/identity.h"
#include "analyze/reports/history/ledger.h"
#include "analyze/reports/history/lifecycle.h"
#include "analyze/reports/history/store.h"

int history_bisect_range(const char *path, const char *group, const char *test, char **ret_good,
			 char **ret_bad, int64_t *ret_bad_ns, struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	cleanup_ledger struct ledger ledger = { 0 };
	int r = history_open(path, false, &db, err);

	if (r < 0)
		return r;
	int64_t id = identity_of_run(&db, group, test);

	r = ledger_read(&db, &(struct entry_ids){ .items = &id, .count = 1 }, &ledger, err);
	if (r < 0)
		return r;
	if (ledger.count == 0)
		return error_say(err, ENOENT, "%s does not know this failure", path);
	const struct trend *trend = &ledger.items[0].trend;
	const struct night *nights = ledger.nights.items;

	if (trend->last_good == NO_NIGHT || !nights[trend->last_good].commit ||
	    !nights[trend->first_bad].commit)
		return error_say(err, ENOENT, "%s knows no commit before this failure began", path);
	*ret_good = xstrdup(nights[trend->last_good].commit);
	*ret_bad = xstrdup(nights[trend->first_bad].commit);
	*ret_bad_ns = nights[trend->first_bad].started_ns;
	return 0;
}

int history_keep_bisection(const char *path, const char *group, const char *test,
			   const json_t *result, int64_t failed_ns, struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	int r = history_open(path, false, &db, err);
	int64_t entry = r < 0 ? 0 : identity_of_run(&db, group, test);

	if (entry)
		r = lifecycle_set_bisection(&db, entry, result, failed_ns, err);
	return r < 0 ? r : entry != 0;
}
