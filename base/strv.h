/* A list of owned strings. Once it has an item it ends in NULL, as execve wants. */
#pragma once

#include "base/vec.h"

struct strv {
	VEC_OF(char *);
};

#define cleanup_strv cleanup(strv_release)

#define strv_foreach(text, strv)                                                                   \
	for (const char *text, *const *text##_at = (const char *const *)(strv)->items;             \
	     text##_at && (text = *text##_at); text##_at++)

void strv_push(struct strv *strv, const char *text);
void strv_push_owned(struct strv *strv, char *text);
void strv_push_unique(struct strv *strv, const char *text);
void strv_insert(struct strv *strv, size_t index, const char *text);
void strv_remove(struct strv *strv, size_t index);
void strv_extend(struct strv *strv, const struct strv *more);
/* Appends a NULL-terminated array, such as argv or environ. */
void strv_extend_array(struct strv *strv, char *const *array);
/* Appends the non-empty pieces of `text` between any of the `separators`. */
void strv_split(struct strv *strv, const char *text, const char *separators);

bool strv_contains(const struct strv *strv, const char *text);
bool strv_equal(const struct strv *a, const struct strv *b);
void strv_sort(struct strv *strv);
/* Numbers count by their value, so "run9" comes before "run10". */
void strv_sort_naturally(struct strv *strv);
/* The items as a NULL-terminated array, also when there are none. */
char *const *strv_array(const struct strv *strv);
ALLOCATES char *strv_join(const struct strv *strv, const char *separator);
void strv_release(struct strv *strv);

/* For a list of NAME=value entries. As with getenv, the first of several entries counts. */
const char *env_get(const struct strv *env, const char *name);
void env_set(struct strv *env, const char *name, const char *value);
void env_unset(struct strv *env, const char *name);
/* The part of an entry before its "=", and the part after it (NULL if there is no "="). */
ALLOCATES char *env_entry_name(const char *entry);
const char *env_entry_value(const char *entry);
