/* Which source files can hold the fault. */
#pragma once

#include "analyze/reports/coverage/catalog.h"
#include "base/strv.h"

enum file_scope {
	SCOPE_PRODUCT,
	SCOPE_TEST,	/* by its name or its folder's */
	SCOPE_EXCLUDED, /* a system header, or excluded by a pattern */
};

/*
 * One for each file of the catalog. A pattern excludes a file if it matches its path, or any run of
 * whole components of it: "vendor", "*.pb.cc" and "src/gen" all work.
 */
ALLOCATES enum file_scope *scope_of_files(const struct catalog *catalog,
					  const struct strv *excluded);
