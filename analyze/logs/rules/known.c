#include "analyze/logs/rules/known.h"

#include "analyze/logs/reader/shape.h"
#include "base/text.h"

#define NO_ROOT                                                                                    \
	.name = "no root file system",                                                             \
	.advice =                                                                                  \
		"check root=, the initrd, and that the disk's driver and file system are built in"
#define DHCP                                                                                       \
	.name = "DHCP timeout", .infrastructure = true,                                            \
	.advice = "no DHCP server answered; check the lab's network and the cable"
#define KILLED_FOR_MEMORY                                                                          \
	.name = "out of memory", .infrastructure = true,                                           \
	.advice = "the machine or the job ran out of memory; ask for more, or run fewer at once"
#define REFUSED_MEMORY                                                                             \
	.name = "out of memory", .harmless_too = true,                                             \
	.advice =                                                                                  \
		"an allocation was refused; check the memory limits, and the size that was asked for"
#define DISK_FULL                                                                                  \
	.name = "disk full", .infrastructure = true, .harmless_too = true,                         \
	.advice = "free some space, or raise the quota"
#define LICENCE                                                                                    \
	.name = "licence server", .infrastructure = true,                                          \
	.advice = "no licence could be had; check the server and its free seats, then run again"
#define MISSING_LIBRARY                                                                            \
	.name = "missing library", .infrastructure = true,                                         \
	.advice = "install the library, or check LD_LIBRARY_PATH"
#define STORAGE                                                                                    \
	.name = "network file system", .infrastructure = true, .harmless_too = true,               \
	.advice = "the file server lost a file or did not answer; run again"
#define NAME_SERVICE                                                                               \
	.name = "name resolution", .infrastructure = true, .harmless_too = true,                   \
	.advice = "a host name could not be looked up; check the network and DNS"
#define SCHEDULER                                                                                  \
	.name = "job ended by the scheduler", .infrastructure = true,                              \
	.advice = "the node failed or was taken away; run again"

#define TIME_LIMIT                                                                                 \
	.name = "time limit of the job",                                                           \
	.advice = "the job hung or needs longer; look at its last lines, or ask for more time"

const struct diagnosis diagnoses[] = {
	{ "VFS: Unable to mount root fs", NO_ROOT },
	{ "VFS: Cannot open root device", NO_ROOT },
	{ "Gave up waiting for root", NO_ROOT },
	{ "Sending DHCP", "timed out", DHCP },
	{ "Auto-configuration of network failed", DHCP },
	{ "No DHCPOFFERS received", DHCP },
	{ "udhcpc: no lease", DHCP },
	{ "ut of memory: Kill", KILLED_FOR_MEMORY },
	{ "invoked oom-killer", KILLED_FOR_MEMORY },
	{ "oom-kill event", KILLED_FOR_MEMORY },
	{ "oom_kill event", KILLED_FOR_MEMORY },
	{ "TERM_MEMLIMIT", KILLED_FOR_MEMORY },
	{ "TERM_SWAP", KILLED_FOR_MEMORY },
	{ "Exceeded job memory limit", KILLED_FOR_MEMORY },
	{ "Cannot allocate memory", REFUSED_MEMORY },
	{ "memory exhausted", REFUSED_MEMORY },
	{ "No space left on device", DISK_FULL },
	{ "Disk quota exceeded", DISK_FULL },
	{ "Cannot connect to license server", LICENCE },
	{ "Cannot connect to the license server", LICENCE },
	{ "License server machine is down", LICENCE },
	{ "Licensed number of users already reached", LICENCE, .harmless_too = true },
	{ "icense checkout failed", LICENCE },
	{ "Unable to checkout", "icense", LICENCE },
	{ "Failed to obtain", "icense", LICENCE },
	{ "Failure to obtain", "icense", LICENCE },
	{ "Licensing error", LICENCE },
	{ "FLEXlm error", LICENCE },
	{ "*F,NOLICN", LICENCE },
	{ "error while loading shared libraries", MISSING_LIBRARY },
	{ "' not found (required by", MISSING_LIBRARY },
	{ "cannot open shared object file", MISSING_LIBRARY, .harmless_too = true },
	{ "Stale file handle", STORAGE },
	{ "nfs: server", "not responding", STORAGE },
	{ "Temporary failure in name resolution", NAME_SERVICE },
	{ "Could not resolve host", NAME_SERVICE },
	{ "DUE TO NODE FAILURE", SCHEDULER },
	{ "DUE TO PREEMPTION", SCHEDULER },
	{ "DUE TO JOB REQUEUE", SCHEDULER },
	{ "TERM_PREEMPT", SCHEDULER },
	{ "TERM_REQUEUE_", SCHEDULER },
	{ "TERM_ADMIN", SCHEDULER },
	{ "TERM_FORCE_ADMIN", SCHEDULER },
	{ "TERM_LOAD", SCHEDULER },
	{ "TERM_WINDOW", SCHEDULER },
	{ "TERM_ZOMBIE", SCHEDULER },
	{ "DUE TO TIME LIMIT", TIME_LIMIT },
	{ "TERM_RUNLIMIT", TIME_LIMIT },
	{ "TERM_CPULIMIT", TIME_LIMIT },
	{ "TERM_DEADLINE", TIME_LIMIT },
	{ 0 },
};

const struct diagnosis *diagnosis_of_line(const char *text)
{
	for (const struct diagnosis *known = diagnoses; known->trigger; known++)
		if (strstr(text, known->trigger) && (!known->also || strstr(text, known->also)))
			return known;
	return NULL;
}

/* "0 errors", "no errors", "Errors: 0", "FAIL=0" */
static bool is_denied(const char *text, const char *word)
{
	const char *after = word;

	if (word - text >= 2 && str_starts(word - 2, "0 ") &&
	    (word - text == 2 || !is_digit(word[-3])))
		return true;
	if (word - text >= 3 && !strncasecmp(word - 3, "no ", 3))
		return true;
	while (is_letter(*after))
		after++;
	after = shape_skip(after, "_:_0") ?: shape_skip(after, "_=_0");
	return after && !is_alnum(*after);
}

bool line_complains(const char *text)
{
	static const char *const words[] = {
		"error",     "fail",	  "fatal",    "mismatch",  "expected",	"timeout",
		"timed out", "assert",	  "abort",    " fault",	   "wrong",	"cannot",
		"can't",     "could not", "unable",   "invalid",   "no such",	"denied",
		"not found", "corrupt",	  "overflow", "underflow", "deadlock",	"violat",
		"missing",   "refused",	  "got ",     "!=",	   "incorrect", "differ",
		"not equal", "exceed",
	};

	array_foreach(word, words)
		for (const char *at = text; (at = strcasestr(at, *word)); at++)
			if (!is_denied(text, at))
				return true;
	return false;
}
