/* Who ran it and where: conditions that a replay can only report. */
#include <stdio.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/conditions/rows.h"

json_t *ids_capture(void)
{
	return json_pack("{s:o, s:o}", "uid", json_sprintf("%u", geteuid()), "gid",
			 json_sprintf("%u", getegid()));
}

json_t *host_capture(void)
{
	struct utsname names = { 0 };

	uname(&names);
	return json_pack("{s:o, s:o, s:o}", "name", json_text(names.nodename), "kernel",
			 json_text(names.release), "machine", json_text(names.machine));
}

static char *cpu_model(void)
{
	/* x86, Arm, POWER and RISC-V */
	static const char *const keys[] = { "model name", "CPU part", "cpu\t", "uarch" };
	FILE *info = fopen("/proc/cpuinfo", "re");
	char *model = NULL;
	char line[256];

	while (info && !model && fgets(line, sizeof(line), info))
		array_foreach(key, keys)
			if (str_starts(line, *key) && strchr(line, ':'))
				model = str_trimmed(strchr(line, ':') + 1);
	if (info)
		fclose(info);
	return model ? model : xstrdup("unknown");
}

void conditions_capture_details(json_t *conditions)
{
	static const char *const settings[][2] = {
		{ "host.randomize_va_space", "/proc/sys/kernel/randomize_va_space" },
		{ "host.mmap_rnd_bits", "/proc/sys/vm/mmap_rnd_bits" },
		{ "host.overcommit_memory", "/proc/sys/vm/overcommit_memory" },
	};
	cleanup_free char *model = cpu_model();

	conditions_set(conditions, "host.cpu", model);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		cleanup_free char *value = file_first_line(settings[i][1]);

		conditions_set(conditions, settings[i][0], value);
	}
}

bool host_describe(struct difference *difference)
{
	if (str_equal(difference->name, "cpu") || str_equal(difference->name, "machine"))
		difference->what = "cpu-model";
	else if (!str_equal(difference->name, "name"))
		difference->what = "kernel";
	/* The details are read only after a failure, so one side may lack them. */
	return difference->a && difference->b;
}
