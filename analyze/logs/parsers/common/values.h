/* The values that a failed assertion met. */
#pragma once

#include "analyze/logs/finding/finding.h"

/* Adds a line to `finding->values`, without what a framework prints differently in each run. */
void values_add(struct finding *finding, const char *text);
