#include "capture/record/run_json.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/open_set.h"

static const char *const state_names[] = { "running", "ended", "sealed", NULL };
static const struct field_type state_type = ENUM_TYPE(state_names);

static json_t *labels_to_json(const void *value)
{
	const struct strv *labels = value;
	json_t *json = json_object();

	strv_foreach(label, labels) {
		cleanup_free char *name = env_entry_name(label);
		cleanup_json json_t *key = json_text(name);

		json_set(json, json_string_value(key), json_bytes(env_entry_value(label)));
	}
	return json;
}

static void labels_from_json(const json_t *json, void *labels)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)json, name, value) {
		cleanup_free char *text = json_to_bytes(value);

		env_set(labels, name, text ? text : "");
	}
}

static const struct field_type labels_type = { .kind = FIELD_STRV,
					       .size = sizeof(struct strv),
					       .to_json = labels_to_json,
					       .from_json = labels_from_json };

static const struct field record_fields[] = {
	FIELD_OF(struct record, state, "state", state_type),
	FIELD(struct record, name, "name"),
	FIELD_OF(struct record, labels, "labels", labels_type),
	FIELD(struct record, cwd, "cwd"),
	FIELD(struct record, workspace, "workspace"),
	FIELD(struct record, commit, "commit"),
	OPTIONAL_FIELD(struct record, is_shallow, "shallow"),
	OPTIONAL_FIELD(struct record, uncommitted, "uncommitted"),
	FIELD_OF(struct record, program, "program", program_type),
	FIELD_OF(struct record, outcome, "outcome", outcome_type),
	FIELD(struct record, started_ns, "started_ns"),
	OPTIONAL_FIELD(struct record, ended_ns, "ended_ns"),
	FIELD(struct record, start_is_exact, "start_is_exact"),
	FIELD(struct record, duration, "duration"),
	FIELD_OF(struct record, settings, "settings", settings_type),
	OPTIONAL_FIELD(struct record, in_root, "in_root"),
	OPTIONAL_FIELD_OF(struct record, env_note, "cmd.env", lines_note_type),
	OPTIONAL_FIELD_OF(struct record, argv_note, "cmd.args", lines_note_type),
	OPTIONAL_FIELD(struct record, secrets, "secrets"),
	OPTIONAL_FIELD_OF(struct record, input, "stdin", stdin_note_type),
	OPTIONAL_FIELD_OF(struct record, descriptors, "descriptors", descriptors_type),
	OPTIONAL_FIELD(struct record, has_terminal, "has_terminal"),
	OPTIONAL_FIELD_OF(struct record, seccomp, "seccomp", seccomp_note_type),
	OPTIONAL_FIELD_OF(struct record, usage, "rusage", resource_usage_type),
	OPTIONAL_FIELD_OF(struct record, result, "result", run_result_type),
	OPTIONAL_FIELD(struct record, warnings, "warnings"),
	OPTIONAL_FIELD(struct record, log_cut_short, "log_cut_short"),
	OPTIONAL_FIELD(struct record, log_size, "log_size"),
	OPTIONAL_FIELD(struct record, tokens_masked, "tokens_masked"),
	OPTIONAL_FIELD(struct record, carriers_masked, "carriers_masked"),
	OPTIONAL_FIELD_OF(struct record, manifest_totals, "manifest", manifest_totals_type),
	OPTIONAL_FIELD(struct record, traced, "traced"),
	OPTIONAL_FIELD(struct record, has_system_files, "has_system_files"),
	OPTIONAL_FIELD(struct record, identified_ns, "identified_ns"),
	OPTIONAL_FIELD_OF(struct record, verification, "verified", verification_type),
	OPTIONAL_FIELD(struct record, noise, "noise"),
	OPTIONAL_FIELD(struct record, replay_of, "replay_of"),
	OPTIONAL_FIELD_OF(struct record, pin, "pin", pin_type),
	OPTIONAL_FIELD_OF(struct record, maps, "maps", path_maps_type),
	OPTIONAL_FIELD_OF(struct record, machine_use, "machine_use", machine_use_type),
	FIELD(struct record, read_terminal, "read_terminal"),
	OPTIONAL_FIELD(struct record, trace_is_whole, "trace_is_whole"),
	FIELD(struct record, dir, NULL),
	FIELD(struct record, argv, NULL),
	FIELD(struct record, env, NULL),
	FIELD(struct record, conditions, NULL),
	FIELD(struct record, conditions_text, NULL),
	FIELD(struct record, relocated_from, NULL),
	FIELD(struct record, relocated_to, NULL),
	FIELD(struct record, unknown_keys, NULL),
	{ 0 },
};
const struct field_type record_type = STRUCT_TYPE(struct record, record_fields);

