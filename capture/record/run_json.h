/* struct record as run.json holds it. */
#pragma once

#include "capture/record/record.h"

json_t *run_json_build(const struct record *record);
/* Fills a record whose `conditions` and `extra` are empty objects. */
int run_json_parse(json_t *json, struct record *record, struct error *err);
