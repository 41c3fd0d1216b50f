/* The CPUs that a process may run on, as a list such as "0-3,8". */
#include <sched.h>

#include "base/buf.h"
#include "capture/conditions/rows.h"

#define MOST_CPUS 8192

struct cpus {
	cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

static int count(const struct cpus *cpus)
{
	return CPU_COUNT_S(sizeof(*cpus), cpus->sets);
}

static bool has(const struct cpus *cpus, size_t cpu)
{
	return CPU_ISSET_S(cpu, sizeof(*cpus), cpus->sets);
}

static struct cpus parse(const char *list)
{
	struct cpus cpus = { 0 };

	for (char *end; list && *list; list = *end == ',' ? end + 1 : NULL) {
		size_t first = strtoul(list, &end, 10);
		size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (size_t cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
			CPU_SET_S(cpu, sizeof(cpus), cpus.sets);
	}
	return cpus;
}

/* Lists the first `most` of them. */
static json_t *format(const struct cpus *cpus, int most)
{
	cleanup_buf struct buf list = { 0 };
	int left = MIN_OF(most, count(cpus));

	for (size_t cpu = 0; left > 0; cpu++) {
		size_t first = cpu;

		if (!has(cpus, cpu))
			continue;
		while (--left > 0 && has(cpus, cpu + 1))
			cpu++;
		buf_printf(&list, "%s%zu", list.length ? "," : "", first);
		if (cpu > first)
			buf_printf(&list, "-%zu", cpu);
	}
	return json_string(buf_str(&list));
}

static struct cpus own_cpus(void)
{
	struct cpus cpus = { 0 };

	sched_getaffinity(0, sizeof(cpus), cpus.sets);
	return cpus;
}

/* Which of these the kernel grants; the cpuset decides that, not the present affinity. */
static struct cpus granted(const struct cpus *asked)
{
	struct cpus before = own_cpus();

	if (memcmp(asked, &before, sizeof(before)) == 0)
		return before;
	if (sched_setaffinity(0, sizeof(*asked), asked->sets) < 0)
		return (struct cpus){ 0 };
	struct cpus got = own_cpus();

	sched_setaffinity(0, sizeof(before), before.sets);
	return got;
}

size_t conditions_count_cpus(const char *list)
{
	struct cpus cpus = parse(list);

	return (size_t)count(&cpus);
}

json_t *cpus_capture(void)
{
	struct cpus cpus = own_cpus();

	return format(&cpus, MOST_CPUS);
}

json_t *cpus_fit(const json_t *wanted, const json_t *all)
{
	struct cpus asked = parse(json_string_value(wanted));
	struct cpus got = granted(&asked);

	(void)all;
	if (count(&got) < count(&asked)) {
		struct cpus every;

		memset(&every, 0xff, sizeof(every));
		got = granted(&every);
	}
	return count(&got) > 0 ? format(&got, count(&asked)) : cpus_capture();
}

int cpus_apply(const json_t *list, struct error *err)
{
	struct cpus cpus = parse(json_string_value(list));
	struct cpus own = own_cpus();

	if (memcmp(&cpus, &own, sizeof(own)) != 0 &&
	    sched_setaffinity(0, sizeof(cpus), cpus.sets) < 0)
		return error_set(err, errno, "cannot move to the CPUs %s", json_string_value(list));
	return 0;
}

bool cpus_describe(struct difference *difference, const struct sides *sides)
{
	struct cpus a = parse(difference->a);
	struct cpus b = parse(difference->b);

	(void)sides;
	if (count(&a) == count(&b))
		difference->severity = SEVERITY_SUSPECT;
	return true;
}
