/* The results of `stability` on the terminal. */
#pragma once

#include "replay/experiments/stability/stability.h"

void view_stabilities(const struct stabilities *stabilities);
