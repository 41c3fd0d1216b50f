/* Clocks, and times as text. */
#pragma once

#include <time.h>

#include "base/alloc.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Seconds on a clock that never jumps, for durations and deadlines. */
double clock_seconds(void);
/* Nanoseconds since 1970. */
int64_t clock_wall_ns(void);

int64_t timespec_to_ns(struct timespec time);
struct timespec timespec_from_ns(int64_t ns);

/* "2026-01-31T02:15:09Z" */
ALLOCATES char *format_utc(int64_t ns);
