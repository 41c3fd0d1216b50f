/* Puts the embedded library that fails allocations where a test can load it. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "capture/inject/ledger.h"

/*
 * Writes the library and an empty ledger into a new temporary folder, and names the library in
 * `env`. The caller removes *ret_dir, also after a failure, and unmaps the ledger.
 */
int preload_install(struct strv *env, char **ret_dir, struct ledger **ret_ledger,
		    struct error *err);
