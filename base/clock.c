#include "base/clock.h"

double clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t clock_wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return timespec_to_ns(now);
}

int64_t timespec_to_ns(struct timespec time)
{
	const int64_t latest = INT64_MAX / NS_PER_SECOND - 1;
	int64_t seconds = MAX_OF(-latest, MIN_OF(latest, (int64_t)time.tv_sec));

	return seconds * NS_PER_SECOND + time.tv_nsec;
}

struct timespec timespec_from_ns(int64_t ns)
{
	int64_t rest = ns % NS_PER_SECOND;

	return (struct timespec){ .tv_sec = ns / NS_PER_SECOND - (rest < 0),
				  .tv_nsec = rest < 0 ? rest + NS_PER_SECOND : rest };
}

char *format_utc(int64_t ns)
{
	time_t seconds = timespec_from_ns(ns).tv_sec;
	struct tm utc = { 0 };

	gmtime_r(&seconds, &utc);
	return xasprintf("%04d-%02d-%02dT%02d:%02d:%02dZ", utc.tm_year + 1900, utc.tm_mon + 1,
			 utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
}
