#include "replay/experiments/why/flake_sources.h"

#include <inttypes.h>
#include <sys/personality.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text.h"
#include "replay/machine/restore.h"

/* A prime multiple of the stack's alignment, so that every value gives other low bits. */
#define STACK_SHIFT (17 * 16)
/* Spread over the ids that every system has, odd and even in turn. */
#define FIRST_PID 1000
#define PID_STRIDE 7919
#define PID_RANGE 30000

static char *vary_load(const struct record *record, unsigned value, struct changes *changes)
{
	(void)record, (void)value, (void)changes;
	return xstrdup("a busy machine");
}

static const char *cpus_obstacle(const struct experiment *experiment)
{
	cleanup_json json_t *given = conditions_fit(experiment->loaded->record.conditions);

	return strpbrk(conditions_get(given, "cpus"), ",-") ? NULL : "it has one CPU already";
}

static char *vary_cpus(const struct record *record, unsigned value, struct changes *changes)
{
	cleanup_json json_t *given = conditions_fit(record->conditions);
	const char *list = conditions_get(given, "cpus");
	cleanup_free char *first = xstrndup(list, strcspn(list, ",-"));

	(void)value;
	changes_set_condition(changes, "cpus", first);
	return xstrdup("one CPU");
}

static unsigned long other_personality(const struct record *record)
{
	return strtoul(conditions_get(record->conditions, "personality") ?: "0", NULL, 16) ^
	       ADDR_NO_RANDOMIZE;
}

static const char *aslr_obstacle(const struct experiment *experiment)
{
	cleanup_free char *other =
		xasprintf("0x%lx", other_personality(&experiment->loaded->record));
	cleanup_json json_t *wanted = json_pack("{s:s}", "personality", other);
	cleanup_json json_t *given = conditions_fit(wanted);

	return str_equal(conditions_get(given, "personality"), other)
		       ? NULL
		       : "personality(2) is refused here";
}

/* With fixed addresses, the size of the environment still moves the stack. */
static char *vary_aslr(const struct record *record, unsigned value, struct changes *changes)
{
	unsigned long other = other_personality(record);
	cleanup_free char *personality = xasprintf("0x%lx", other);
	cleanup_free char *padding = xasprintf("%0*d", (int)value * STACK_SHIFT, 0);

	changes_set_condition(changes, "personality", personality);
	if (!(other & ADDR_NO_RANDOMIZE))
		return xstrdup("address randomization on");
	if (value == 0)
		return xstrdup("address randomization off");
	changes_set_env(changes, "REFAIL_PADDING", padding);
	return xstrdup("address randomization off, stack moved");
}

static char *vary_malloc(const struct record *record, unsigned value, struct changes *changes)
{
	/* glibc fills new memory with the complement: these give 0x5a, all zeros and nearly all
	 * ones. */
	static const unsigned telling[] = { 165, 255, 1 };
	unsigned byte = value < ARRAY_SIZE(telling) ? telling[value] : 1 + value * 37 % 255;
	cleanup_free char *text = xasprintf("%u", byte);

	(void)record;
	changes_set_env(changes, "MALLOC_PERTURB_", text);
	return xasprintf("MALLOC_PERTURB_=%u", byte);
}

static const char *namespace_obstacle(const struct experiment *experiment,
				      int (*probe)(struct error *err))
{
	if (!json_get_bool(experiment->report, "namespace"))
		return "the replays run without a namespace";
	return probe(NULL) == 0 ? NULL : "its namespace is refused here";
}

static const char *pid_obstacle(const struct experiment *experiment)
{
	return namespace_obstacle(experiment, machine_pid_probe);
}

/* The id with which it failed comes first. */
static char *vary_pid(const struct record *record, unsigned value, struct changes *changes)
{
	const char *recorded = conditions_get(record->conditions, "host.pid");
	cleanup_free char *pid =
		value == 0 && recorded
			? xstrdup(recorded)
			: xasprintf("%u", FIRST_PID + value * PID_STRIDE % PID_RANGE);

	changes_set_condition(changes, FORCED_PID, pid);
	return xasprintf("process id %s", pid);
}

static const char *hostname_obstacle(const struct experiment *experiment)
{
	return namespace_obstacle(experiment, machine_hostname_probe);
}

/* The name under which it failed comes first, unless that is this host's anyway. */
static char *vary_hostname(const struct record *record, unsigned value, struct changes *changes)
{
	const char *recorded = conditions_get(record->conditions, "host.name");
	struct utsname here = { 0 };

	uname(&here);
	cleanup_free char *name = value == 0 && recorded && !str_equal(recorded, here.nodename)
					  ? xstrdup(recorded)
					  : xasprintf("refail-%u", value);

	changes_set_condition(changes, FORCED_HOSTNAME, name);
	return xasprintf("host name %s", name);
}

static char *vary_getrandom(const struct record *record, unsigned value, struct changes *changes)
{
	cleanup_strv struct strv rules = { 0 };

	strv_foreach(rule, &record->settings.inject)
		if (!str_starts(rule, "getrandom:seed="))
			strv_push(&rules, rule);
	strv_push_owned(&rules, xasprintf("getrandom:seed=%u", value + 1));
	changes_set_inject(changes, &rules);
	return xasprintf("getrandom seeded with %u", value + 1);
}

static const char *clock_obstacle(const struct experiment *experiment)
{
	return experiment->loaded->record.legacy ? "the time was not recorded" : NULL;
}

/* It starts at a whole second, so that a quick test reads the same second every time. */
static char *vary_clock(const struct record *record, unsigned value, struct changes *changes)
{
	int64_t start_ns = (record->started_ns / NS_PER_SECOND + value) * NS_PER_SECOND;
	cleanup_free char *start = xasprintf("%" PRId64, start_ns);
	cleanup_free char *shown = format_utc(start_ns);

	changes_set_condition(changes, FORCED_CLOCK, start);
	return xasprintf("clock set to %s", shown);
}

const struct flake_source flake_sources[] = {
	{ "load", "load", NULL, vary_load, .is_load = true },
	{ "cpus", "cpus", cpus_obstacle, vary_cpus, .has_values = false },
	{ "aslr", "aslr", aslr_obstacle, vary_aslr, .has_values = true },
	{ "malloc", "MALLOC_PERTURB_", NULL, vary_malloc, .has_values = true },
	{ "pid", "pid", pid_obstacle, vary_pid, .has_values = true },
	{ "hostname", "hostname", hostname_obstacle, vary_hostname, .has_values = true,
	  .is_recorded = true },
	{ "getrandom", "getrandom", NULL, vary_getrandom, .has_values = true },
	{ "clock", "clock", clock_obstacle, vary_clock, .has_values = true, .is_recorded = true },
};

const size_t flake_source_count = ARRAY_SIZE(flake_sources);
