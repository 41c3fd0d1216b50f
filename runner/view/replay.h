/* A replay's answer, on one screen. */
#pragma once

#include "replay/core/outputs.h"
#include "replay/core/replay.h"
#include "runner/cli/terminal.h"

void view_replay(const struct loaded_record *loaded, const struct replay *replay);
/* The first few items of a report's "drift". */
void view_drift(const json_t *drift, size_t most);
void view_output_files(const struct output_files *files, size_t most);
/* Prints nothing for NULL. */
void view_stale_build(const char *description);
enum style verdict_style(enum verdict verdict);
