/* The result of `minimize`. */
#pragma once

#include "replay/experiments/minimize/minimize.h"

void view_minimum(const struct experiment *experiment, const struct minimum *minimum);
json_t *minimum_to_json(const struct experiment *experiment, const struct minimum *minimum);
