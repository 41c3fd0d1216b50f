/* The result of `refail inject`, for a terminal. */
#pragma once

#include "replay/experiments/inject/sweep.h"

void view_sweep(const struct sweep *sweep);
