#include "analyze/reports/history/sql.h"

#include <sqlite3.h>

#include "base/dynlib.h"
#include "base/path.h"

#define WAIT_FOR_LOCK_MS (120 * 1000)

/* clang-format off */
#define SQLITE_FUNCTIONS(F)                                                                        \
	F(sqlite3_open_v2) F(sqlite3_close) F(sqlite3_busy_timeout) F(sqlite3_exec)                \
	F(sqlite3_errmsg) F(sqlite3_prepare_v2) F(sqlite3_step)                                    \
	F(sqlite3_reset) F(sqlite3_finalize) F(sqlite3_changes) F(sqlite3_last_insert_rowid)       \
	F(sqlite3_bind_null) F(sqlite3_bind_int64) F(sqlite3_bind_text) F(sqlite3_bind_blob)       \
	F(sqlite3_column_int64) F(sqlite3_column_text) F(sqlite3_column_bytes)
/* clang-format on */

DYNLIB_DECLARE(sqlite, SQLITE_FUNCTIONS);
DYNLIB_DEFINE(sqlite, SQLITE_FUNCTIONS, "libsqlite3.so.0", "libsqlite3-0")

static const char *remedy_for(int code)
{
	switch (code) {
	case SQLITE_BUSY:
		return "; another process has held it for two minutes, so try again later";
	case SQLITE_NOTADB:
	case SQLITE_CANTOPEN:
		return "; name another file with --db";
	case SQLITE_CORRUPT:
		return "; restore it from a backup, or add the nights to a new one";
	case SQLITE_READONLY:
		return "; both the file and its folder must be writable";
	default:
		return "";
	}
}

static void note_result(struct sql *sql, int result)
{
	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || sql->error.code)
		return;
	error_format(&sql->error, EIO, false, "cannot use the history %s: %s%s", sql->path,
		     sqlite.sqlite3_errmsg(sql->handle), remedy_for(result));
}

static int first_error(const struct sql *sql, struct error *err)
{
	return sql->error.code ? error_say(err, sql->error.code, "%s", sql->error.message) : 0;
}

int sql_open(const char *path, bool create, struct sql *ret, struct error *err)
{
	/* Absolute, or SQLite would give names such as ":memory:" and "file:x" a meaning. */
	cleanup_free char *absolute = path_resolve(path);
	int r = sqlite_load(err);

	if (r < 0)
		return r;
	/* A reader asks for write access too: it may have to undo what a killed writer began. */
	int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);

	*ret = (struct sql){ .path = xstrdup(path) };
	note_result(ret, sqlite.sqlite3_open_v2(absolute, &ret->handle, flags, NULL));
	if (!ret->error.code)
		sqlite.sqlite3_busy_timeout(ret->handle, WAIT_FOR_LOCK_MS);
	return first_error(ret, err);
}

void sql_close(struct sql *sql)
{
	map_foreach(entry, &sql->statements)
		sqlite.sqlite3_finalize(entry->pointer);
	map_release(&sql->statements);
	if (sql->handle)
		sqlite.sqlite3_close(sql->handle);
	free(sql->path);
	*sql = (struct sql){ 0 };
}

void sql_script(struct sql *sql, const char *text)
{
	if (!sql->error.code)
		note_result(sql, sqlite.sqlite3_exec(sql->handle, text, NULL, NULL, NULL));
}

void sql_begin(struct sql *sql, bool to_write)
{
	sql_script(sql, to_write ? "BEGIN IMMEDIATE" : "BEGIN");
}

int sql_end(struct sql *sql, int result, struct error *err)
{
	if (result >= 0)
		sql_script(sql, "COMMIT");
	if (result < 0 || sql->error.code)
		sqlite.sqlite3_exec(sql->handle, "ROLLBACK", NULL, NULL, NULL);
	return sql->error.code ? first_error(sql, err) : result;
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	switch (value->type) {
	case SQL_TYPE_INTEGER:
		return sqlite.sqlite3_bind_int64(statement, index, value->integer);
	case SQL_TYPE_TEXT:
		return sqlite.sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
	case SQL_TYPE_BLOB:
		return sqlite.sqlite3_bind_blob(statement, index, value->bytes, (int)value->integer,
						SQLITE_STATIC);
	default:
		return sqlite.sqlite3_bind_null(statement, index);
	}
}

struct sql_row sql_start(struct sql *sql, const char *text, const struct sql_value *values)
{
	struct sql_row row = { .sql = sql };
	bool is_new;

	if (sql->error.code)
		return row;
	struct map_entry *prepared = map_add(&sql->statements, text, &is_new);

	if (is_new) {
		note_result(sql,
			    sqlite.sqlite3_prepare_v2(sql->handle, text, -1, &row.statement, NULL));
		prepared->pointer = row.statement;
	}
	row.statement = prepared->pointer;
	for (int i = 0; row.statement && values[i].type != SQL_TYPE_END; i++)
		note_result(sql, bind(row.statement, i + 1, &values[i]));
	return row;
}

bool sql_step(struct sql_row *row)
{
	if (row->sql->error.code)
		return false;
	int result = sqlite.sqlite3_step(row->statement);

	note_result(row->sql, result);
	return result == SQLITE_ROW;
}

void sql_row_finish(struct sql_row *row)
{
	if (row->statement)
		sqlite.sqlite3_reset(row->statement);
}

int64_t sql_run_values(struct sql *sql, const char *text, const struct sql_value *values)
{
	cleanup(sql_row_finish) struct sql_row row = sql_start(sql, text, values);

	return sql_step(&row) ? sql_integer(&row, 0) : 0;
}

int64_t sql_insert_values(struct sql *sql, const char *text, const struct sql_value *values)
{
	sql_run_values(sql, text, values);
	if (sql->error.code || sqlite.sqlite3_changes(sql->handle) == 0)
		return 0;
	return sqlite.sqlite3_last_insert_rowid(sql->handle);
}

int64_t sql_integer(const struct sql_row *row, int column)
{
	return sqlite.sqlite3_column_int64(row->statement, column);
}

const char *sql_text(const struct sql_row *row, int column)
{
	return (const char *)sqlite.sqlite3_column_text(row->statement, column);
}

size_t sql_length(const struct sql_row *row, int column)
{
	return (size_t)sqlite.sqlite3_column_bytes(row->statement, column);
}
