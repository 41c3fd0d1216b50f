#include "analyze/reports/history/lifecycle.h"

#include <inttypes.h>

#include "analyze/reports/history/store.h"
#include "base/text.h"
#include "capture/git/git.h"

/* A step moves an entry forward only: claiming a patched bug leaves it patched. */
#define FORWARD_TO(state, from)                                                                    \
	"state = CASE WHEN state IN (" from ") THEN '" state "' ELSE state END"
#define UNTOUCHED "'detected', 'reopened'"
#define UPDATE(assignments) "UPDATE entries SET " assignments " WHERE id = ?1"

/* A step is an event and an update, in which ?1 is the entry and ?2 the event's value. */
struct step {
	const char *event;
	const char *update;
};

static const struct step
	step_reopen = { "reopened", UPDATE("state = 'reopened', patch = NULL, fix_commit = NULL,"
					   " fix_after = NULL, duplicate_of = NULL") },
	step_report = { "reported", UPDATE("report = ?2, " FORWARD_TO("reported", UNTOUCHED)) },
	step_unclaim = { "unclaimed",
			 UPDATE("owner = NULL, state = CASE WHEN state != 'claimed' THEN state"
				" WHEN report IS NULL THEN 'detected' ELSE 'reported' END") },
	step_claim = { "claimed",
		       UPDATE("owner = ?2, " FORWARD_TO("claimed", UNTOUCHED ", 'reported'")) },
	step_patch = { "patch", UPDATE("patch = ?2, " FORWARD_TO("patch", UNTOUCHED
								 ", 'reported', 'claimed'")) },
	step_fix = { "fixed", UPDATE("state = 'fixed', fix_commit = ?2, duplicate_of = NULL,"
				     " fix_after = (SELECT max(id) FROM nights)") },
	step_duplicate = { "duplicate", UPDATE("state = 'duplicate', duplicate_of = ?2") },
	step_quarantine = { "quarantined",
			    UPDATE("quarantine = nullif(?2, '" QUARANTINE_LIFTED "')") },
	step_not_a_bug = { "not-a-bug", UPDATE("state = 'not-a-bug', duplicate_of = NULL") };

static void take_step(struct sql *db, int64_t entry, const struct step *step, const char *value)
{
	if (strstr(step->update, "?2"))
		sql_run(db, step->update, SQL_INT(entry), SQL_TEXT(value));
	else
		sql_run(db, step->update, SQL_INT(entry));
	history_log_event(db, entry, step->event, value);
}

int64_t lifecycle_original_of(struct sql *db, int64_t entry)
{
	/* UNION drops a row that it has seen, so even a cycle ends. */
	int64_t original = sql_run(
		db,
		"WITH RECURSIVE chain (id, next) AS (SELECT id, duplicate_of FROM entries WHERE id = ?"
		" UNION SELECT entries.id, duplicate_of FROM entries, chain WHERE entries.id = next)"
		" SELECT id FROM chain WHERE next IS NULL",
		SQL_INT(entry));

	return original ? original : entry;
}

static int mark_duplicate(struct sql *db, int64_t entry, int64_t other, struct error *err)
{
	cleanup_free char *number = xasprintf("%" PRId64, other);

	sql_run(db, UPDATE("duplicate_of = NULL"), SQL_INT(entry));
	if (lifecycle_original_of(db, other) == entry)
		return error_say(err, ELOOP,
				 "entry %" PRId64 " would be a duplicate of itself; name another",
				 entry);
	take_step(db, entry, &step_duplicate, number);
	return 0;
}

int lifecycle_apply(struct sql *db, int64_t entry, const struct lifecycle_change *change,
		    struct error *err)
{
	sql_begin(db, true);
	if (change->reopen)
		take_step(db, entry, &step_reopen, NULL);
	if (change->report)
		take_step(db, entry, &step_report, change->report);
	if (change->unclaim)
		take_step(db, entry, &step_unclaim, NULL);
	if (change->owner)
		take_step(db, entry, &step_claim, change->owner);
	if (change->patch)
		take_step(db, entry, &step_patch, change->patch);
	if (change->fix_commit)
		take_step(db, entry, &step_fix, change->fix_commit);
	int r = change->duplicate_of ? mark_duplicate(db, entry, change->duplicate_of, err) : 0;

	if (change->not_a_bug)
		take_step(db, entry, &step_not_a_bug, NULL);
	if (change->quarantine)
		take_step(db, entry, &step_quarantine, change->quarantine);
	if (change->note)
		history_log_event(db, entry, "note", change->note);
	return sql_end(db, r, err);
}

int lifecycle_set_bisection(struct sql *db, int64_t entry, const json_t *result, int64_t failed_ns,
			    struct error *err)
{
	static const char *const keys[] = { "commit", "range", "subject", "author", "confidence" };
	cleanup_json json_t *kept = json_object();

	array_foreach(key, keys)
		json_object_set(kept, *key, json_object_get(result, *key));
	json_set(kept, BISECTION_FAILED_NS, json_integer(failed_ns));
	cleanup_free char *text = json_format(kept, JSON_COMPACT);

	sql_begin(db, true);
	if (sql_run(db, "SELECT bisection IS NOT ? FROM entries WHERE id = ?", SQL_TEXT(text),
		    SQL_INT(entry))) {
		sql_run(db, UPDATE("bisection = ?2"), SQL_INT(entry), SQL_TEXT(text));
		history_log_event(db, entry, "bisected", json_get_string(result, "commit"));
	}
	return sql_end(db, 0, err);
}

/* Asks the repository of the current directory. Returns false if it does not know both. */
static bool git_knows_whether_contains(const char *commit, const char *fix, bool *ret)
{
	cleanup_free char *tested = commit ? git_resolve(".", commit) : NULL;
	cleanup_free char *wanted = tested ? git_resolve(".", fix) : NULL;

	if (wanted)
		*ret = git_run(".", TOOL_ARGV("merge-base", "--is-ancestor", wanted, tested), NULL,
			       NULL) == 0;
	return wanted;
}

/* Whether the night comes after all that were there at the fix, and has none of their commits. */
static bool follows_declaration(struct sql *db, int64_t night, int64_t fix_after)
{
	return !sql_run(
		db,
		"SELECT 1 FROM nights AS old, nights AS new WHERE old.id <= ? AND new.id = ?"
		" AND (old.revision = new.revision"
		" OR (old.date, old.started_ns, old.id) >= (new.date, new.started_ns, new.id))",
		SQL_INT(fix_after), SQL_INT(night));
}

void lifecycle_note_failure(struct sql *db, int64_t entry, int64_t night, const char *commit)
{
	cleanup_free char *fix = NULL;
	int64_t fix_after = 0;

	sql_foreach(row, db,
		    "SELECT fix_commit, fix_after FROM entries WHERE id = ? AND state = 'fixed'",
		    SQL_INT(entry)) {
		fix = xstrdup_or_null(sql_text(&row, 0));
		fix_after = sql_integer(&row, 1);
	}
	if (!fix)
		return;
	bool has_fix = git_same_commit(commit, fix);

	if (!has_fix && !git_knows_whether_contains(commit, fix, &has_fix))
		has_fix = follows_declaration(db, night, fix_after);
	if (has_fix)
		take_step(db, entry, &step_reopen, commit);
}
