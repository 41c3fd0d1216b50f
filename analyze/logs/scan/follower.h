/*
 * Scans a console in a thread of its own while the test still writes it. The harness then need not
 * wait for gigabytes to be read again, and the test is never held up by the scan.
 */
#pragma once

#include "analyze/logs/scan/scan.h"

struct follower;

/* Follows the record's run.log under its rules. NULL if it cannot, which loses nothing. */
struct follower *follower_start(const struct record *record);

/*
 * Call once the log is whole. It frees the follower, and gives what rules_load and scan_log would
 * have; or returns false, and leaves both to the caller.
 */
bool follower_finish(struct follower *follower, struct rules *ret_rules, struct scan_result *ret);
