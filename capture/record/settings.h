/* struct settings as run.json holds it. */
#pragma once

#include "capture/record/record.h"

json_t *settings_to_json(const struct settings *settings);
void settings_from_json(const json_t *json, struct settings *settings);
void settings_copy(struct settings *to, const struct settings *from);
void settings_release(struct settings *settings);

/* "failed", "always" or "never"; anything else is the default. */
enum keep_policy keep_policy_from_name(const char *name);
