/*
 * Gives functions and source lines to frames that have only an offset. A file is used only if it is
 * the one that ran, as far as the log and the record can tell. docs/symbols.md has the rules.
 */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "capture/record/record.h"

struct symbol_sources {
	const struct record *record; /* NULL for a bare log */
	const struct strv *paths;    /* --symbols, or NULL */
};

/*
 * What a log printed is never changed, only added to. Files that do not fit are explained in
 * `warnings`. It fails only for a path that the user gave and that cannot be used.
 */
int symbols_resolve(struct findings *findings, const struct symbol_sources *sources,
		    struct strv *warnings, struct error *err);
