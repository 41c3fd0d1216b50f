/* Root, the host name and the uptime. Each is restored in a namespace of its own kind. */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/machine/facts.h"

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

#define TIME_OFFSETS "/proc/self/timens_offsets"
/* An uptime is the same if the test could have met it by running this much longer. */
#define SAME_UPTIME_SECONDS 60

static int write_text(const char *path, const char *text, struct error *err)
{
	return file_write(path, text, strlen(text), err);
}

/* The replay's mounts belong to the outer user namespace, so this root cannot take them away. */
int machine_become_root(const char *gid, struct error *err)
{
	cleanup_free char *uid_map = xasprintf("0 %u 1", geteuid());
	cleanup_free char *gid_map = xasprintf(
		"%u %u 1", (unsigned)strtoul(gid ?: "0", NULL, 10) % UINT32_MAX, getegid());

	if (unshare(CLONE_NEWUSER) < 0)
		return error_set(err, errno, "cannot create a user namespace inside another");
	int r = write_text("/proc/self/setgroups", "deny", err);

	if (r == 0)
		r = write_text("/proc/self/uid_map", uid_map, err);
	return r < 0 ? r : write_text("/proc/self/gid_map", gid_map, err);
}

int machine_try_root(struct error *err)
{
	return geteuid() == 0 ? 0 : machine_become_root(NULL, err);
}

int hostname_restore(const char *name, struct error *err)
{
	if (unshare(CLONE_NEWUTS) < 0 || sethostname(name, strlen(name)) < 0)
		return error_set(err, errno, "cannot set the host name");
	return 0;
}

int machine_try_hostname(struct error *err)
{
	return hostname_restore("refail", err);
}

static double seconds_on(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)timespec_to_ns(now) / (double)NS_PER_SECOND;
}

/* Two numbers of seconds, as the test began: since the boot, and the same without suspensions. */
char *uptime_capture(const struct fact *fact, const struct machine_run *run)
{
	(void)fact;
	return xasprintf("%.3f %.3f", seconds_on(CLOCK_BOOTTIME) - run->duration,
			 seconds_on(CLOCK_MONOTONIC) - run->duration);
}

struct uptime {
	double boottime;
	double monotonic;
};

static double parse_clock(const char *text, char **ret_rest)
{
	double seconds = strtod(text, ret_rest);

	return seconds > 0 ? MIN_OF(seconds, (double)UINT32_MAX) : 0;
}

static struct uptime parse_uptime(const char *text)
{
	char *rest;
	double boottime = parse_clock(text, &rest);

	return (struct uptime){ boottime, parse_clock(rest, &rest) };
}

/* Soon after a boot, less than a minute is a difference too. */
static bool clocks_differ(double a, double b)
{
	double earlier = MIN_OF(a, b);

	return MAX_OF(a, b) - earlier > MIN_OF(earlier + 1, SAME_UPTIME_SECONDS);
}

bool uptime_differs(struct fact_value a, struct fact_value b)
{
	struct uptime in_a = parse_uptime(a.text);
	struct uptime in_b = parse_uptime(b.text);

	return clocks_differ(in_a.boottime, in_b.boottime) ||
	       clocks_differ(in_a.monotonic, in_b.monotonic);
}

char *uptime_show(const char *text, const char *other)
{
	struct uptime uptime = parse_uptime(text);
	bool boots_differ = clocks_differ(uptime.boottime, parse_uptime(other).boottime);

	return format_seconds(boots_differ ? uptime.boottime : uptime.monotonic);
}

/* An offset counts from the machine's own clock, and this process may be offset already. */
static void add_offset(struct buf *offsets, const char *name, clockid_t clock, double wanted)
{
	cleanup_free char *present = file_field(TIME_OFFSETS, name);
	char *rest = NULL;
	int64_t seconds = present ? strtoll(present, &rest, 10) : 0;
	int64_t ns = (rest ? strtoll(rest, NULL, 10) : 0) +
		     (int64_t)((wanted - seconds_on(clock)) * (double)NS_PER_SECOND);

	/* The kernel takes no negative nanoseconds. */
	seconds += ns / NS_PER_SECOND - (ns % NS_PER_SECOND < 0);
	ns = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
	buf_printf(offsets, "%d %" PRId64 " %" PRId64 "\n", (int)clock, seconds, ns);
}

int uptime_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	struct uptime uptime = parse_uptime(wanted.text);
	cleanup_buf struct buf offsets = { 0 };

	(void)fact;
	add_offset(&offsets, "boottime", CLOCK_BOOTTIME, uptime.boottime);
	add_offset(&offsets, "monotonic", CLOCK_MONOTONIC, uptime.monotonic);
	if (unshare(CLONE_NEWTIME) < 0)
		return error_set(err, errno, "cannot create a time namespace");
	int r = write_text(TIME_OFFSETS, offsets.data, err);
	/* By itself the namespace takes in only children, and then refuses those made by vfork. */
	cleanup_fd int fd = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || setns(fd, CLONE_NEWTIME) < 0)
		return error_set(err, errno, "cannot enter a time namespace");
	return r;
}

int machine_try_uptime(struct error *err)
{
	return uptime_restore(NULL, (struct fact_value){ .text = "100 100" }, err);
}
