/* A legacy record or a bare log does not say where it ran, but its console may. */
#pragma once

#include "analyze/compare/diff/console_diff.h"

/*
 * The path that `unknown` prints in the place where `known` prints its workspace, in a line that is
 * otherwise the same; or NULL. It reads only the first lines of each.
 */
char *workspace_infer(const struct console *unknown, const struct console *known);
