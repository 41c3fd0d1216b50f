/* From the counters of one function to the lines that it executed. */
#pragma once

#include "analyze/reports/coverage/coverage.h"
#include "analyze/reports/coverage/gcov_file.h"
#include "analyze/reports/coverage/gcov_notes.h"

/* `counters` is the body of the function's record of arc counts. */
void gcov_flow_add_lines(const struct gcov_function *function, struct gcov_cursor counters,
			 const struct catalog *catalog, struct coverage *coverage);
