/* The limits of this process's control groups, version 1 or 2, and how often each was hit. */
#include <math.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/machine/facts.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
/* Version 1 spells "no limit" as a number near 2^63. */
#define UNLIMITED_FROM 0x1p62
/* systemd derives a limit on tasks from the size of the machine, and no test comes near it. */
#define AMPLE_TASKS 4000

static const struct controller {
	const char *name;
	int version;
	const char *limit;
	const char *period; /* the file with the limit's divisor, if that is not in `limit` too */
	const char *events;
	const char *hit; /* the line of `events` that counts the hits */
} controllers[] = {
	{ "memory", 2, "memory.max", NULL, "memory.events", "oom_kill" },
	{ "memory", 1, "memory.limit_in_bytes", NULL, "memory.oom_control", "oom_kill" },
	{ "pids", 2, "pids.max", NULL, "pids.events", "max" },
	{ "pids", 1, "pids.max", NULL, "pids.events", "max" },
	{ "cpu", 2, "cpu.max", NULL, "cpu.stat", "nr_throttled" },
	{ "cpu", 1, "cpu.cfs_quota_us", "cpu.cfs_period_us", "cpu.stat", "nr_throttled" },
};

struct limit {
	double value; /* INFINITY for none */
	unsigned long long hits;
};

/* This process's group, such as "/a/b", from a line "ID:CONTROLLER,…:GROUP". */
static char *own_group(const struct controller *controller)
{
	cleanup_buf struct buf text = { 0 };
	cleanup_strv struct strv lines = { 0 };

	file_read("/proc/self/cgroup", MIB, &text, NULL);
	strv_split(&lines, buf_str(&text), "\n");
	strv_foreach(line, &lines) {
		const char *first = strchr(line, ':');
		const char *second = first ? strchr(first + 1, ':') : NULL;
		cleanup_strv struct strv names = { 0 };

		if (!second)
			continue;
		cleanup_free char *list = xstrndup(first + 1, (size_t)(second - first - 1));

		strv_split(&names, list, ",");
		if (controller->version == 2 ? names.count == 0
					     : strv_contains(&names, controller->name))
			return xstrdup(second + 1);
	}
	return xstrdup("/");
}

static char *read_in(const char *folder, const char *name)
{
	cleanup_free char *path = path_join(folder, name);

	return file_first_line(path);
}

static double read_limit(const struct controller *controller, const char *folder)
{
	cleanup_free char *line = read_in(folder, controller->limit);
	char *rest = NULL;
	double limit = line ? strtod(line, &rest) : -1;

	if (rest == line || limit < 0 || limit >= UNLIMITED_FROM)
		return INFINITY;
	cleanup_free char *period = controller->period ? read_in(folder, controller->period) : NULL;
	double divisor = strtod(period ?: rest, NULL);

	return divisor > 0 ? limit / divisor : limit;
}

/*
 * The tightest limit from the group up to the root. A container sees only the last part of that
 * way, so folders may be missing. A hit is counted in the limited group or in one below it.
 */
static void find_tightest(const struct controller *controller, struct limit *tightest)
{
	cleanup_free char *group = own_group(controller);
	unsigned long long hits = 0;

	for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
		*end = '\0';
		cleanup_free char *folder =
			xasprintf(CGROUP_ROOT "/%s%s",
				  controller->version == 1 ? controller->name : "", group);
		cleanup_free char *events = path_join(folder, controller->events);
		cleanup_free char *count = file_field(events, controller->hit);
		double limit = read_limit(controller, folder);

		if (count)
			hits = MAX_OF(hits, strtoull(count, NULL, 10));
		if (limit < tightest->value)
			*tightest = (struct limit){ limit, hits };
	}
}

static struct limit limit_of(const char *name)
{
	struct limit tightest = { .value = INFINITY };

	array_foreach(controller, controllers)
		if (str_equal(controller->name, name))
			find_tightest(controller, &tightest);
	return tightest;
}

char *cgroup_limit_capture(const struct fact *fact, const struct machine_run *run)
{
	struct limit limit = limit_of(fact->source);

	(void)run;
	return isinf(limit.value) ? xstrdup(FACT_NONE) : xasprintf("%.15g", limit.value);
}

char *cgroup_hits_capture(const struct fact *fact, const struct machine_run *run)
{
	struct limit limit = limit_of(fact->source);

	(void)run;
	return limit.hits > 0 ? xasprintf("%llu", limit.hits) : NULL;
}

static bool is_ample(const char *limit)
{
	long tasks;

	return !parse_long(limit, &tasks) || tasks >= AMPLE_TASKS;
}

bool cgroup_pids_differ(struct fact_value a, struct fact_value b)
{
	return !is_ample(a.text) || !is_ample(b.text);
}
