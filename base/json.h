/* Conveniences over jansson. The getters accept NULL and values of the wrong type. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/strv.h"

#define cleanup_json cleanup(json_release)

static inline void json_release(json_t **value)
{
	json_decref(take_ptr(*value));
}

/* Makes jansson allocate as xmalloc does, so that building a value cannot fail. Call once. */
void json_setup(void);

/* For reports: always a string, with bytes that are not UTF-8 spelled \xNN. NULL is null. */
json_t *json_text(const char *text);
json_t *json_texts(const struct strv *texts);

/* For storage: a string, or {"hex": "…"} if it is not UTF-8. json_to_bytes reverses it. */
json_t *json_bytes(const char *bytes);
char *json_to_bytes(const json_t *value);
json_t *json_from_strv(const struct strv *strv);
void json_to_strv(const json_t *array, struct strv *out);

/* Both take over the reference to `value`. */
void json_set(json_t *object, const char *key, json_t *value);
void json_append(json_t *array, json_t *value);
void json_set_count(json_t *object, const char *key, uint64_t count);
/* Sets json_bytes(bytes), unless `bytes` is NULL. */
void json_set_bytes(json_t *object, const char *key, const char *bytes);

/* NULL, 0 or false if the key is missing. The caller frees the result of json_get_bytes. */
const char *json_get_string(const json_t *object, const char *key);
char *json_get_bytes(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

/* Reads one object of at most `limit` bytes. A BOM is skipped; an error gives the line. */
int json_read_file(const char *path, size_t limit, json_t **ret, struct error *err);
/* Replaces the file in one step. */
int json_publish_file(const char *path, const json_t *value, struct error *err);
/* The text of a value, with jansson's encoding `flags`. */
ALLOCATES char *json_format(const json_t *value, size_t flags);
