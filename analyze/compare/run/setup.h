/* How two recorded runs were set up differently: argv, environment, program and conditions. */
#pragma once

#include "capture/conditions/conditions.h"
#include "capture/record/record.h"

/* Adds to those of conditions_compare the `what`s "arg", "env", "cwd", "program" and "commit". */
void setup_compare(const struct record *a, const struct record *b, struct differences *out);
/* [{"what", "name", "a", "b"}] */
json_t *differences_to_json(const struct differences *differences);
