/*
 * A thin layer over SQLite, which is loaded on first use. Errors stick: after the first one every
 * statement does nothing and gives no rows, and sql_end reports it and rolls back.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct sql {
	struct sqlite3 *handle;
	char *path;
	struct map statements; /* prepared, by their text */
	struct error error;    /* the first */
};

struct sql_value {
	enum {
		SQL_TYPE_END,
		SQL_TYPE_NULL,
		SQL_TYPE_INTEGER,
		SQL_TYPE_TEXT,
		SQL_TYPE_BLOB
	} type;
	int64_t integer; /* for a blob, its length */
	const char *bytes;
};

#define SQL_INT(value)                                                                             \
	{                                                                                          \
		.type = SQL_TYPE_INTEGER, .integer = (int64_t)(value)                              \
	}
/* A row's id, where 0 is NULL. */
#define SQL_ID(id)                                                                                 \
	{                                                                                          \
		.type = (id) ? SQL_TYPE_INTEGER : SQL_TYPE_NULL, .integer = (id)                   \
	}
/* NULL is NULL. */
#define SQL_TEXT(text)                                                                             \
	{                                                                                          \
		.type = SQL_TYPE_TEXT, .bytes = (text)                                             \
	}
#define SQL_BLOB(data, length)                                                                     \
	{                                                                                          \
		.type = SQL_TYPE_BLOB, .integer = (int64_t)(length), .bytes = (data)               \
	}
#define SQL_VALUES(...) ((const struct sql_value[]){ __VA_ARGS__ __VA_OPT__(, ){ 0 } })

struct sql_row {
	struct sql *sql;
	struct sqlite3_stmt *statement;
};

#define cleanup_sql cleanup(sql_close)

int sql_open(const char *path, bool create, struct sql *ret, struct error *err);
void sql_close(struct sql *sql);

/* One transaction. A writer waits for the other writers here, so it cannot deadlock later. */
void sql_begin(struct sql *sql, bool to_write);
/* Commits if `result` is no error and no statement failed; else rolls back and returns the error.
 */
int sql_end(struct sql *sql, int result, struct error *err);

/* Several statements without parameters. */
void sql_script(struct sql *sql, const char *text);

/* The parameters follow the text, each as SQL_INT, SQL_ID, SQL_TEXT or SQL_BLOB. */
#define sql_foreach(row, sql, text, ...)                                                           \
	for (cleanup(sql_row_finish) struct sql_row row =                                          \
		     sql_start(sql, text, SQL_VALUES(__VA_ARGS__));                                \
	     sql_step(&row);)
/* Runs a statement. Yields the first column of its first row, or 0 if there is none. */
#define sql_run(sql, text, ...) sql_run_values(sql, text, SQL_VALUES(__VA_ARGS__))
/* Runs an INSERT. Yields the id of the new row, or 0 if it was ignored. */
#define sql_insert(sql, text, ...) sql_insert_values(sql, text, SQL_VALUES(__VA_ARGS__))

/* Columns count from 0. Text and blobs last until the next row; NULL is NULL, or 0. */
int64_t sql_integer(const struct sql_row *row, int column);
const char *sql_text(const struct sql_row *row, int column);
size_t sql_length(const struct sql_row *row, int column);

/* For the macros above. */
struct sql_row sql_start(struct sql *sql, const char *text, const struct sql_value *values);
bool sql_step(struct sql_row *row);
void sql_row_finish(struct sql_row *row);
int64_t sql_run_values(struct sql *sql, const char *text, const struct sql_value *values);
int64_t sql_insert_values(struct sql *sql, const char *text, const struct sql_value *values);
