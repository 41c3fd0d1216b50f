#include "capture/record/settings.h"

#include "base/text.h"

static const char *const keep_names[] = { "failed", "always", "never", NULL };
static const struct field_type keep_policy_type = ENUM_TYPE(keep_names);

static const struct field settings_fields[] = {
	OPTIONAL_FIELD(struct settings, pass_patterns, "pass_patterns"),
	OPTIONAL_FIELD(struct settings, fail_patterns, "fail_patterns"),
	OPTIONAL_FIELD(struct settings, ignore_patterns, "ignore_patterns"),
	OPTIONAL_FIELD(struct settings, ctest_pass, "ctest_pass"),
	OPTIONAL_FIELD(struct settings, ctest_fail, "ctest_fail"),
	OPTIONAL_FIELD(struct settings, infra_patterns, "infra_patterns"),
	OPTIONAL_FIELD(struct settings, stop_patterns, "stop_patterns"),
	OPTIONAL_FIELD(struct settings, logs, "logs"),
	OPTIONAL_FIELD(struct settings, inputs, "inputs"),
	OPTIONAL_FIELD(struct settings, inject, "inject"),
	OPTIONAL_FIELD(struct settings, excludes, "excludes"),
	OPTIONAL_FIELD(struct settings, keeps, "keeps"),
	OPTIONAL_FIELD(struct settings, projects, "workspaces"),
	OPTIONAL_FIELD(struct settings, config, "config"),
	OPTIONAL_FIELD(struct settings, timeout, "timeout"),
	FIELD(struct settings, budget, "budget"),
	FIELD(struct settings, quota, "quota"),
	FIELD_OF(struct settings, keep, "keep", keep_policy_type),
	FIELD(struct settings, trace, "trace"),
	{ 0 },
};
const struct field_type settings_type = STRUCT_TYPE(struct settings, settings_fields);

enum keep_policy keep_policy_from_name(const char *name)
{
	for (size_t i = 0; keep_names[i]; i++)
		if (str_equal(name, keep_names[i]))
			return (enum keep_policy)i;
	return KEEP_FAILED;
}

void settings_copy(struct settings *to, const struct settings *from)
{
	fields_copy(&settings_type, to, from);
}

void settings_release(struct settings *settings)
{
	fields_release(&settings_type, settings);
}
