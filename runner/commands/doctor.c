#include "base/text.h"
#include "capture/elf/libdw.h"
#include "capture/pack/libarchive.h"
#include "capture/stacks/hold.h"
#include "capture/trace/filter.h"
#include "replay/machine/restore.h"
#include "replay/pin/cpu/cpu.h"
#include "replay/sandbox/landlock.h"
#include "replay/sandbox/probe.h"
#include "runner/cli/command.h"
#include "runner/cli/terminal.h"

struct options {
	bool json;
};

static const struct option_spec specs[] = { OPTION_JSON(struct options), { 0 } };

static const struct check {
	const char *name;
	int (*probe)(struct error *err);
	const char *gives;
	const char *without;
	const char *remedy;
} checks[] = {
	{ "namespaces", namespace_probe, "replays at the recorded path",
	  "replays run in a plain directory, at another path",
	  "in Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined; on Ubuntu, sysctl kernel.apparmor_restrict_unprivileged_userns=0; elsewhere, raise sysctl user.max_user_namespaces" },
	{ "overlay", overlay_probe, "unkept files in a replay, without copying them",
	  "large unkept files are read-only in a replay",
	  "allow namespaces, use Linux 5.11 or later, and point TMPDIR at ext4, XFS, Btrfs or tmpfs" },
	{ "mounts", machine_files_probe,
	  "the recorded CPUs online, locales, hosts, time zone and /dev/shm",
	  "a replay has this machine's, and names those that differ", "allow namespaces" },
	{ "root", machine_root_probe, "uid 0 for a test that ran as root",
	  "such a test runs as you",
	  "allow namespaces, with sysctl user.max_user_namespaces at 2 or more" },
	{ "pid", machine_pid_probe, "the recorded process id", "a replay gets any process id",
	  "allow namespaces; in Docker, add --security-opt systempaths=unconfined" },
	{ "uptime", machine_uptime_probe, "the recorded uptime",
	  "a replay has this machine's uptime", "allow namespaces, and use Linux 5.6 or later" },
	{ "hostname", machine_hostname_probe, "the recorded host name, if the failure needs it",
	  "a replay has this host's name", "allow namespaces" },
	{ "seccomp", notify_probe, "replays that know which files they used; --trace and --inject",
	  "any change in the workspace leaves a passing replay unproven, and no system call can be failed",
	  "install libseccomp 2.5, use Linux 5.9 or later, and do not run inside another tracer of this kind" },
	{ "landlock", landlock_probe,
	  "replays that change no file of yours, even without namespaces and seccomp",
	  "without those two, a replay can change your files",
	  "use Linux 5.13 or later, with landlock among the kernel's security modules" },
	{ "ptrace", ptrace_probe, "stacks of crashes and hangs",
	  "a crash has only the stack that its log shows",
	  "sysctl kernel.yama.ptrace_scope=1; in Docker, add --cap-add SYS_PTRACE" },
	{ "pinning", cpu_load, "refail pin, which also needs ptrace", "a flaky failure stays flaky",
	  "use x86-64, with Zydis 4 installed when refail is built and when it runs" },
	{ "symbols", libdw_load, "function, file and line for addresses", "frames stay addresses",
	  "install libdw (elfutils)" },
	{ "packs", libarchive_load, "writing and opening packs", "records travel only as folders",
	  "install libarchive" },
};

static json_t *run_check(const struct check *check, bool print)
{
	struct error cause;
	bool allowed = check->probe(&cause) == 0;

	if (print) {
		say(allowed ? STYLE_GOOD : STYLE_BAD, "%-8s", allowed ? "ok" : "refused");
		say(STYLE_BOLD, "%-12s", check->name);
		say(STYLE_PLAIN, "%s\n", allowed ? check->gives : cause.message);
	}
	if (print && !allowed) {
		say_field("so", "%s", check->without);
		say_field("remedy", "%s", check->remedy);
	}
	return json_pack("{s:s, s:b, s:o, s:s?}", "name", check->name, "allowed", allowed, "reason",
			 json_text(allowed ? NULL : cause.message), "remedy",
			 allowed ? NULL : check->remedy);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_json json_t *result = json_pack("{s:[]}", "checks");

	(void)operands;
	(void)err;
	array_foreach(check, checks)
		json_append(json_object_get(result, "checks"), run_check(check, !options->json));
	if (options->json)
		terminal_print_json(result);
	return EXIT_YES;
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "say what this machine allows, and the remedy for what it does not",
	.operands = "",
	.description =
		"Tries namespaces, overlays, seccomp and ptrace as the present user, and loads the\n"
		"optional libraries. Recording needs none of them.\n\n"
		"Exits 0 whatever it finds.",
	.example = "refail doctor",
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
