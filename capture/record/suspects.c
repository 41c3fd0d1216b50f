#include "capture/record/suspects.h"

#include "base/path.h"
#include "base/text.h"

/*
 * First what happened to this very run, then what often decides a test, and last what differs
 * between any two machines. The row without `what` stands for all that is not listed.
 */
static const struct suspect {
	const char *what;
	const char *name; /* NULL for any */
	const char *words;
} suspects[] = {
	{ "kill", NULL, "a kill from outside" },
	{ "cgroup-hit", NULL, "a cgroup limit that was hit" },
	{ "load", NULL, "load" },
	{ "neighbour", NULL, NULL },
	{ "neighbours", NULL, "more neighbours" },
	{ "random", NULL, "randomness" },
	{ "file", NULL, "changed files" },
	{ NULL, NULL, NULL },
	{ "cpu-model", "machine", "the architecture" },
	{ "cpus", NULL, "CPUs" },
	{ "cpus-online", NULL, "CPUs" },
	{ "user", NULL, "the user" },
	{ "seccomp", NULL, "a seccomp filter" },
	{ "cgroup", NULL, "cgroup limits" },
	{ "library", NULL, "libraries" },
	{ "shm", NULL, "the size of /dev/shm" },
	{ "hosts", NULL, "/etc/hosts" },
	{ "localtime", NULL, "the time zone" },
	{ "locales", NULL, "locales" },
	{ "cpu-flags", NULL, "CPU flags" },
	{ "kernel", "kernel", "the kernel" },
	{ "kernel", NULL, "kernel settings" },
	{ "limit", NULL, "limits" },
	{ "secret", NULL, "withheld secrets" },
	{ "memory", NULL, "the size of memory" },
	{ "security-label", NULL, "the security label" },
	{ "capabilities", NULL, "capabilities" },
	{ "job", NULL, "stale job variables" },
	{ "cpu-model", NULL, "the CPU model" },
	{ "host", NULL, "the host name" },
	{ "time", NULL, "the time" },
	{ "uptime", NULL, "the uptime" },
	{ "pid", NULL, "the process id" },
	{ "hard-limit", NULL, "hard limits" },
};

size_t suspect_rank(const char *what, const char *name)
{
	size_t unlisted = 0;

	for (size_t i = 0; i < ARRAY_SIZE(suspects); i++) {
		if (!suspects[i].what)
			unlisted = i;
		else if (str_equal(suspects[i].what, what) &&
			 (!suspects[i].name || str_equal(suspects[i].name, name)))
			return i;
	}
	return unlisted;
}

static char *name_suspect(const char *what, const char *name)
{
	const char *words = suspects[suspect_rank(what, name)].words;

	if (words || str_equal(what, name))
		return xstrdup(words ?: what);
	return xasprintf("%s %s", what, path_basename(name));
}

char *suspects_summarize(const json_t *drift, size_t width)
{
	cleanup_strv struct strv names = { 0 };
	cleanup_buf struct buf line = { 0 };
	const json_t *item;
	size_t i;

	json_array_foreach(drift, i, item) {
		if (!str_equal(json_get_string(item, "severity"), "suspect"))
			continue;
		cleanup_free char *name = name_suspect(json_get_string(item, "what") ?: "",
						       json_get_string(item, "name") ?: "");

		strv_push_unique(&names, name);
	}
	for (i = 0; i < names.count && (i == 0 || line.length + strlen(names.items[i]) < width);
	     i++)
		buf_printf(&line, "%s%s", i > 0 ? ", " : "", names.items[i]);
	if (i < names.count)
		buf_printf(&line, " and %zu more", names.count - i);
	return names.count > 0 ? buf_take(&line) : NULL;
}
