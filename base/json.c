#include "base/json.h"

#include "base/file.h"
#include "base/text.h"

void json_setup(void)
{
	json_set_alloc_funcs(xmalloc, free);
	/* A fixed seed spares every start a read of /dev/urandom. */
	json_object_seed(1);
}

json_t *json_text(const char *text)
{
	cleanup_buf struct buf valid = { 0 };

	if (!text)
		return json_null();
	size_t length = strlen(text);

	if (utf8_is_valid(text, length))
		return json_stringn_nocheck(text, length);
	for (size_t at = 0, size; at < length; at += size ? size : 1) {
		size = utf8_char_length(text + at, length - at);
		if (size)
			buf_add(&valid, text + at, size);
		else
			buf_printf(&valid, "\\x%02x", (unsigned char)text[at]);
	}
	return json_string_nocheck(buf_str(&valid));
}

json_t *json_texts(const struct strv *texts)
{
	json_t *array = json_array();

	strv_foreach(text, texts)
		json_append(array, json_text(text));
	return array;
}

json_t *json_bytes(const char *bytes)
{
	if (!bytes || utf8_is_valid(bytes, strlen(bytes)))
		return json_text(bytes);
	cleanup_free char *hex = format_hex(bytes, strlen(bytes));

	return json_pack("{s:s}", "hex", hex);
}

char *json_to_bytes(const json_t *value)
{
	cleanup_buf struct buf bytes = { 0 };
	const char *hex = json_get_string(value, "hex");

	if (hex && parse_hex(hex, &bytes))
		return buf_take(&bytes);
	return xstrdup_or_null(json_string_value(value));
}

json_t *json_from_strv(const struct strv *strv)
{
	json_t *array = json_array();

	strv_foreach(bytes, strv)
		json_append(array, json_bytes(bytes));
	return array;
}

void json_to_strv(const json_t *array, struct strv *out)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		char *bytes = json_to_bytes(json_array_get(array, i));

		if (bytes)
			strv_push_owned(out, bytes);
	}
}

void json_set(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, key, value ? value : json_null());
}

void json_append(json_t *array, json_t *value)
{
	json_array_append_new(array, value ? value : json_null());
}

void json_set_count(json_t *object, const char *key, uint64_t count)
{
	json_set(object, key, json_integer((json_int_t)count));
}

void json_set_bytes(json_t *object, const char *key, const char *bytes)
{
	if (bytes)
		json_set(object, key, json_bytes(bytes));
}

const char *json_get_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

char *json_get_bytes(const json_t *object, const char *key)
{
	return json_to_bytes(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

double json_get_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

int json_read_file(const char *path, size_t limit, json_t **ret, struct error *err)
{
	cleanup_buf struct buf text = { 0 };
	json_error_t problem;
	int r = file_read(path, limit, &text, err);

	if (r < 0)
		return r;
	size_t start = utf8_bom_length(buf_str(&text), text.length);

	if (text.length == start)
		return error_say(err, EBADMSG, "%s is empty", path);
	cleanup_json json_t *value =
		json_loadb(text.data + start, text.length - start, 0, &problem);

	if (!value && json_error_code(&problem) == json_error_premature_end_of_input)
		return error_say(err, EBADMSG, "%s is cut off at line %d", path, problem.line);
	if (!value)
		return error_say(err, EBADMSG, "%s, line %d: %s", path, problem.line, problem.text);
	if (!json_is_object(value))
		return error_say(err, EBADMSG, "%s does not hold a JSON object", path);
	*ret = take_ptr(value);
	return 0;
}

static int add_to_buf(const char *bytes, size_t length, void *buf)
{
	buf_add(buf, bytes, length);
	return 0;
}

char *json_format(const json_t *value, size_t flags)
{
	struct buf text = { 0 };

	json_dump_callback(value, add_to_buf, &text,
			   flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
	return buf_take(&text);
}

int json_publish_file(const char *path, const json_t *value, struct error *err)
{
	cleanup_free char *text = json_format(value, JSON_INDENT(1));
	size_t length = strlen(text);

	text[length] = '\n';
	return file_publish(path, text, length + 1, err);
}
