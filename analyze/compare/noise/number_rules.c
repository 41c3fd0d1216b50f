#include "analyze/compare/noise/number_rules.h"

const struct label_rule label_rules[] = {
	{ "got", .meanings = LABEL_COMPARED },
	{ "expected", .meanings = LABEL_COMPARED },
	{ "exp", .meanings = LABEL_COMPARED },
	{ "actual", .meanings = LABEL_COMPARED },
	{ "want", .meanings = LABEL_COMPARED },
	{ "wanted", .meanings = LABEL_COMPARED },
	{ "data", .meanings = LABEL_DATA },
	{ "rdata", .meanings = LABEL_DATA },
	{ "wdata", .meanings = LABEL_DATA },
	{ "value", .meanings = LABEL_DATA },
	{ "ptr", .meanings = LABEL_POINTER },
	{ "pointer", .meanings = LABEL_POINTER },
	{ "this", .meanings = LABEL_POINTER },
	{ "at", .meanings = LABEL_POINTER, .earlier = "object" },

	{ "pid", .meanings = LABEL_PID },
	{ "ppid", .meanings = LABEL_PID },
	{ "tgid", .meanings = LABEL_PID },
	{ "pgid", .meanings = LABEL_PID },
	{ "lwp", .meanings = LABEL_PID },
	{ "goroutine", .meanings = LABEL_PID },
	{ "process", .meanings = LABEL_PID, .least_digits = 3 },
	{ "child", .meanings = LABEL_PID, .least_digits = 3 },
	{ "id", .meanings = LABEL_PID, .least_digits = 3, .earlier = "process" },
	{ "id", .meanings = LABEL_PID, .least_digits = 3, .earlier = "thread" },
	{ "thread", .meanings = LABEL_PID, .least_digits = 4 },
	{ "tid", .meanings = LABEL_TID },
	{ "port", .meanings = LABEL_PORT },
	{ "localhost", .meanings = LABEL_PORT },

	{ "ts", .meanings = LABEL_EPOCH },
	{ "timestamp", .meanings = LABEL_EPOCH },
	{ "epoch", .meanings = LABEL_EPOCH },
	{ "date", .meanings = LABEL_EPOCH },
	{ "now", .meanings = LABEL_EPOCH },
	{ "started", .meanings = LABEL_EPOCH },
	{ "took", .meanings = LABEL_WALL | LABEL_MEASURED },
	{ "elapsed", .meanings = LABEL_WALL | LABEL_MEASURED },
	{ "duration", .meanings = LABEL_WALL },
	{ "real", .meanings = LABEL_WALL },
	{ "user", .meanings = LABEL_WALL },
	{ "sys", .meanings = LABEL_WALL },
	{ "wall", .meanings = LABEL_WALL },
	{ "walltime", .meanings = LABEL_WALL },
	{ "runtime", .meanings = LABEL_WALL },
	{ "latency", .meanings = LABEL_WALL },
	{ "time", .meanings = LABEL_WALL, .earlier = "elapsed" },
	{ "time", .meanings = LABEL_WALL, .earlier = "wall" },
	{ "time", .meanings = LABEL_WALL, .earlier = "cpu" },
	{ "time", .meanings = LABEL_WALL, .earlier = "real" },
	{ "time", .meanings = LABEL_WALL, .earlier = "run" },
	{ "time", .meanings = LABEL_WALL, .earlier = "total" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "elapsed" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "wall" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "cpu" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "real" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "run" },
	{ "ms", .meanings = LABEL_WALL, .earlier = "total" },
	{ "in", .meanings = LABEL_WITHIN },
	{ "at", .meanings = LABEL_SIMULATED },
	{ "@", .meanings = LABEL_SIMULATED },
	{ "t", .meanings = LABEL_SIMULATED },
	{ "time", .meanings = LABEL_SIMULATED, .earlier = "at" },
	{ "time", .meanings = LABEL_SIMULATED, .earlier = "sim" },
	{ "time", .meanings = LABEL_SIMULATED, .earlier = "simulation" },

	{ "jan", .meanings = LABEL_MONTH },
	{ "feb", .meanings = LABEL_MONTH },
	{ "mar", .meanings = LABEL_MONTH },
	{ "apr", .meanings = LABEL_MONTH },
	{ "may", .meanings = LABEL_MONTH },
	{ "jun", .meanings = LABEL_MONTH },
	{ "jul", .meanings = LABEL_MONTH },
	{ "aug", .meanings = LABEL_MONTH },
	{ "sep", .meanings = LABEL_MONTH },
	{ "oct", .meanings = LABEL_MONTH },
	{ "nov", .meanings = LABEL_MONTH },
	{ "dec", .meanings = LABEL_MONTH },
	{ .meanings = 0 },
};

const struct unit_rule unit_rules[] = {
	{ "s", 0 },
	{ "ms", 0 },
	{ "sec", 0 },
	{ "secs", 0 },
	{ "second", 0 },
	{ "seconds", 0 },
	{ "msec", 0 },
	{ "msecs", 0 },
	{ "millis", 0 },
	{ "milliseconds", 0 },
	{ "min", 0 },
	{ "minutes", 0 },
	{ "us", LABEL_WALL | LABEL_WITHIN },
	{ "µs", LABEL_WALL | LABEL_WITHIN },
	{ "usec", LABEL_WALL | LABEL_WITHIN },
	{ "microseconds", LABEL_WALL | LABEL_WITHIN },
	{ "ns", LABEL_MEASURED },
	{ "nanoseconds", LABEL_MEASURED },
	{ "", 0 },
};

const struct form_rule form_rules[] = {
	{ '-', "", "ffffffff-ffff-ffff-ffff-ffffffffffff", "", "<uuid>" },

	{ '=', "==", "#", "==", "<pid>" }, /* sanitizers and valgrind */
	{ '-', "--", "#", "--", "<pid>" }, /* valgrind's own remarks */
	{ '/', "/proc/", "#", "", "<pid>" },
	{ ')', "(", "#", ") p\\anicked", "<pid>" }, /* Rust */
	{ ' ', "", "#", " PID: ", "<pid>" },	    /* the kernel's "CPU: 1 PID: 26" */
	{ ' ', "", "#", " UID: ", "<pid>" },

	{ ':', "==", "#:#:#:#.# #", "==", "<time>" },		   /* valgrind --time-stamp */
	{ ' ', "^", "a9999 99:99:99.#_#", " *:#]", "<time>" },	   /* glog and Abseil */
	{ ' ', "^", "a99999999 99:99:99.#_#", " *:#]", "<time>" }, /* the same, with a year */
	{ '-', "", "20999999-999999", "", "<time>" },
	{ '_', "", "20999999\\_999999", "", "<time>" },
	{ ':', "", "#:99:99 (#)", "", "<duration>" }, /* with the same in seconds */

	/* Which test of a parallel run ended in which place: CTest's "3/20 Test", ninja's "[3/20]".
	 */
	{ '/', "^", "#/#", " Test _\\#", "<progress>" },
	{ '/', "[", "#/#", "] ", "<progress>" },

	{ '.', "", "#.#", " MHz processor", "<speed>" },
	{ '.', "", "#.#", " BogoMIPS", "<speed>" },
	{ 0 },
};

const char *const cost_headings[] = {
	"elapsed",  "wall",	   "cpu time",	   "user time",	 "system time", "process time",
	"resident", "peak memory", "memory usage", "max memory", NULL,
};

const char *const simulated_headings[] = { "sim", "cycle", "tick", NULL };
