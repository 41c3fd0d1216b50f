#include "capture/record/parts.h"

#include <limits.h>

#include "base/text.h"

static json_t *digest_to_json(const void *value)
{
	const struct digest *digest = value;

	return json_text(digest_known(digest) ? digest->hex : NULL);
}

static void digest_from_json(const json_t *json, void *value)
{
	digest_parse(json_string_value(json), value);
}

const struct field_type digest_type = { .kind = FIELD_PLAIN,
					.size = sizeof(struct digest),
					.to_json = digest_to_json,
					.from_json = digest_from_json };

static const struct field program_fields[] = {
	FIELD(struct program, path, "path"),
	FIELD_OF(struct program, digest, "sha256", digest_type),
	FIELD(struct program, build_id, "build_id"),
	{ 0 },
};
const struct field_type program_type = STRUCT_TYPE(struct program, program_fields);

static const struct field lines_note_fields[] = {
	PRESENCE_FIELD(struct lines_note, is_present),
	FIELD(struct lines_note, is_escaped, "escaped"),
	FIELD(struct lines_note, final_blanks, "final_blanks"),
	FIELD(struct lines_note, checksum, "checksum"),
	{ 0 },
};
const struct field_type lines_note_type = STRUCT_TYPE(struct lines_note, lines_note_fields);

static const struct field stdin_note_fields[] = {
	PRESENCE_FIELD(struct stdin_note, is_present),
	FIELD(struct stdin_note, is_complete, "complete"),
	FIELD(struct stdin_note, is_truncated, "truncated"),
	FIELD(struct stdin_note, was_read, "read"),
	FIELD(struct stdin_note, was_waiting, "waiting"),
	OPTIONAL_FIELD(struct stdin_note, path, "path"),
	FIELD(struct stdin_note, offset, "offset"),
	OPTIONAL_FIELD(struct stdin_note, size, "size"),
	{ 0 },
};
const struct field_type stdin_note_type = STRUCT_TYPE(struct stdin_note, stdin_note_fields);

static const struct field resource_usage_fields[] = {
	PRESENCE_FIELD(struct resource_usage, is_present),
	FIELD(struct resource_usage, user_seconds, "user_seconds"),
	FIELD(struct resource_usage, system_seconds, "system_seconds"),
	FIELD(struct resource_usage, max_rss_kib, "max_rss_kib"),
	OPTIONAL_FIELD(struct resource_usage, waits, "waits"),
	OPTIONAL_FIELD(struct resource_usage, preemptions, "preemptions"),
	{ 0 },
};
const struct field_type resource_usage_type =
	STRUCT_TYPE(struct resource_usage, resource_usage_fields);

static const struct field run_failure_fields[] = {
	FIELD(struct run_failure, test, "test"),
	FIELD(struct run_failure, title, "title"),
	FIELD(struct run_failure, signature, "signature"),
	FIELD(struct run_failure, group, "group"),
	OPTIONAL_FIELD(struct run_failure, check_site, "check_site"),
	FIELD(struct run_failure, kind, "kind"),
	FIELD(struct run_failure, type, "type"),
	OPTIONAL_FIELD(struct run_failure, time, "time"),
	{ 0 },
};
static const struct field_type run_failure_type =
	STRUCT_TYPE(struct run_failure, run_failure_fields);
const struct field_type run_failures_type = VECTOR_TYPE(run_failure_type);

static const struct field run_result_fields[] = {
	PRESENCE_FIELD(struct run_result, is_present),
	FIELD(struct run_result, failed, "failed"),
	FIELD(struct run_result, skipped, "skipped"),
	FIELD(struct run_result, title, "title"),
	FIELD(struct run_result, signature, "signature"),
	FIELD(struct run_result, group, "group"),
	FIELD(struct run_result, kind, "kind"),
	FIELD(struct run_result, type, "type"),
	FIELD(struct run_result, diagnosis, "diagnosis"),
	FIELD(struct run_result, infrastructure, "infrastructure"),
	OPTIONAL_FIELD_OF(struct run_result, failures, "failures", run_failures_type),
	OPTIONAL_FIELD(struct run_result, ran_all_cases, "ran_all_cases"),
	OPTIONAL_FIELD(struct run_result, seed, "seed"),
	FIELD(struct run_result, rules_version, "rules_version"),
	{ 0 },
};
const struct field_type run_result_type = STRUCT_TYPE(struct run_result, run_result_fields);

