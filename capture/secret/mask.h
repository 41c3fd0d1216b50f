/*
 * A token that the test reads from a file and prints is known only by its shape. Searching for
 * shapes takes time, so it is done after a failure, and in that failure's replays.
 */
#pragma once

#include "capture/record/record.h"

/*
 * Overwrites each token in the record's logs with stars, from the end of its telling prefix. One
 * that --keep-env let into the record is spared. Returns whether there was any.
 */
bool mask_tokens_in_logs(struct record *record);
