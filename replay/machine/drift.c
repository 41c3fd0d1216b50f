#include "replay/machine/drift.h"

#include <signal.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/record/console_tail.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A run that took this much longer than its replay was waiting for something. */
#define SLOWER_FACTOR 2
#define SLOWER_SECONDS 0.5
/* Runnable processes for each CPU. */
#define CROWDED_LOAD 2

/* How a failure shows its cause: by a signal, or by words near the end of its console. */
struct symptom {
	int signal;
	const char *const *words;
};

static const struct symptom killed = { SIGKILL, WORDS("Killed", "SIGKILL", "signal 9",
						      "Subprocess killed", "Error 137") };

/* What shows that a fact which differs has mattered. */
static const struct sign {
	const char *what;
	const char *name; /* NULL for any */
	const char *file; /* the replay opened this file */
	struct symptom symptom;
} signs[] = {
	{ "cpus-online", .file = "/sys/devices/system/cpu/online" },
	{ "hosts", .file = "/etc/hosts" },
	{ "localtime", .file = "/etc/localtime" },
	{ "shm", .symptom = { SIGBUS, WORDS("Bus error", "SIGBUS", "No space left on device") } },
	{ "cpu-flags",
	  .symptom = { SIGILL, WORDS("Illegal instruction", "SIGILL", "Exception: Illegal") } },
	{ "seccomp",
	  .symptom = { SIGSYS, WORDS("Bad system call", "SIGSYS", "Operation not permitted",
				     "Function not implemented") } },
	{ "cgroup", "cgroup_memory",
	  .symptom.words = WORDS("Cannot allocate memory", "bad_alloc", "MemoryError") },
	{ "cgroup", "cgroup_pids",
	  .symptom.words = WORDS("Resource temporarily unavailable", "Cannot fork",
				 "can't start new thread") },
	{ "kernel", "disable_ipv6", .symptom.words = WORDS("Cannot assign requested address") },
	{ "kernel", "overcommit_memory",
	  .symptom.words = WORDS("Cannot allocate memory", "bad_alloc") },
	{ "kernel", "max_map_count", .symptom.words = WORDS("Cannot allocate memory") },
	{ "kernel", "mmap_rnd_bits", .symptom.words = WORDS("unexpected memory mapping") },
	{ "kernel", "ptrace_scope", .symptom.words = WORDS("ptrace") },
};

struct runs {
	const struct record *recorded;
	const struct record *replayed;
};

/* A shell that lost its last command to a signal exits with 128 and the number. */
static bool shows(const struct record *record, const struct symptom *symptom)
{
	return (symptom->signal && record->outcome.ending != ENDING_KILLED &&
		record->outcome.status == 128 + symptom->signal) ||
	       (symptom->words && console_tail_has(record, symptom->words));
}

/* What the replay shows too is the test's own doing. */
static bool failure_shows(const struct runs *runs, const struct symptom *symptom)
{
	return shows(runs->recorded, symptom) && !shows(runs->replayed, symptom);
}

static double number_at(const struct record *record, const char *path)
{
	return strtod(conditions_get(record->conditions, path) ?: "0", NULL);
}

/* glibc tries the folder of each spelling of a locale that the archive lacks. */
static bool missed_a_locale(const struct runs *runs)
{
	cleanup_strv struct strv had = { 0 };
	cleanup_strv struct strv has = { 0 };

	strv_split(&had, conditions_get(runs->recorded->conditions, "host.locales") ?: "", " ");
	strv_split(&has, conditions_get(runs->replayed->conditions, "host.locales") ?: "", " ");
	strv_foreach(path, &runs->replayed->machine_use.files) {
		const char *below = path_under(path, "/usr/lib/locale") ?: "";
		cleanup_free char *name = xstrndup(below, strcspn(below, "/"));

		if (strv_contains(&had, name) && !strv_contains(&has, name))
			return true;
	}
	return false;
}

static bool mattered(const struct runs *runs, const struct drift_item *item)
{
	if (str_equal(item->what, "locales"))
		return missed_a_locale(runs);
	array_foreach(row, signs)
		if (str_equal(row->what, item->what) &&
		    (!row->name || str_equal(row->name, item->name)))
			return row->file ? strv_contains(&runs->replayed->machine_use.files,
							 row->file)
					 : failure_shows(runs, &row->symptom);
	return false;
}

/* Threads still race on fewer CPUs, as long as there are two. */
static void excuse_uncounted_cpus(const struct runs *runs, struct drift *drift)
{
	const struct machine_use *use = &runs->replayed->machine_use;
	struct drift_item *item = drift_find(drift, "cpus", "cpus");

	if (item && item->severity == SEVERITY_BLOCKING && use->is_present && !use->counted_cpus &&
	    conditions_count_cpus(item->replayed) > 1)
		item->severity = SEVERITY_SUSPECT;
}

static double cpu_seconds(const struct record *record)
{
	return record->usage.user_seconds + record->usage.system_seconds;
}

