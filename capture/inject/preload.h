/* Puts the embedded library that fails allocations where a test can load it. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "capture/inject/call_table.h"

/*
 * Writes the library and an empty table into a new temporary folder, and names the library in
 * `env`. The caller removes *ret_dir, also after a failure, and unmaps the call table.
 */
int preload_install(struct strv *env, char **ret_dir, struct call_table **ret_call_table,
		    struct error *err);
