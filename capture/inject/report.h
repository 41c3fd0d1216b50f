/* What a run with injection leaves in its record. */
#pragma once

#include "capture/inject/rule.h"
#include "capture/record/record.h"

#define RECORD_FAULTS RECORD_LOGS "/refail-faults.log"
/*
 * After a survey: {"complete", "call_paths": [{"rule", "call", "site", "occurrence", "threaded"}]},
 * in the order in which the run came to them. "rule" is the index among the parsed rules.
 */
#define RECORD_SURVEY "survey.json"

/* Writes those files, and warns of the rules that never fired. */
void inject_report(const struct call_table *table, const struct inject_rules *rules,
		   struct record *record);
