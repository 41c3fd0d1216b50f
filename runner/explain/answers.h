/* Each step's result, in a few lines. */
#pragma once

#include "runner/explain/investigation.h"

/* The question that the step answers, in a word or two. */
const char *answer_label(enum step_kind kind);
/* For a step that was taken. Appends at least one line. */
void answer_describe(const struct investigation *investigation, enum step_kind kind,
		     struct strv *lines);
