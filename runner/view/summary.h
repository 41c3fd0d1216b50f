/* The result of `explain`: on the terminal, as JSON, as a ticket and as a page. */
#pragma once

#include "runner/explain/summary.h"

void view_summary(const struct loaded_record *loaded, const struct summary *summary);
json_t *summary_to_json(const struct investigation *investigation, const struct summary *summary);
/* The record's brief, with the summary as its first section. */
ALLOCATES char *summary_to_brief(const struct loaded_record *loaded, const struct summary *summary);
void summary_to_html(const struct loaded_record *loaded, const struct summary *summary,
		     struct buf *out);
