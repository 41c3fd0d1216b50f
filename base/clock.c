#include "base/clock.h"

#define SECONDS_PER_DAY 86400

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

static int days_in_year(int year)
{
	return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* By hand, because gmtime reads the time zone's file, which is slow beside a short test. */
char *format_utc(int64_t ns)
{
	int months[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	int64_t seconds = timespec_from_ns(ns).tv_sec;
	int second = (int)((seconds % SECONDS_PER_DAY + SECONDS_PER_DAY) % SECONDS_PER_DAY);
	int day = (int)((seconds - second) / SECONDS_PER_DAY);
	int year = 1970;
	int month = 0;

	while (day < 0)
		day += days_in_year(--year);
	while (day >= days_in_year(year))
		day -= days_in_year(year++);
	months[1] += days_in_year(year) - 365;
	while (month < 11 && day >= months[month])
		day -= months[month++];
	return xasprintf("%04d-%02d-%02dT%02d:%02d:%02dZ", year, month + 1, day + 1, second / 3600,
			 second / 60 % 60, second % 60);
}
