/*
 * A struct described by a table, one row for each member. The table then stores the struct as JSON,
 * reads it back, copies it and releases it, so a new member needs no code of its own:
 *
 *	static const struct field point_fields[] = {
 *		FIELD(struct point, x, "x"),
 *		OPTIONAL_FIELD(struct point, label, "label"),
 *		{ 0 },
 *	};
 *	const struct field_type point_type = STRUCT_TYPE(struct point, point_fields);
 *
 * Reading never fails: a key that is missing or of the wrong type leaves its member zero.
 */
#pragma once

#include <stddef.h>

#include "base/json.h"

enum field_kind {
	FIELD_BOOL,
	FIELD_INT,
	FIELD_INT64, /* or uint64_t */
	FIELD_DOUBLE,
	FIELD_STRING, /* any bytes; see json_bytes */
	FIELD_STRV,
	FIELD_JSON,
	FIELD_ENUM,	/* stored as one of `names` */
	FIELD_STRUCT,	/* described by `fields` */
	FIELD_VECTOR,	/* VEC_OF an `item` */
	FIELD_PLAIN,	/* owns no memory, and brings its own `to_json` and `from_json` */
	FIELD_PRESENCE, /* a bool that says whether the struct around it was stored at all */
};

struct field_type {
	enum field_kind kind;
	size_t size;
	const char *const *names;   /* ends with NULL */
	const struct field *fields; /* ends with a zeroed row */
	const struct field_type *item;
	/* Where set, these replace the kind's own form in JSON. */
	json_t *(*to_json)(const void *value);
	void (*from_json)(const json_t *json, void *value);
};

struct field {
	const char *key; /* NULL for a member that is copied and released, but never stored */
	size_t offset;
	const struct field_type *type;
	bool is_optional; /* left out of the JSON while it is zero or empty */
};

extern const struct field_type bool_type, int_type, int64_type, double_type, string_type, strv_type,
	json_value_type, presence_type;

/* clang-format off */
#define TYPE_OF_MEMBER(owner, member)                                                              \
	_Generic(((owner *)0)->member, bool: &bool_type, int: &int_type, int64_t: &int64_type,     \
		 uint64_t: &int64_type, double: &double_type, char *: &string_type,                \
		 struct strv: &strv_type, json_t *: &json_value_type)

/* For members of the types in TYPE_OF_MEMBER. */
#define FIELD(owner, member, key) { key, offsetof(owner, member), TYPE_OF_MEMBER(owner, member), false }
#define OPTIONAL_FIELD(owner, member, key) { key, offsetof(owner, member), TYPE_OF_MEMBER(owner, member), true }
/* For members of any other type. */
#define FIELD_OF(owner, member, key, type) { key, offsetof(owner, member), &(type), false }
#define OPTIONAL_FIELD_OF(owner, member, key, type) { key, offsetof(owner, member), &(type), true }
#define PRESENCE_FIELD(owner, member) FIELD_OF(owner, member, NULL, presence_type)

#define STRUCT_TYPE(type, table) { .kind = FIELD_STRUCT, .size = sizeof(type), .fields = (table) }
#define VECTOR_TYPE(item_type) { .kind = FIELD_VECTOR, .item = &(item_type) }
#define ENUM_TYPE(table) { .kind = FIELD_ENUM, .size = sizeof(int), .names = (table) }
/* clang-format on */

json_t *fields_to_json(const struct field_type *type, const void *value);
/* `value` is zeroed, or at least owns nothing in the members that are stored. */
void fields_from_json(const struct field_type *type, const json_t *json, void *value);
/* Overwrites `to`. A member that has no row is copied as it is. */
void fields_copy(const struct field_type *type, void *to, const void *from);
/* Leaves each member that has a row zeroed. */
void fields_release(const struct field_type *type, void *value);
bool fields_are_empty(const struct field_type *type, const void *value);
/* Whether a struct stores one of its members under `key`. */
bool fields_have_key(const struct field_type *type, const char *key);
