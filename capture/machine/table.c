#include <sys/utsname.h>

#include "base/text.h"
#include "capture/machine/facts.h"

#define SETTING(key, path)                                                                         \
	{                                                                                          \
		key, "kernel", first_line_capture, .source = path                                  \
	}
#define CPU_LIST(key, path)                                                                        \
	{                                                                                          \
		key, "cpus-online", first_line_capture, path, .restore = first_line_restore        \
	}

/* The rows without `capture` come from uname. The process id is restored last, since that forks. */
static const struct fact table[] = {
	{ "name", .what = "host" },
	{ "kernel", .what = "kernel" },
	{ "machine", .what = "cpu-model" },
	{ "cpu", "cpu-model", .capture = cpu_model_capture },
	{ "cpu_flags", "cpu-flags", cpu_flags_capture, .show = words_show },
	{ "memory", "memory", memory_capture, NULL, memory_differs, .show = size_show },
	{ "page_size", "kernel", .capture = page_size_capture },
	{ "seccomp", "seccomp", .capture = seccomp_capture },
	{ "security_label", "security-label", first_line_capture,
	  .source = "/proc/self/attr/current" },
	{ "load", .capture = load_capture },

	{ "cgroup_memory", "cgroup", cgroup_limit_capture, "memory", .show = size_show },
	{ "cgroup_pids", "cgroup", cgroup_limit_capture, "pids", .differs = cgroup_pids_differ },
	{ "cgroup_cpu", "cgroup", cgroup_limit_capture, .source = "cpu" },
	{ "cgroup_memory_hits", NULL, cgroup_hits_capture, .source = "memory" },
	{ "cgroup_pids_hits", NULL, cgroup_hits_capture, .source = "pids" },
	{ "cgroup_cpu_hits", NULL, cgroup_hits_capture, .source = "cpu" },

	SETTING("randomize_va_space", "/proc/sys/kernel/randomize_va_space"),
	SETTING("mmap_rnd_bits", "/proc/sys/vm/mmap_rnd_bits"),
	SETTING("mmap_min_addr", "/proc/sys/vm/mmap_min_addr"),
	SETTING("max_map_count", "/proc/sys/vm/max_map_count"),
	SETTING("overcommit_memory", "/proc/sys/vm/overcommit_memory"),
	SETTING("transparent_hugepage", "/sys/kernel/mm/transparent_hugepage/enabled"),
	SETTING("core_pattern", "/proc/sys/kernel/core_pattern"),
	SETTING("ptrace_scope", "/proc/sys/kernel/yama/ptrace_scope"),
	SETTING("perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid"),
	SETTING("io_uring_disabled", "/proc/sys/kernel/io_uring_disabled"),
	SETTING("restrict_userns", "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"),
	SETTING("shmmax", "/proc/sys/kernel/shmmax"),
	SETTING("aio_max_nr", "/proc/sys/fs/aio-max-nr"),
	SETTING("pipe_max_size", "/proc/sys/fs/pipe-max-size"),
	SETTING("inotify_instances", "/proc/sys/fs/inotify/max_user_instances"),
	SETTING("somaxconn", "/proc/sys/net/core/somaxconn"),
	SETTING("unprivileged_port_start", "/proc/sys/net/ipv4/ip_unprivileged_port_start"),
	SETTING("local_port_range", "/proc/sys/net/ipv4/ip_local_port_range"),
	SETTING("disable_ipv6", "/proc/sys/net/ipv6/conf/lo/disable_ipv6"),

	CPU_LIST("cpus_online", "/sys/devices/system/cpu/online"),
	CPU_LIST("cpus_possible", "/sys/devices/system/cpu/possible"),
	{ "locales", "locales", locales_capture, "/usr/lib/locale", NULL, words_show,
	  locales_restore },
	{ "hosts", "hosts", hosts_capture, "/etc/hosts", hosts_differ, hosts_show, hosts_restore },
	{ "localtime", "localtime", localtime_capture, "/etc/localtime", localtime_differs,
	  localtime_show, localtime_restore },
	{ "shm_size", "shm", shm_capture, "/dev/shm", NULL, size_show, shm_restore },
	{ "uptime", "uptime", uptime_capture, NULL, uptime_differs, uptime_show, uptime_restore },
	{ "pid_namespace", .capture = pid_namespace_capture },
	{ "pid", "pid", pid_capture, NULL, pid_differs, NULL, pid_restore },
};