/* The keys that this file reads or writes by hand. */
static const char *const other_keys[] = { "format", "started", "relocated", "pinned", NULL };

static json_t *build_without_conditions(const struct record *record)
{
	cleanup_free char *started = format_utc(record->started_ns);
	json_t *json = json_pack("{s:i, s:s}", "format", RECORD_FORMAT, "started", started);

	json_object_update_new(json, fields_to_json(&record_type, record));
	if (record->relocated_from)
		json_set(json, "relocated",
			 json_pack("{s:o, s:o}", "from", json_bytes(record->relocated_from), "to",
				   json_bytes(record->relocated_to)));
	json_object_update_missing(json, record->unknown_keys);
	return json;
}

json_t *run_json_build(const struct record *record)
{
	json_t *json = build_without_conditions(record);

	json_object_update(json, record->conditions);
	json_object_del(json, CONDITIONS_OPEN);
	return json;
}

char *run_json_format_conditions(const struct record *record)
{
	cleanup_json json_t *stored = json_copy(record->conditions);

	json_object_del(stored, CONDITIONS_OPEN);
	return json_format(stored, JSON_INDENT(1) | JSON_EMBED);
}

char *run_json_format(const struct record *record, const char *conditions)
{
	cleanup_json json_t *json = build_without_conditions(record);
	cleanup_free char *own = conditions ? NULL : run_json_format_conditions(record);
	cleanup_free char *rest = json_format(json, JSON_INDENT(1) | JSON_EMBED);
	struct buf text = { 0 };

	conditions = conditions ? conditions : own;
	buf_add_char(&text, '{');
	buf_add(&text, rest, strlen(rest) - 1); /* without its last newline */
	buf_add_str(&text, *conditions ? "," : "\n");
	buf_add_str(&text, conditions);
	buf_add_str(&text, "}\n");
	return buf_take(&text);
}

static int check_header(const json_t *json, struct error *err)
{
	int64_t format = json_get_integer(json, "format");
	const char *state = json_get_string(json, "state");

	if (format > RECORD_FORMAT)
		return error_say(
			err, ENOTSUP,
			"it has record format %lld, and this refail reads up to format %d; install a newer refail",
			(long long)format, RECORD_FORMAT);
	if (format < 1)
		return error_say(err, EBADMSG, RECORD_JSON " has no format number");
	if (!state || !str_in(state, state_names))
		return error_say(err, EBADMSG, RECORD_JSON " has no valid state");
	return 0;
}

static int check_places(struct record *record, struct error *err)
{
	if (!record->cwd || !path_is_clean(record->cwd))
		return error_say(err, EBADMSG, RECORD_JSON " has no absolute cwd");
	if (!record->workspace || !path_is_clean(record->workspace) ||
	    !path_under(record->cwd, record->workspace))
		str_replace(&record->workspace, xstrdup(record->cwd));
	vec_foreach(map, &record->maps)
		if (!map->from || !map->to || !path_is_clean(map->from))
			return error_say(err, EBADMSG,
					 RECORD_JSON " has a damaged entry in \"maps\"");
	return 0;
}

int run_json_parse(json_t *json, struct record *record, struct error *err)
{
	const json_t *relocated = json_object_get(json, "relocated");
	const char *key;
	json_t *value;
	int r = check_header(json, err);

	if (r < 0)
		return r;
	fields_from_json(&record_type, json, record);
	record->relocated_to = json_get_bytes(relocated, "to");
	record->relocated_from = record->relocated_to ? json_get_bytes(relocated, "from") : NULL;
	record->unknown_keys = json_object();
	json_object_foreach(json, key, value) {
		if (conditions_has_key(key))
			json_object_set(record->conditions, key, value);
		else if (!fields_have_key(&record_type, key) && !str_in(key, other_keys))
			json_object_set(record->unknown_keys, key, value);
	}
	/* Release 1 has this name for the forced process id and host name. */
	if (json_is_object(json_object_get(json, "pinned")))
		json_object_set(record->conditions, "forced", json_object_get(json, "pinned"));
	open_set_to_conditions(record);
	return check_places(record, err);
}
