/* A whole suite runs nearly every line, so its test cases tell far more one by one. */
#pragma once

#include "replay/experiments/coverage/inputs.h"

/* Adds a run for each test case of the records that have several, the failed records first. */
void inputs_split(struct inputs *inputs, const struct changes *changes);
