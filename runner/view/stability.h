/* The results of `stability` on the terminal. */
#pragma once

#include "replay/experiments/stability/stability.h"
#include "runner/cli/terminal.h"

void view_stabilities(const struct stabilities *stabilities);
enum style stability_style(enum stability_verdict verdict);
