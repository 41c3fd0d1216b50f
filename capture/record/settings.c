#include "capture/record/settings.h"

#include "base/text.h"

static const char *const keep_names[] = {
	[KEEP_FAILED] = "failed",
	[KEEP_ALWAYS] = "always",
	[KEEP_NEVER] = "never",
};

#define LIST(member)                                                                               \
	{                                                                                          \
#member, offsetof(struct settings, member)                                         \
	}

static const struct list {
	const char *key;
	size_t offset;
} lists[] = {
	LIST(pass_patterns), LIST(fail_patterns), LIST(ignore_patterns), LIST(infra_patterns),
	LIST(stop_patterns), LIST(logs),	  LIST(inputs),		 LIST(inject),
};

static struct strv *list_in(const struct settings *settings, const struct list *list)
{
	return (struct strv *)((const char *)settings + list->offset);
}

enum keep_policy keep_policy_from_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keep_names); i++)
		if (str_equal(name, keep_names[i]))
			return (enum keep_policy)i;
	return KEEP_FAILED;
}

json_t *settings_to_json(const struct settings *settings)
{
	json_t *json = json_object();

	array_foreach(list, lists)
		if (list_in(settings, list)->count > 0)
			json_set(json, list->key, json_from_strv(list_in(settings, list)));
	if (settings->timeout > 0)
		json_set(json, "timeout", json_real(settings->timeout));
	json_set_count(json, "budget", settings->budget);
	json_set_count(json, "quota", settings->quota);
	json_set(json, "keep", json_string(keep_names[settings->keep]));
	json_set(json, "trace", json_boolean(settings->trace));
	return json;
}

void settings_from_json(const json_t *json, struct settings *settings)
{
	array_foreach(list, lists)
		json_to_strv(json_object_get(json, list->key), list_in(settings, list));
	settings->timeout = json_get_number(json, "timeout");
	settings->budget = (uint64_t)json_get_integer(json, "budget");
	settings->quota = (uint64_t)json_get_integer(json, "quota");
	settings->keep = keep_policy_from_name(json_get_string(json, "keep"));
	settings->trace = json_get_bool(json, "trace");
}

void settings_copy(struct settings *to, const struct settings *from)
{
	*to = *from;
	array_foreach(list, lists) {
		*list_in(to, list) = (struct strv){ 0 };
		strv_extend(list_in(to, list), list_in(from, list));
	}
}

void settings_release(struct settings *settings)
{
	array_foreach(list, lists)
		strv_release(list_in(settings, list));
}
