/* What every command that replays has to do with the sandbox. */
#pragma once

#include "runner/cli/options.h"

#define OPTION_ALLOW_WRITE(options, member)                                                        \
	OPTION(LIST, options, member, 0, "allow-write", "PATH", "let a replay write there for real")

/* Checks the paths of --allow-write, and warns if this machine cannot stop other writes. */
int sandbox_options_check(const struct strv *allow_write, bool no_namespace, struct error *err);
