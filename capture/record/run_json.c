#include "capture/record/run_json.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/settings.h"

static const char *const state_names[] = {
	[RECORD_RUNNING] = "running",
	[RECORD_ENDED] = "ended",
	[RECORD_SEALED] = "sealed",
};

/* The keys that have a member of their own in struct record. */
static const char *const own_keys[] = {
	"format",     "state",	  "name",     "labels",	   "cwd",
	"workspace",  "commit",	  "program",  "outcome",   "started",
	"started_ns", "duration", "settings", "relocated", NULL,
};

static json_t *labels_to_json(const struct strv *labels)
{
	json_t *json = json_object();

	strv_foreach(label, labels) {
		cleanup_free char *name = env_entry_name(label);
		cleanup_json json_t *key = json_text(name);

		json_set(json, json_string_value(key), json_bytes(env_entry_value(label)));
	}
	return json;
}

static json_t *program_to_json(const struct program *program)
{
	return json_pack("{s:o, s:s?, s:s?}", "path", json_bytes(program->path), "sha256",
			 digest_known(&program->digest) ? program->digest.hex : NULL, "build_id",
			 program->build_id);
}

static json_t *build_without_conditions(const struct record *record)
{
	cleanup_free char *started = format_utc(record->started_ns);
	json_t *json = json_object();

	json_set(json, "format", json_integer(RECORD_FORMAT));
	json_set(json, "state", json_string(state_names[record->state]));
	json_set(json, "name", json_bytes(record->name));
	json_set(json, "labels", labels_to_json(&record->labels));
	json_set(json, "cwd", json_bytes(record->cwd));
	json_set(json, "workspace", json_bytes(record->workspace));
	json_set(json, "commit", json_text(record->commit));
	json_set(json, "program", program_to_json(&record->program));
	json_set(json, "outcome", outcome_to_json(&record->outcome));
	json_set(json, "started", json_string(started));
	json_set(json, "started_ns", json_integer(record->started_ns));
	json_set(json, "duration", json_real(record->duration));
	json_set(json, "settings", settings_to_json(&record->settings));
	if (record->relocated_from)
		json_set(json, "relocated",
			 json_pack("{s:o, s:o}", "from", json_bytes(record->relocated_from), "to",
				   json_bytes(record->relocated_to)));
	json_object_update_missing(json, record->extra);
	return json;
}

json_t *run_json_build(const struct record *record)
{
	json_t *json = build_without_conditions(record);

	json_object_update(json, record->conditions);
	return json;
}

char *run_json_format_conditions(const struct record *record)
{
	return json_format(record->conditions, JSON_INDENT(1) | JSON_EMBED);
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

static int parse_header(const json_t *json, struct record *record, struct error *err)
{
	int64_t format = json_get_integer(json, "format");

	if (format > RECORD_FORMAT)
		return error_say(
			err, ENOTSUP,
			"it has record format %lld, and this refail reads up to format %d; install a newer refail",
			(long long)format, RECORD_FORMAT);
	if (format < 1)
		return error_say(err, EBADMSG, RECORD_JSON " has no format number");
	for (size_t i = 0; i < ARRAY_SIZE(state_names); i++) {
		if (str_equal(json_get_string(json, "state"), state_names[i])) {
			record->state = (enum record_state)i;
			return 0;
		}
	}
	return error_say(err, EBADMSG, RECORD_JSON " has no valid state");
}

static int parse_places(const json_t *json, struct record *record, struct error *err)
{
	const json_t *program = json_object_get(json, "program");
	const json_t *relocated = json_object_get(json, "relocated");

	record->cwd = json_get_bytes(json, "cwd");
	record->workspace = json_get_bytes(json, "workspace");
	if (!record->cwd || !path_is_clean(record->cwd))
		return error_say(err, EBADMSG, RECORD_JSON " has no absolute cwd");
	if (!record->workspace || !path_is_clean(record->workspace) ||
	    !path_under(record->cwd, record->workspace))
		str_replace(&record->workspace, xstrdup(record->cwd));

	record->program.path = json_get_bytes(program, "path");
	record->program.build_id = xstrdup_or_null(json_get_string(program, "build_id"));
	digest_parse(json_get_string(program, "sha256"), &record->program.digest);
	record->relocated_to = json_get_bytes(relocated, "to");
	record->relocated_from = record->relocated_to ? json_get_bytes(relocated, "from") : NULL;
	return 0;
}

int run_json_parse(json_t *json, struct record *record, struct error *err)
{
	const char *key;
	json_t *value;
	int r = parse_header(json, record, err);

	if (r == 0)
		r = parse_places(json, record, err);
	if (r < 0)
		return r;

	record->name = json_get_bytes(json, "name");
	record->commit = json_get_bytes(json, "commit");
	record->outcome = outcome_from_json(json_object_get(json, "outcome"));
	record->started_ns = json_get_integer(json, "started_ns");
	record->duration = json_get_number(json, "duration");
	settings_from_json(json_object_get(json, "settings"), &record->settings);
	json_object_foreach(json_object_get(json, "labels"), key, value) {
		cleanup_free char *text = json_to_bytes(value);

		env_set(&record->labels, key, text ? text : "");
	}
	json_object_foreach(json, key, value)
		if (!str_in(key, own_keys))
			json_object_set(conditions_has_key(key) ? record->conditions
								: record->extra,
					key, value);
	return 0;
}
