#include "base/text.h"
#include "capture/conditions/rows.h"

/* Applied in this order: capabilities may be needed for nice, and tight limits hamper the rest. */
static const struct condition table[] = {
	{ "umask", "umask", SEVERITY_BLOCKING, umask_capture, fit_as_wanted, umask_apply, NULL },
	{ "cpus", "cpus", SEVERITY_BLOCKING, cpus_capture, cpus_fit, cpus_apply, cpus_describe },
	{ "nice", "nice", SEVERITY_SUSPECT, nice_capture, nice_fit, nice_apply, NULL },
	{ "personality", "personality", SEVERITY_SUSPECT, personality_capture, personality_fit,
	  personality_apply, NULL },
	{ "ids", "user", SEVERITY_SUSPECT, ids_capture, ids_fit, ids_apply, ids_describe },
	{ "capabilities", "capabilities", SEVERITY_SUSPECT, capabilities_capture, capabilities_fit,
	  capabilities_apply, NULL },
	{ "signals", "signal", SEVERITY_BLOCKING, signals_capture, fit_as_wanted, signals_apply,
	  NULL },
	{ "limits", "limit", SEVERITY_BLOCKING, limits_capture, limits_fit, limits_apply,
	  limits_describe },
	/* The console sets these up, since it sits at their other end. */
	{ "streams", "terminal", SEVERITY_BLOCKING, streams_capture, streams_fit, NULL,
	  streams_describe },
	{ CONDITIONS_OPEN, "descriptor", SEVERITY_BLOCKING, NULL, fit_as_wanted, NULL,
	  open_describe },
	/* Only conditions_restore_machine finds out how much of these can be had. */
	{ "host", "host", SEVERITY_SUSPECT, machine_capture_names, fit_as_wanted, NULL,
	  host_describe },
	{ "forced", "forced", SEVERITY_BLOCKING, NULL, fit_as_wanted, NULL, forced_describe },
};

json_t *fit_as_wanted(const json_t *wanted, const json_t *all)
{
	(void)all;
	return json_deep_copy(wanted);
}

json_t *conditions_capture(void)
{
	json_t *conditions = json_object();

	array_foreach(row, table)
		if (row->capture)
			json_set(conditions, row->key, row->capture());
	return conditions;
}

bool conditions_has_key(const char *key)
{
	array_foreach(row, table)
		if (str_equal(key, row->key))
			return true;
	return false;
}

json_t *conditions_fit(const json_t *wanted)
{
	json_t *fitted = json_object();

	array_foreach(row, table) {
		const json_t *value = json_object_get(wanted, row->key);
		bool usable = json_is_string(value) || json_is_object(value);

		if (usable)
			json_set(fitted, row->key, row->fit(value, wanted));
		else if (row->capture)
			json_set(fitted, row->key, row->capture());
	}
	return fitted;
}

int conditions_apply(const json_t *conditions, struct error *err)
{
	array_foreach(row, table) {
		const json_t *value = json_object_get(conditions, row->key);
		int r = row->apply && value ? row->apply(value, err) : 0;

		if (r < 0)
			return r;
	}
	return 0;
}

const char *conditions_get(const json_t *conditions, const char *path)
{
	for (;; path++) {
		size_t length = strcspn(path, ".");
		/* json_object_getn needs jansson 2.14, which Ubuntu 22.04 lacks. */
		cleanup_free char *key = xstrndup(path, length);

		conditions = json_object_get(conditions, key);
		path += length;
		if (!*path)
			return json_string_value(conditions);
	}
}

void conditions_set(json_t *conditions, const char *path, const char *value)
{
	for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
		cleanup_free char *key = xstrndup(path, (size_t)(dot - path));

		if (!json_is_object(json_object_get(conditions, key)))
			json_set(conditions, key, json_object());
		conditions = json_object_get(conditions, key);
	}
	if (value)
		json_set(conditions, path, json_text(value));
	else
		json_object_del(conditions, path);
}

static void compare_leaf(const struct condition *row, const char *path, const char *a,
			 const char *b, const struct sides *sides, struct differences *out)
{
	const char *name = strchr(path, '.') ? strchr(path, '.') + 1 : path;

	if (str_equal(a, b))
		return;
	struct difference difference = {
		.path = xstrdup(path),
		.what = row->what,
		.name = xstrndup(name, strcspn(name, ".")),
		.a = xstrdup_or_null(a),
		.b = xstrdup_or_null(b),
		.severity = row->severity,
		.restorable = true,
	};

	if (!row->describe || row->describe(&difference, sides))
		vec_push(out, difference);
	else
		difference_release(&difference);
}

static void compare_values(const struct condition *row, const char *path, json_t *a, json_t *b,
			   const struct sides *sides, struct differences *out)
{
	cleanup_json json_t *keys = json_object();
	const char *key;
	json_t *unused;

	json_object_update(keys, a);
	json_object_update(keys, b);
	json_object_foreach(keys, key, unused) {
		cleanup_free char *below = xasprintf("%s.%s", path, key);

		compare_values(row, below, json_object_get(a, key), json_object_get(b, key), sides,
			       out);
	}
	compare_leaf(row, path, json_string_value(a), json_string_value(b), sides, out);
}

void conditions_compare(const json_t *a, const json_t *b, struct differences *out)
{
	array_foreach(row, table) {
		json_t *in_a = json_object_get(a, row->key);
		json_t *in_b = json_object_get(b, row->key);

		if ((in_a && in_b) || !row->capture)
			compare_values(row, row->key, in_a, in_b, &(struct sides){ a, b }, out);
	}
}