static bool is_much_longer(double seconds, double than)
{
	return seconds > than * SLOWER_FACTOR + SLOWER_SECONDS;
}

/*
 * A SIGKILL that ended a hang, or a run over its limit of CPU time, only followed from the failure.
 * Any other has a cause that the replay did nothing to restore.
 */
static void add_kill(const struct runs *runs, struct drift *drift)
{
	const struct record *recorded = runs->recorded;
	double cpu_limit = number_at(recorded, "limits.cpu.hard");
	bool killed_whole = recorded->outcome.ending == ENDING_KILLED;

	if (recorded->outcome.ending == ENDING_TIMEOUT || recorded->outcome.interrupted_by ||
	    (!killed_whole && !failure_shows(runs, &killed)) ||
	    (cpu_limit > 0 && cpu_seconds(recorded) >= cpu_limit * 0.9))
		return;
	bool lacked_memory = number_at(recorded, "host.cgroup_memory_hits") > 0;
	/* The end of a killed recorder is known only to its last heartbeat. */
	bool had_hung =
		killed_whole
			? recorded->duration + RECORD_HEARTBEAT_SECONDS > runs->replayed->duration
			: is_much_longer(recorded->duration, MAX_OF(runs->replayed->duration, 1));
	cleanup_free char *time = format_seconds(recorded->duration);
	cleanup_free char *peak = format_size((uint64_t)recorded->usage.max_rss_kib * KIB);
	cleanup_free char *when = killed_whole ? xasprintf("after %s, with its recorder", time)
					       : xasprintf("after %s, at %s of memory", time, peak);

	drift_add(drift, had_hung && !lacked_memory ? SEVERITY_SUSPECT : SEVERITY_BLOCKING, "kill",
		  "SIGKILL", when, "not killed");
}

/*
 * The kernel counts hits for a whole group and its whole life, so another test may have caused
 * them. The run is taken to be the victim of a refused fork, which is rare, and of a lack of memory
 * if it took a good part of the limit itself.
 */
static void add_cgroup_hits(const struct runs *runs, struct drift *drift)
{
	double peak = (double)MAX_OF(runs->recorded->usage.max_rss_kib,
				     runs->replayed->usage.max_rss_kib) *
		      (double)KIB;
	const struct {
		const char *name;
		const char *event;
		bool blocks;
	} controllers[] = {
		{ "memory", "OOM kill",
		  peak * 2 >= number_at(runs->recorded, "host.cgroup_memory") },
		{ "pids", "refused fork", drift_find(drift, "cgroup", "cgroup_pids") != NULL },
		{ "cpu", "throttled period", false },
	};

	array_foreach(controller, controllers) {
		cleanup_free char *path = xasprintf("host.cgroup_%s_hits", controller->name);
		size_t hits =
			strtoul(conditions_get(runs->recorded->conditions, path) ?: "0", NULL, 10);
		cleanup_free char *count =
			xasprintf("%zu %s%s", hits, controller->event, plural(hits));

		if (hits > 0)
			drift_add(drift, controller->blocks ? SEVERITY_BLOCKING : SEVERITY_SUSPECT,
				  "cgroup-hit", controller->name, count, "not restored");
	}
}

static char *describe_load(const struct record *record)
{
	cleanup_free char *elapsed = format_seconds(record->duration);
	cleanup_free char *cpu = format_seconds(cpu_seconds(record));

	return xasprintf("%s for %s of CPU, load %.1f a CPU", elapsed, cpu,
			 number_at(record, "host.load"));
}

/* A starved run is off the CPU for long, and more often because it was put off than by choice. */
static void add_load(const struct runs *runs, struct drift *drift)
{
	const struct record *recorded = runs->recorded;
	const struct record *replayed = runs->replayed;
	double load = number_at(recorded, "host.load");
	bool was_starved = recorded->usage.preemptions > recorded->usage.waits &&
			   is_much_longer(recorded->duration - cpu_seconds(recorded),
					  MAX_OF(0, replayed->duration - cpu_seconds(replayed)));

	if (!was_starved &&
	    (load < CROWDED_LOAD || load < number_at(replayed, "host.load") * SLOWER_FACTOR))
		return;
	cleanup_free char *then = describe_load(recorded);
	cleanup_free char *now = describe_load(replayed);

	drift_add(drift, SEVERITY_SUSPECT, "load", "load", then, now);
}

void machine_add_drift(const struct record *recorded, const struct record *replayed,
		       struct drift *drift)
{
	struct runs runs = { recorded, replayed };

	if (!conditions_get(replayed->conditions, FORCED_HERE))
		vec_foreach(item, drift)
			if (item->severity == SEVERITY_SUSPECT && mattered(&runs, item))
				item->severity = SEVERITY_BLOCKING;
	excuse_uncounted_cpus(&runs, drift);
	add_kill(&runs, drift);
	add_cgroup_hits(&runs, drift);
	add_load(&runs, drift);
	strv_foreach(source, &replayed->machine_use.randomness)
		drift_add(drift, SEVERITY_SUSPECT, "random", source, "not recorded", "drawn anew");
}
