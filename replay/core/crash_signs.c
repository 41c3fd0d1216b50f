#include "replay/core/crash_signs.h"

#include "base/text.h"
#include "capture/record/console_tail.h"

/* How shells, make, CTest and Python tell of a child's death. */
static const char *const death_messages[] = {
	"Segmentation fault",
	"SegFault",
	"SIGSEGV",
	"Aborted",
	"Subprocess aborted",
	"SIGABRT",
	"Bus error",
	"SIGBUS",
	"Illegal instruction",
	"SIGILL",
	"Floating point exception",
	"SIGFPE",
	"Trace/breakpoint trap",
	"SIGTRAP",
	"Bad system call",
	"core dumped",
	NULL,
};

static bool injects_faults(const struct record *record)
{
	strv_foreach(spec, &record->settings.inject)
		if (!strstr(spec, ":seed="))
			return true;
	return false;
}

bool crash_is_likely(const struct loaded_record *loaded, const struct record *planned)
{
	const struct outcome *outcome = &loaded->record.outcome;

	/* A run that was cut short gets its stacks at the timeout, without being followed. */
	if (outcome_was_cut_short(outcome))
		return false;
	if (outcome->ending == ENDING_SIGNAL || injects_faults(planned) ||
	    (outcome->ending == ENDING_EXIT && outcome->status > 128))
		return true;
	vec_foreach(finding, &loaded->analysis.findings)
		if (str_equal(finding->kind, KIND_CRASH))
			return true;
	return loaded->analysis.failed && console_tail_has(&loaded->record, death_messages);
}
