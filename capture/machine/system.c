/* The facts that are read from /proc, and that no replay can restore. */
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/machine/facts.h"

char *file_field(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	cleanup_free char *line = NULL;
	char *value = NULL;
	size_t capacity = 0;

	while (file && !value && getline(&line, &capacity, file) >= 0) {
		const char *rest = str_after(line, key);

		if (rest && strspn(rest, " \t:") > 0)
			value = str_trimmed(rest + strspn(rest, " \t:"));
	}
	if (file)
		fclose(file);
	return value;
}

char *first_line_capture(const struct fact *fact, const struct machine_run *run)
{
	(void)run;
	return file_first_line(fact->source);
}

/* Only a privileged process may read a filter, so its presence is all that can be known. */
char *seccomp_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup_free char *mode = file_field("/proc/self/status", "Seccomp");

	(void)fact, (void)run;
	if (!mode || str_equal(mode, "0"))
		return xstrdup(FACT_NONE);
	cleanup_free char *count = file_field("/proc/self/status", "Seccomp_filters");

	return !count || str_equal(count, "1") ? xstrdup("a filter")
					       : xasprintf("%s filters", count);
}

char *memory_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup_free char *kib = file_field("/proc/meminfo", "MemTotal");

	(void)fact, (void)run;
	return kib ? xasprintf("%llu", strtoull(kib, NULL, 10) * KIB) : NULL;
}

/* Machines of one size differ a little, by what their kernels and firmware reserve. */
bool memory_differs(struct fact_value a, struct fact_value b)
{
	uint64_t in_a = strtoull(a.text, NULL, 10);
	uint64_t in_b = strtoull(b.text, NULL, 10);

	return MIN_OF(in_a, in_b) < MAX_OF(in_a, in_b) / 10 * 9;
}

char *page_size_capture(const struct fact *fact, const struct machine_run *run)
{
	(void)fact, (void)run;
	return xasprintf("%ld", sysconf(_SC_PAGESIZE));
}

/* The last minute's load average for each CPU. */
char *load_capture(const struct fact *fact, const struct machine_run *run)
{
	double load;

	(void)fact, (void)run;
	if (getloadavg(&load, 1) < 1)
		return NULL;
	return xasprintf("%.2f", load / (double)sysconf(_SC_NPROCESSORS_ONLN));
}

static char *cpuinfo_field(const char *const *keys)
{
	char *value = NULL;

	for (; !value && *keys; keys++)
		value = file_field("/proc/cpuinfo", *keys);
	return value;
}

char *cpu_model_capture(const struct fact *fact, const struct machine_run *run)
{
	/* x86, Arm, POWER and RISC-V */
	static const char *const keys[] = { "model name", "CPU part", "cpu", "uarch", NULL };

	(void)fact, (void)run;
	return cpuinfo_field(keys) ?: xstrdup("unknown");
}

char *cpu_flags_capture(const struct fact *fact, const struct machine_run *run)
{
	/* x86, Arm, s390 and RISC-V */
	static const char *const keys[] = { "flags", "Features", "features", "isa", NULL };

	(void)fact, (void)run;
	return cpuinfo_field(keys);
}

char *size_show(const char *text, const char *other)
{
	uint64_t bytes;

	(void)other;
	return parse_size(text, &bytes) ? format_size(bytes) : xstrdup(text);
}

char *words_show(const char *text, const char *other)
{
	cleanup_strv struct strv words = { 0 };
	cleanup_strv struct strv others = { 0 };
	cleanup_buf struct buf shown = { 0 };

	strv_split(&words, text, " ");
	strv_split(&others, other, " ");
	strv_foreach(word, &words)
		if (!strv_contains(&others, word))
			buf_printf(&shown, "%s %s", shown.length ? "" : "with", word);
	return shown.length ? buf_take(&shown) : xstrdup("without");
}
