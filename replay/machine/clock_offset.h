/* How refail tells its preloaded library how far to move a test's wall clock. */
#pragma once

#define CLOCK_OFFSET_VARIABLE "REFAIL_CLOCK_OFFSET" /* in nanoseconds */
