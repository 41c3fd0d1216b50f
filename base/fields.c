#include "base/fields.h"

#include "base/text.h"

/* Every VEC_OF has this layout. */
struct any_vector {
	VEC_OF(char);
} __attribute__((may_alias));

const struct field_type bool_type = { .kind = FIELD_BOOL, .size = sizeof(bool) };
const struct field_type int_type = { .kind = FIELD_INT, .size = sizeof(int) };
const struct field_type int64_type = { .kind = FIELD_INT64, .size = sizeof(int64_t) };
const struct field_type double_type = { .kind = FIELD_DOUBLE, .size = sizeof(double) };
const struct field_type string_type = { .kind = FIELD_STRING, .size = sizeof(char *) };
const struct field_type strv_type = { .kind = FIELD_STRV, .size = sizeof(struct strv) };
const struct field_type json_value_type = { .kind = FIELD_JSON, .size = sizeof(json_t *) };
const struct field_type presence_type = { .kind = FIELD_PRESENCE, .size = sizeof(bool) };

static size_t size_of(const struct field_type *type)
{
	return type->kind == FIELD_VECTOR ? sizeof(struct any_vector) : type->size;
}

static void *member_of(const void *owner, const struct field *field)
{
	return (char *)owner + field->offset;
}

static void *item_of(const struct field_type *type, const struct any_vector *vector, size_t index)
{
	return vector->items + index * size_of(type->item);
}

static void *add_item(const struct field_type *type, struct any_vector *vector)
{
	vector->items =
		vec_grow(vector->items, &vector->capacity, vector->count + 1, size_of(type->item));
	return memset(item_of(type, vector, vector->count++), 0, size_of(type->item));
}

bool fields_are_empty(const struct field_type *type, const void *value)
{
	switch (type->kind) {
	case FIELD_STRUCT:
		for (const struct field *field = type->fields; field->type; field++)
			if (!fields_are_empty(field->type, member_of(value, field)))
				return false;
		return true;
	case FIELD_STRV:
	case FIELD_VECTOR:
		return ((const struct any_vector *)value)->count == 0;
	default:
		for (size_t i = 0; i < type->size; i++)
			if (((const char *)value)[i])
				return false;
		return true;
	}
}

bool fields_have_key(const struct field_type *type, const char *key)
{
	for (const struct field *field = type->fields; field->type; field++)
		if (str_equal(field->key, key))
			return true;
	return false;
}

static json_t *struct_to_json(const struct field_type *type, const void *value)
{
	json_t *json = json_object();

	for (const struct field *field = type->fields; field->type; field++) {
		const void *member = member_of(value, field);

		if (field->key && !(field->is_optional && fields_are_empty(field->type, member)))
			json_set(json, field->key, fields_to_json(field->type, member));
	}
	return json;
}

static json_t *vector_to_json(const struct field_type *type, const struct any_vector *vector)
{
	json_t *json = json_array();

	for (size_t i = 0; i < vector->count; i++)
		json_append(json, fields_to_json(type->item, item_of(type, vector, i)));
	return json;
}

json_t *fields_to_json(const struct field_type *type, const void *value)
{
	if (type->to_json)
		return type->to_json(value);
	switch (type->kind) {
	case FIELD_BOOL:
		return json_boolean(*(const bool *)value);
	case FIELD_INT:
		return json_integer(*(const int *)value);
	case FIELD_INT64:
		return json_integer(*(const int64_t *)value);
	case FIELD_DOUBLE:
		return json_real(*(const double *)value);
	case FIELD_STRING:
		return json_bytes(*(char *const *)value);
	case FIELD_STRV:
		return json_from_strv(value);
	case FIELD_JSON:
		return json_deep_copy(*(json_t *const *)value);
	case FIELD_ENUM:
		return json_string(type->names[*(const int *)value]);
	case FIELD_STRUCT:
		return struct_to_json(type, value);
	case FIELD_VECTOR:
		return vector_to_json(type, value);
	default:
		return NULL;
	}
}

static void struct_from_json(const struct field_type *type, const json_t *json, void *value)
{
	for (const struct field *field = type->fields; field->type; field++) {
		if (field->key)
			fields_from_json(field->type, json_object_get(json, field->key),
					 member_of(value, field));
		else if (field->type->kind == FIELD_PRESENCE)
			*(bool *)member_of(value, field) = json_is_object(json);
	}
}

static int enum_from_json(const struct field_type *type, const json_t *json)
{
	for (int i = 0; type->names[i]; i++)
		if (str_equal(type->names[i], json_string_value(json)))
			return i;
	return 0;
}

void fields_from_json(const struct field_type *type, const json_t *json, void *value)
{
	if (type->from_json) {
		type->from_json(json, value);
		return;
	}
	switch (type->kind) {
	case FIELD_BOOL:
		*(bool *)value = json_is_true(json);
		break;
	case FIELD_INT:
		*(int *)value = (int)json_integer_value(json);
		break;
	case FIELD_INT64:
		*(int64_t *)value = json_integer_value(json);
		break;
	case FIELD_DOUBLE:
		*(double *)value = json_number_value(json);
		break;
	case FIELD_STRING:
		*(char **)value = json_to_bytes(json);
		break;
	case FIELD_STRV:
		json_to_strv(json, value);
		break;
	case FIELD_JSON:
		*(json_t **)value = json_deep_copy(json);
		break;
	case FIELD_ENUM:
		*(int *)value = enum_from_json(type, json);
		break;
	case FIELD_STRUCT:
		struct_from_json(type, json, value);
		break;
	case FIELD_VECTOR:
		for (size_t i = 0; i < json_array_size(json); i++)
			fields_from_json(type->item, json_array_get(json, i),
					 add_item(type, value));
		break;
	default:
		break;
	}
}

void fields_copy(const struct field_type *type, void *to, const void *from)
{
	memcpy(to, from, size_of(type));
	switch (type->kind) {
	case FIELD_STRING:
		*(char **)to = xstrdup_or_null(*(char *const *)from);
		break;
	case FIELD_STRV:
		*(struct strv *)to = (struct strv){ 0 };
		strv_extend(to, from);
		break;
	case FIELD_JSON:
		*(json_t **)to = json_deep_copy(*(json_t *const *)from);
		break;
	case FIELD_STRUCT:
		for (const struct field *field = type->fields; field->type; field++)
			fields_copy(field->type, member_of(to, field), member_of(from, field));
		break;
	case FIELD_VECTOR:
		*(struct any_vector *)to = (struct any_vector){ 0 };
		for (size_t i = 0; i < ((const struct any_vector *)from)->count; i++)
			fields_copy(type->item, add_item(type, to), item_of(type, from, i));
		break;
	default:
		break;
	}
}

void fields_release(const struct field_type *type, void *value)
{
	switch (type->kind) {
	case FIELD_STRING:
		free(*(char **)value);
		break;
	case FIELD_STRV:
		strv_release(value);
		break;
	case FIELD_JSON:
		json_decref(*(json_t **)value);
		break;
	case FIELD_STRUCT:
		for (const struct field *field = type->fields; field->type; field++)
			fields_release(field->type, member_of(value, field));
		return;
	case FIELD_VECTOR:
		for (size_t i = 0; i < ((struct any_vector *)value)->count; i++)
			fields_release(type->item, item_of(type, value, i));
		free(((struct any_vector *)value)->items);
		break;
	default:
		break;
	}
	memset(value, 0, size_of(type));
}
