/* The site of a finding: what a report shares with its repeats in the same log. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "base/buf.h"

/* Appends text that is equal for two reports of one site, whatever numbers they hold. */
void finding_add_site(const struct finding *finding, struct buf *key);

/*
 * Past the number at `at` in `text`, in any base and with any unit or Verilog's width; or `at`
 * itself.
 */
const char *skip_any_number(const char *text, const char *at);
