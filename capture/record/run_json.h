/* struct record as run.json holds it. */
#pragma once

#include "capture/record/record.h"

json_t *run_json_build(const struct record *record);
/* The file's text. The conditions are most of it, so their part may be one made earlier, or NULL.
 */
ALLOCATES char *run_json_format(const struct record *record, const char *conditions);
ALLOCATES char *run_json_format_conditions(const struct record *record);
/* Fills a record whose `conditions` and `extra` are empty objects. */
int run_json_parse(json_t *json, struct record *record, struct error *err);
