#pragma once

#include "replay/experiments/pin/pin.h"

void view_pinning(const struct pinning *pinning);