void run_result_release(struct run_result *result)
{
	fields_release(&run_result_type, result);
}

static const struct field manifest_totals_fields[] = {
	FIELD(struct manifest_totals, file, "file"),
	FIELD(struct manifest_totals, entries, "entries"),
	FIELD(struct manifest_totals, kept_files, "kept_files"),
	FIELD(struct manifest_totals, kept_bytes, "kept_bytes"),
	OPTIONAL_FIELD(struct manifest_totals, left_out, "left_out"),
	{ 0 },
};
const struct field_type manifest_totals_type =
	STRUCT_TYPE(struct manifest_totals, manifest_totals_fields);

static const struct field seccomp_note_fields[] = {
	PRESENCE_FIELD(struct seccomp_note, is_present),
	FIELD(struct seccomp_note, no_new_privs, "no_new_privs"),
	{ 0 },
};
const struct field_type seccomp_note_type = STRUCT_TYPE(struct seccomp_note, seccomp_note_fields);

static const struct field path_map_fields[] = {
	FIELD(struct path_map, from, "from"),
	FIELD(struct path_map, to, "to"),
	{ 0 },
};
const struct field_type path_map_type = STRUCT_TYPE(struct path_map, path_map_fields);
const struct field_type path_maps_type = VECTOR_TYPE(path_map_type);

static const struct field machine_use_fields[] = {
	PRESENCE_FIELD(struct machine_use, is_present),
	OPTIONAL_FIELD(struct machine_use, files, "files"),
	OPTIONAL_FIELD(struct machine_use, randomness, "randomness"),
	OPTIONAL_FIELD(struct machine_use, shared, "shared"),
	FIELD(struct machine_use, counted_cpus, "counted_cpus"),
	{ 0 },
};
const struct field_type machine_use_type = STRUCT_TYPE(struct machine_use, machine_use_fields);

void machine_use_release(struct machine_use *use)
{
	fields_release(&machine_use_type, use);
	*use = (struct machine_use){ 0 };
}

static const char *const descriptor_kind_names[] = { "device", "file", "pipe", "socket", NULL };
static const struct field_type descriptor_kind_type = ENUM_TYPE(descriptor_kind_names);

const char *descriptor_kind_name(enum descriptor_kind kind)
{
	return descriptor_kind_names[kind];
}

static const struct field descriptor_fields[] = {
	FIELD_OF(struct descriptor, kind, "kind", descriptor_kind_type),
	FIELD(struct descriptor, is_readable, "readable"),
	OPTIONAL_FIELD(struct descriptor, is_used, "used"),
	FIELD(struct descriptor, is_restored, "restored"),
	OPTIONAL_FIELD(struct descriptor, path, "path"),
	FIELD(struct descriptor, offset, "offset"),
	{ 0 },
};
static const struct field_type descriptor_type = STRUCT_TYPE(struct descriptor, descriptor_fields);

/* Descriptors are stored by their number. */
static json_t *descriptors_to_json(const void *value)
{
	const struct descriptors *descriptors = value;
	json_t *json = json_object();

	vec_foreach(descriptor, descriptors) {
		cleanup_free char *number = xasprintf("%d", descriptor->fd);

		json_set(json, number, fields_to_json(&descriptor_type, descriptor));
	}
	return json;
}

static void descriptors_from_json(const json_t *json, void *value)
{
	struct descriptors *descriptors = value;
	const char *number;
	json_t *note;
	long fd;

	json_object_foreach((json_t *)json, number, note)
		if (parse_long(number, &fd) && fd > STDERR_FILENO && fd < INT_MAX &&
		    json_is_object(note))
			fields_from_json(
				&descriptor_type, note,
				vec_push(descriptors, (struct descriptor){ .fd = (int)fd }));
}

const struct field_type descriptors_type = { .kind = FIELD_VECTOR,
					     .item = &descriptor_type,
					     .to_json = descriptors_to_json,
					     .from_json = descriptors_from_json };
