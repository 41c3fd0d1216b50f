#include "base/strv.h"

#include "base/buf.h"

void strv_push_owned(struct strv *strv, char *text)
{
	strv->items = vec_grow(strv->items, &strv->capacity, strv->count + 2, sizeof(char *));
	strv->items[strv->count++] = text;
	strv->items[strv->count] = NULL;
}

void strv_push(struct strv *strv, const char *text)
{
	strv_push_owned(strv, xstrdup(text));
}

void strv_push_unique(struct strv *strv, const char *text)
{
	if (!strv_contains(strv, text))
		strv_push(strv, text);
}

void strv_insert(struct strv *strv, size_t index, const char *text)
{
	strv_push(strv, text);
	char *added = strv->items[strv->count - 1];

	memmove(strv->items + index + 1, strv->items + index,
		(strv->count - 1 - index) * sizeof(char *));
	strv->items[index] = added;
}

void strv_remove(struct strv *strv, size_t index)
{
	free(strv->items[index]);
	memmove(strv->items + index, strv->items + index + 1,
		(strv->count - index) * sizeof(char *));
	strv->count--;
}

void strv_extend(struct strv *strv, const struct strv *more)
{
	strv_extend_array(strv, strv_array(more));
}

void strv_extend_array(struct strv *strv, char *const *array)
{
	for (; array && *array; array++)
		strv_push(strv, *array);
}

void strv_split(struct strv *strv, const char *text, const char *separators)
{
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t length = strcspn(text, separators);

		strv_push_owned(strv, xstrndup(text, length));
		text += length;
	}
}

bool strv_contains(const struct strv *strv, const char *text)
{
	strv_foreach(item, strv)
		if (strcmp(item, text) == 0)
			return true;
	return false;
}

bool strv_equal(const struct strv *a, const struct strv *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return true;
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *strv)
{
	vec_sort(strv, compare_items);
}

static int compare_items_naturally(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort_naturally(struct strv *strv)
{
	vec_sort(strv, compare_items_naturally);
}

char *const *strv_array(const struct strv *strv)
{
	static char *const none[] = { NULL };

	return strv->items ? strv->items : none;
}

char *strv_join(const struct strv *strv, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < strv->count; i++) {
		buf_add_str(&joined, i ? separator : "");
		buf_add_str(&joined, strv->items[i]);
	}
	return buf_take(&joined);
}

void strv_release(struct strv *strv)
{
	vec_foreach(item, strv)
		free(*item);
	vec_release(strv);
}

static bool entry_has_name(const char *entry, const char *name)
{
	size_t length = strlen(name);

	return strncmp(entry, name, length) == 0 && (entry[length] == '=' || !entry[length]);
}

const char *env_get(const struct strv *env, const char *name)
{
	strv_foreach(entry, env)
		if (entry_has_name(entry, name) && env_entry_value(entry))
			return env_entry_value(entry);
	return NULL;
}

void env_set(struct strv *env, const char *name, const char *value)
{
	cleanup_free char *wanted = xasprintf("%s=%s", name, value);
	bool found = false;

	vec_foreach(entry, env) {
		if (entry_has_name(*entry, name)) {
			str_replace(entry, xstrdup(wanted));
			found = true;
		}
	}
	if (!found)
		strv_push_owned(env, take_ptr(wanted));
}

void env_unset(struct strv *env, const char *name)
{
	for (size_t i = env->count; i-- > 0;)
		if (entry_has_name(env->items[i], name))
			strv_remove(env, i);
}

char *env_entry_name(const char *entry)
{
	return xstrndup(entry, strcspn(entry, "="));
}

const char *env_entry_value(const char *entry)
{
	const char *equals = strchr(entry, '=');

	return equals ? equals + 1 : NULL;
}
