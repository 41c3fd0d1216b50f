#include "replay/core/changes.h"

static const struct field assignment_fields[] = {
	FIELD(struct assignment, name, "name"),
	FIELD(struct assignment, value, "value"),
	{ 0 },
};
static const struct field_type assignment_type = STRUCT_TYPE(struct assignment, assignment_fields);
static const struct field_type assignments_type = VECTOR_TYPE(assignment_type);

static const struct field file_change_fields[] = {
	FIELD(struct file_change, path, "path"),
	FIELD(struct file_change, source, "source"),
	FIELD(struct file_change, has_mode, "has_mode"),
	FIELD(struct file_change, mode, "mode"),
	{ 0 },
};
static const struct field_type file_change_type =
	STRUCT_TYPE(struct file_change, file_change_fields);
static const struct field_type file_changes_type = VECTOR_TYPE(file_change_type);

static const struct field changes_fields[] = {
	OPTIONAL_FIELD(struct changes, argv, "argv"),
	OPTIONAL_FIELD(struct changes, added_arguments, "added_arguments"),
	OPTIONAL_FIELD_OF(struct changes, env, "env", assignments_type),
	OPTIONAL_FIELD_OF(struct changes, conditions, "conditions", assignments_type),
	OPTIONAL_FIELD(struct changes, input, "stdin"),
	OPTIONAL_FIELD(struct changes, replaces_inject, "replaces_inject"),
	OPTIONAL_FIELD(struct changes, inject, "inject"),
	OPTIONAL_FIELD(struct changes, under, "under"),
	OPTIONAL_FIELD_OF(struct changes, pin, "pin", pin_type),
	OPTIONAL_FIELD(struct changes, current, "current"),
	OPTIONAL_FIELD(struct changes, new_seed, "new_seed"),
	OPTIONAL_FIELD_OF(struct changes, maps, "maps", path_maps_type),
	OPTIONAL_FIELD_OF(struct changes, files, "files", file_changes_type),
	OPTIONAL_FIELD(struct changes, has_timeout, "has_timeout"),
	OPTIONAL_FIELD(struct changes, timeout, "timeout"),
	OPTIONAL_FIELD(struct changes, no_namespace, "plain"),
	OPTIONAL_FIELD(struct changes, allow_write, "allow_write"),
	OPTIONAL_FIELD(struct changes, unwatched, "unwatched"),
	OPTIONAL_FIELD(struct changes, accepted, "accept"),
	OPTIONAL_FIELD(struct changes, strict, "strict"),
	OPTIONAL_FIELD(struct changes, loose, "loose"),
	OPTIONAL_FIELD(struct changes, trusts_unkept, "trusted"),
	{ 0 },
};
const struct field_type changes_type = STRUCT_TYPE(struct changes, changes_fields);

static void assign(struct assignments *assignments, const char *name, const char *value)
{
	vec_push(assignments, (struct assignment){ xstrdup(name), xstrdup_or_null(value) });
}

void changes_set_env(struct changes *changes, const char *name, const char *value)
{
	assign(&changes->env, name, value);
}

void changes_set_argv(struct changes *changes, const struct strv *argv)
{
	strv_release(&changes->argv);
	strv_extend(&changes->argv, argv);
}

void changes_set_condition(struct changes *changes, const char *path, const char *value)
{
	assign(&changes->conditions, path, value);
}

void changes_set_stdin(struct changes *changes, const char *source)
{
	str_replace(&changes->input, xstrdup(source ?: ""));
}

void changes_set_inject(struct changes *changes, const struct strv *specs)
{
	changes->replaces_inject = true;
	strv_release(&changes->inject);
	strv_extend(&changes->inject, specs);
}

struct file_change *changes_set_file(struct changes *changes, const char *path, const char *source)
{
	return vec_push(&changes->files, (struct file_change){ .path = xstrdup(path),
							       .source = xstrdup_or_null(source) });
}

void changes_map(struct changes *changes, const char *old, const char *replacement)
{
	vec_push(&changes->maps, (struct path_map){ xstrdup(old), xstrdup(replacement) });
}

void changes_set_timeout(struct changes *changes, double seconds)
{
	changes->has_timeout = true;
	changes->timeout = seconds;
}

struct changes changes_copy(const struct changes *changes)
{
	struct changes copy = { 0 };

	if (changes)
		fields_copy(&changes_type, &copy, changes);
	return copy;
}

void changes_release(struct changes *changes)
{
	fields_release(&changes_type, changes);
}

bool changes_alter_files(const struct changes *changes)
{
	return changes->current || changes->maps.count > 0 || changes->files.count > 0;
}

bool changes_alter_run(const struct changes *changes)
{
	return changes_alter_files(changes) || changes->argv.count > 0 ||
	       changes->added_arguments.count > 0 || changes->env.count > 0 ||
	       changes->conditions.count > 0 || changes->input || changes->replaces_inject ||
	       changes->under.count > 0 || changes->new_seed;
}