json_t *machine_capture_names(void)
{
	struct utsname names = { 0 };

	uname(&names);
	return json_pack("{s:o, s:o, s:o}", "name", json_text(names.nodename), "kernel",
			 json_text(names.release), "machine", json_text(names.machine));
}

static void capture_fact(const struct fact *fact, const struct machine_run *run, json_t *host)
{
	cleanup_free char *text = fact->capture ? fact->capture(fact, run) : NULL;

	if (text)
		json_set(host, fact->key, json_text(text));
}

json_t *machine_capture(const struct machine_run *run)
{
	json_t *host = machine_capture_names();

	array_foreach(fact, table)
		capture_fact(fact, run, host);
	return host;
}

static struct fact_value value_of(const struct fact *fact, const json_t *host)
{
	return (struct fact_value){ json_get_string(host, fact->key), host };
}

static bool fact_differs(const struct fact *fact, struct fact_value a, struct fact_value b)
{
	return a.text && b.text && !str_equal(a.text, b.text) &&
	       (!fact->differs || fact->differs(a, b));
}

static char *show(const struct fact *fact, const char *text, const char *other)
{
	return fact->show ? fact->show(text, other) : xstrdup(text);
}

bool machine_compare(const char *path, const json_t *a, const json_t *b,
		     struct machine_difference *ret)
{
	array_foreach(fact, table) {
		if (!fact->what || !str_equal(str_after(path, "host."), fact->key))
			continue;
		struct fact_value in_a = value_of(fact, json_object_get(a, "host"));
		struct fact_value in_b = value_of(fact, json_object_get(b, "host"));

		if (!fact_differs(fact, in_a, in_b))
			return false;
		*ret = (struct machine_difference){ fact->what, show(fact, in_a.text, in_b.text),
						    show(fact, in_b.text, in_a.text),
						    fact->restore != NULL };
		return true;
	}
	return false;
}

/* The name of a FORCED_ condition within its object. */
static const char *forced_key(const char *path)
{
	return strchr(path, '.') + 1;
}

static const char *forced_value(const json_t *conditions, const char *path)
{
	return json_get_string(json_object_get(conditions, "forced"), forced_key(path));
}

static void drop_forced(json_t *conditions, const char *path)
{
	json_object_del(json_object_get(conditions, "forced"), forced_key(path));
}

static void restore_facts(const json_t *wanted, bool with_pid)
{
	cleanup_json json_t *here = machine_capture_names();

	array_foreach(fact, table) {
		if (!json_object_get(wanted, fact->key) ||
		    (!fact->restore && fact->capture != pid_namespace_capture) ||
		    (fact->restore == pid_restore && !with_pid))
			continue;
		capture_fact(fact, &(struct machine_run){ 0 }, here);
		if (fact->restore &&
		    fact_differs(fact, value_of(fact, wanted), value_of(fact, here)))
			fact->restore(fact, value_of(fact, wanted), NULL);
	}
}

void machine_restore(json_t *conditions, enum machine_access access)
{
	const char *hostname = forced_value(conditions, FORCED_HOSTNAME);
	const char *pid = forced_value(conditions, FORCED_PID);
	bool has_namespace = access != MACHINE_SHARED;

	if (hostname && (!has_namespace || hostname_restore(hostname, NULL) < 0))
		drop_forced(conditions, FORCED_HOSTNAME);
	if (has_namespace && !forced_value(conditions, FORCED_HERE))
		restore_facts(json_object_get(conditions, "host"),
			      !pid && access != MACHINE_INTERACTIVE);
	if (pid &&
	    (!has_namespace || pid_restore(NULL, (struct fact_value){ .text = pid }, NULL) < 0))
		drop_forced(conditions, FORCED_PID);
	json_set(conditions, "host", machine_capture_names());
}
