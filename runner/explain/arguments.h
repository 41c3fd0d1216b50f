/* For each step of an investigation: whether it can be taken, and with which arguments. */
#pragma once

#include "runner/explain/investigation.h"

/* Fills in the command's arguments and returns NULL, or says what would enable the step. */
typedef const char *step_planner(const struct investigation *investigation, struct strv *arguments);

step_planner plan_replay, plan_stability, plan_pin, plan_why, plan_why_beside_pass, plan_minimize,
	plan_bisect, plan_localize;
