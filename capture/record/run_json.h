/* struct record as run.json holds it. */
#pragma once

#include "capture/record/record.h"

extern const struct field_type record_type;

json_t *run_json_build(const struct record *record);
/* The file's text. `conditions` is NULL, or an earlier result of run_json_format_conditions. */
ALLOCATES char *run_json_format(const struct record *record, const char *conditions);
ALLOCATES char *run_json_format_conditions(const struct record *record);
/* Fills a record whose `conditions` are an empty object. */
int run_json_parse(json_t *json, struct record *record, struct error *err);
