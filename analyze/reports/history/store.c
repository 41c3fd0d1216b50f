#include "analyze/reports/history/store.h"

#include <inttypes.h>

#include "analyze/reports/history/identity.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"

/* "rfal", in the file's header, so that another program's database is never written to. */
#define APPLICATION_ID 0x7266616c

/*
 * Row N takes a database from format N to N + 1. A row never changes once it is released.
 * The journal stays SQLite's default: its write-ahead log does not work across hosts.
 */
static const char *const migrations[HISTORY_FORMAT] = {
	"CREATE TABLE nights (id INTEGER PRIMARY KEY, date TEXT NOT NULL, revision TEXT,"
	"  started_ns INTEGER NOT NULL, date_given INTEGER NOT NULL);"
	"CREATE INDEX nights_by_revision ON nights (revision);"
	"CREATE TABLE tests (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"
	"CREATE TABLE configurations (id INTEGER PRIMARY KEY, labels TEXT NOT NULL UNIQUE);"
	"CREATE TABLE entries (id INTEGER PRIMARY KEY, title TEXT NOT NULL, kind TEXT, type TEXT,"
	"  state TEXT NOT NULL DEFAULT 'detected', owner TEXT, report TEXT, patch TEXT,"
	"  fix_commit TEXT, fix_after INTEGER REFERENCES nights,"
	"  duplicate_of INTEGER REFERENCES entries, bisection TEXT, seen_rules INTEGER NOT NULL);"
	"CREATE TABLE keys (key TEXT PRIMARY KEY, entry INTEGER NOT NULL REFERENCES entries);"
	"CREATE TABLE samples (entry INTEGER PRIMARY KEY REFERENCES entries,"
	"  rules INTEGER NOT NULL, facts TEXT NOT NULL, log BLOB NOT NULL);"
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, identity TEXT NOT NULL UNIQUE,"
	"  night INTEGER NOT NULL REFERENCES nights, test INTEGER NOT NULL REFERENCES tests,"
	"  configuration INTEGER NOT NULL REFERENCES configurations,"
	"  command INTEGER NOT NULL, entry INTEGER REFERENCES entries, record TEXT);"
	"CREATE INDEX runs_by_test ON runs (test, entry, night, configuration, command);"
	"CREATE INDEX runs_by_entry ON runs (entry, test) WHERE entry IS NOT NULL;"
	"CREATE TABLE events (id INTEGER PRIMARY KEY, entry INTEGER NOT NULL REFERENCES entries,"
	"  time_ns INTEGER NOT NULL, what TEXT NOT NULL, value TEXT);"
	"CREATE INDEX events_by_entry ON events (entry);",

	"CREATE TABLE failures (entry INTEGER NOT NULL REFERENCES entries,"
	"  run INTEGER NOT NULL REFERENCES runs, test_case TEXT);"
	"INSERT INTO failures (entry, run) SELECT entry, id FROM runs WHERE entry IS NOT NULL;"
	"CREATE INDEX failures_by_entry ON failures (entry);"
	"CREATE INDEX failures_by_run ON failures (run);"
	"DROP INDEX runs_by_entry;"
	"ALTER TABLE runs ADD COLUMN seed TEXT;"
	"ALTER TABLE runs ADD COLUMN ran_all_cases INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE runs ADD COLUMN stable INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE entries ADD COLUMN quarantine TEXT;",
};

const char *history_path(const char *option)
{
	const char *variable = getenv("REFAIL_HISTORY");

	return option ? option : variable && *variable ? variable : HISTORY_DEFAULT_PATH;
}

/* Returns the format, which is 0 for an empty file. */
static int read_format(struct sql *db, struct error *err)
{
	int64_t format = sql_run(db, "PRAGMA user_version");

	if (format == 0 && sql_run(db, "SELECT count(*) FROM sqlite_master") == 0)
		return 0;
	if (format < 1 || sql_run(db, "PRAGMA application_id") != APPLICATION_ID)
		return error_say(err, EINVAL,
				 "%s is another program's database; name another file with --db",
				 db->path);
	if (format > HISTORY_FORMAT)
		return error_say(err, ENOTSUP,
				 "%s has format %" PRId64 ", and this refail reads up to %d; "
				 "use a newer refail",
				 db->path, format, HISTORY_FORMAT);
	return (int)format;
}

static int migrate(struct sql *db, struct error *err)
{
	cleanup_free char *stamp = xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %d",
					     APPLICATION_ID, HISTORY_FORMAT);

	sql_begin(db, true);
	/* Read again: another process may have done it while this one waited for the lock. */
	int format = read_format(db, err);

	if (format >= 0) {
		for (int step = format; step < HISTORY_FORMAT; step++)
			sql_script(db, migrations[step]);
		sql_script(db, stamp);
	}
	return sql_end(db, format, err);
}

static int bring_up_to_date(struct sql *db, int format, struct error *err)
{
	int r = format < HISTORY_FORMAT ? migrate(db, err) : 0;

	return r < 0 ? r : identity_refresh(db, err);
}

/* SQLite refuses to write to a file that has been removed, so no change can get lost in the copy.
 */
static int open_updated_copy(const char *path, int format, struct sql *db, struct error *err)
{
	cleanup_tree char *dir = NULL;
	int r = dir_create_temporary("refail-history", &dir, err);
	cleanup_free char *copy = r < 0 ? NULL : path_join(dir, "copy.db");

	sql_close(db);
	*db = (struct sql){ 0 };
	if (r < 0 || (r = file_copy(path, copy, S_IRUSR | S_IWUSR, err)) < 0 ||
	    (r = sql_open(copy, false, db, err)) < 0)
		return r;
	str_replace(&db->path, xstrdup(path));
	return bring_up_to_date(db, format, err);
}

int history_open(const char *path, bool create, struct sql *ret, struct error *err)
{
	if (!create && !file_exists(path))
		return error_say(err, ENOENT,
				 "there is no history at %s; start one with 'refail history add', "
				 "or name it with --db",
				 path);
	if (file_exists(path) && !file_is_regular(path))
		return error_say(err, EINVAL, "%s is not a file; name the history's file with --db",
				 path);
	int r = sql_open(path, create, ret, err);

	if (r < 0)
		return r;
	sql_begin(ret, false);
	r = sql_end(ret, read_format(ret, err), err);
	if (r < 0)
		return r;
	if (access(path, W_OK) == 0)
		return bring_up_to_date(ret, r, err);
	return r < HISTORY_FORMAT ? open_updated_copy(path, r, ret, err) : 0;
}

void history_log_event(struct sql *db, int64_t entry, const char *what, const char *value)
{
	sql_run(db, "INSERT INTO events (entry, time_ns, what, value) VALUES (?, ?, ?, ?)",
		SQL_INT(entry), SQL_INT(clock_wall_ns()), SQL_TEXT(what), SQL_TEXT(value));
}
