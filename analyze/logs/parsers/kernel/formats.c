/* How each kind of kernel report begins. The triggers in kernel.c must cover every opener. */
#include <ctype.h>

#include "analyze/logs/parsers/kernel/report.h"
#include "analyze/logs/reader/shape.h"
#include "base/text.h"

#define LONGEST_TYPE 64

static void set_type(struct report *report, const char *text, size_t length)
{
	str_replace(&report->finding.type, xstrndup(text, MIN_OF(length, LONGEST_TYPE)));
}

/* "general protection fault" becomes "general-protection-fault". */
static void set_type_from_words(struct report *report, const char *text, size_t length)
{
	set_type(report, text, length);
	for (char *c = report->finding.type; *c; c++)
		*c = (char)(*c == ' ' ? '-' : tolower((unsigned char)*c));
}

static const char *set_place(struct report *report, const char *text)
{
	struct frame place = { 0 };
	const char *end = dump_place_read(text, &place);

	report->finding.file = place.file;
	report->finding.line = place.line;
	return end;
}

/* "use-after-free in name+0x47/0x73" */
static bool begin_sanitizer(struct report *report, const char *rest)
{
	const char *in = strstr(rest, " in ");
	const char *end = in ?: strstr(rest, " on address") ?: strchr(rest, '\0');

	set_type(report, rest, (size_t)(end - rest));
	if (in && dump_frame_read(in + 4, &report->named))
		report->named.returns = true;
	return end > rest;
}

static bool begin_race(struct report *report, const char *rest)
{
	report->finding.match |= MATCH_UNORDERED;
	return begin_sanitizer(report, rest);
}

/* "shift-out-of-bounds in file.c:133:11" */
static bool begin_ubsan(struct report *report, const char *rest)
{
	const char *in = strstr(rest, " in ");

	if (!in || !set_place(report, in + 4))
		return false;
	set_type_from_words(report, rest, (size_t)(in - rest));
	str_replace(&report->finding.message, NULL); /* the next line has the values */
	return true;
}

/* "0 PID: 26 at file.c:104 name+0x2a/0x3a" */
static bool begin_warning(struct report *report, const char *rest)
{
	const char *at = strstr(rest, " at ");

	if (!at || !strstr(rest, " PID: "))
		return false;

	const char *end = set_place(report, at + 4);

	dump_frame_read(end && *end ? end + 1 : at + 4, &report->named);
	return true;
}

/* Before 3.10: "file.c:104 name+0x2a/0x3a()" */
static bool begin_old_warning(struct report *report, const char *rest)
{
	const char *end = set_place(report, rest);

	return end && *end == ' ' && dump_frame_read(end + 1, &report->named);
}

/* Since 6.19: "file.c:104 at name+0x2a/0x3a, CPU#0: task/26" */
static bool begin_new_warning(struct report *report, const char *rest)
{
	const char *end = set_place(report, rest);
	const char *function = end ? str_after(end, " at ") : str_after(rest, "at ");

	if (function)
		dump_frame_read(function, &report->named);
	return function;
}

static bool begin_bug_on(struct report *report, const char *rest)
{
	set_place(report, rest);
	return true;
}

/* Whether `text`, whose "[#1]" is at `counter`, is worded as some architecture's die() does it. */
static bool is_die_line(const char *text, const char *counter)
{
	const char *code = strstr(text, ": ");
	const char *code_end = shape_skip(code, ": ffff ");

	if (!shape_skip(counter, "[\\##]"))
		return false;
	if (str_starts(text, "Oops") || str_starts(text, "Internal error: ") ||
	    str_starts(text, "Kernel BUG ["))
		return true;
	if (counter > text && counter[-1] != ' ') /* MIPS and LoongArch */
		return shape_skip(counter, "[\\##]:") == strchr(text, '\0') &&
		       strstr(text, "ernel ");
	return (counter - text > 7 && shape_skip(counter - 7, ": ffff ")) ||
	       shape_skip(code_end, "ilc:9 ") == counter; /* s390 */
}

/* What die() prints: "Oops: 0002 [#1] SMP", "divide error: 0000 [#1]", "Oops[#1]:". */
static bool begin_die(struct report *report, const char *text)
{
	static const char *const lead_ins[] = { "Internal error: ", "Oops: ", "Oops - " };
	const char *what = text;

	if (!is_die_line(text, strstr(text, "[#")))
		return false;
	array_foreach(lead_in, lead_ins)
		what = str_after(what, *lead_in) ?: what;

	size_t length = strcspn(what, ":,[");

	length -= length && what[length - 1] == ' ';
	if (length > strspn(what, "0123456789abcdef") && !shape_skip(what, "ffff ilc:"))
		set_type_from_words(report, what, length);
	report->has_oops = true;
	return true;
}

static bool begin_panic(struct report *report, const char *reason)
{
	/* These only say that an earlier report was fatal. */
	static const char *const consequences[] = {
		"Fatal exception",
		"panic_on_",
		"hung_task: ",
		"softlockup: ",
		"Hard LOCKUP",
		"RCU Stall",
		"kasan.fault=",
		"kmsan.panic",
		"Oops",
		"scheduling while atomic",
	};

	array_foreach(consequence, consequences)
		if (strstr(reason, *consequence))
			report->finding.weight = WEIGHT_VERDICT;
	report->finding.check = xstrdup(reason);
	str_replace(&report->finding.message, xstrdup(reason));
	return true;
}

/* "kmalloc-64 (Tainted: G    B): Poison overwritten" */
static bool begin_slab(struct report *report, const char *rest)
{
	const char *what = strstr(rest, "): ");

	if (!what || !(strstr(rest, " (Not tainted") || strstr(rest, " (Tainted: ")))
		return false;
	report->finding.check = xstrdup(what + 3);
	return true;
}

/* "3(used <= size) failed (9 <= 8)". The line with its place comes next. */
static bool begin_zfs_check(struct report *report, const char *rest)
{
	const char *start = rest + strspn(rest, "03BFPSU"), *end = strstr(start, ") failed");

	if (*start != '(' || !end)
		return false;
	report->finding.check = xstrndup(start + 1, (size_t)(end - start - 1));
	return true;
}

/* "tray.c:203:tray_remove()" */
static bool begin_zfs_panic(struct report *report, const char *rest)
{
	const char *end = shape_skip(rest, "*:#:*()");

	if (!end || *end)
		return false;
	report->finding.file = xstrndup(rest, strcspn(rest, ":"));
	report->finding.line = strtol(strchr(rest, ':') + 1, NULL, 10);
	return true;
}

/* "19: nobody cared". The number names a device, so it tells causes apart. */
static bool begin_unhandled_irq(struct report *report, const char *rest)
{
	report->finding.check = xasprintf("irq %ld", strtol(rest, NULL, 10));
	report->finding.cause = xstrdup(report->finding.check);
	return shape_skip(rest, "#: ");
}

#define SANITIZER(opener, kind, begin, traits, described)                                          \
	{                                                                                          \
		opener, kind, NULL, "access", begin, TRAIT_RULED | (traits), described             \
	}
#define OOPS(opener, type, begin)                                                                  \
	{                                                                                          \
		opener, "oops", type, "crash", begin, TRAIT_PC | TRAIT_FATAL, 0                    \
	}
#define OVERFLOW(opener)                                                                           \
	{                                                                                          \
		opener, "oops", "stack-overflow", "crash", NULL,                                   \
			TRAIT_PC | TRAIT_FATAL | TRAIT_RECURSION, 0                                \
	}
#define BUG(opener, type, begin)                                                                   \
	{                                                                                          \
		opener, "bug", type, "crash", begin, 0, 1                                          \
	}
#define STACKLESS_BUG(opener, type)                                                                \
	{                                                                                          \
		opener, "bug", type, "crash", NULL, TRAIT_STACK_OPTIONAL, 0                        \
	}
#define LOCKDEP(opener, type)                                                                      \
	{                                                                                          \
		opener, "lockdep", type, "lock", NULL, 0, 12                                       \
	}
#define HUNG(opener)                                                                               \
	{                                                                                          \
		opener, "hung-task", "hung-task", "blocked", NULL, TRAIT_UNANNOUNCED, 0            \
	}
#define STALL(opener, kind, type, traits)                                                          \
	{                                                                                          \
		opener, kind, type, "stalled", NULL, TRAIT_STALL | (traits), 0                     \
	}

static const struct report_form formats[] = {
	{ "FAULT_INJECTION: forcing a failure", KIND_INJECTION, NULL, "injection", NULL,
	  TRAIT_STACK_OPTIONAL, 0 },
	{ "------------[ cut here ]", NULL, NULL, "none", NULL, 0, 4 },

	SANITIZER("BUG: KASAN: ", "kasan", begin_sanitizer, 0, 1),
	SANITIZER("BUG: KMSAN: ", "kmsan", begin_sanitizer, TRAIT_UNANNOUNCED, 0),
	SANITIZER("BUG: KFENCE: ", "kfence", begin_sanitizer, TRAIT_UNANNOUNCED, 1),
	SANITIZER("BUG: KCSAN: ", "kcsan", begin_race, 0, 0),
	{ "UBSAN: ", "ubsan", NULL, "access", begin_ubsan, 0, 2 },
	{ "unreferenced object 0x* (size ", "kmemleak", "memory-leak", "allocated", NULL, 0, 1 },

	OOPS("BUG: kernel NULL pointer dereference", "null-ptr-deref", NULL),
	OOPS("BUG: Kernel NULL pointer dereference", "null-ptr-deref", NULL),
	OOPS("BUG: unable to handle kernel NULL pointer", "null-ptr-deref", NULL),
	OOPS("Unable to handle kernel NULL pointer", "null-ptr-deref", NULL),
	OOPS("BUG: unable to handle page fault", "page-fault", NULL),
	OOPS("BUG: unable to handle kernel ", "page-fault", NULL),
	OOPS("BUG: Unable to handle kernel ", "page-fault", NULL),
	OOPS("Unable to handle kernel ", "page-fault", NULL),
	OOPS("CPU * Unable to handle kernel paging request", "page-fault", NULL),
	OOPS("PANIC: double fault", "double-fault", NULL),
	OOPS("kernel BUG at ", "kernel-bug", begin_bug_on),
	OOPS("Kernel BUG at ", "kernel-bug", begin_bug_on),
	OVERFLOW("BUG: *stack guard page was hit"),
	OVERFLOW("Insufficient stack space to handle exception"),

	{ "WARNING: CPU: ", "warning", "warning", "warning", begin_warning, TRAIT_PC, 0 },
	{ "WARNING: at ", "warning", "warning", "warning", begin_old_warning, TRAIT_PC, 0 },
	{ "WARNING: *, CPU#", "warning", "warning", "warning", begin_new_warning, TRAIT_PC, 0 },
	{ "irq *: nobody cared", "warning", "unhandled-irq", "warning", begin_unhandled_irq, 0, 0 },
	{ "*: page allocation failure: order:", "warning", TYPE_ALLOCATION_FAILURE, "warning", NULL,
	  0, 0 },
	{ "*: vmalloc error: size ", "warning", TYPE_ALLOCATION_FAILURE, "warning", NULL, 0, 0 },
	{ "Kernel panic - not syncing: ", "panic", "panic", "crash", begin_panic,
	  TRAIT_STACK_OPTIONAL | TRAIT_FATAL, 0 },

	BUG("BUG: sleeping function called from invalid context", "sleeping-in-atomic", NULL),
	BUG("BUG: scheduling while atomic", "scheduling-while-atomic", NULL),
	BUG("BUG: spinlock ", "bad-spinlock", NULL),
	BUG("BUG: rwlock ", "bad-rwlock", NULL),
	BUG("BUG: using smp_processor_id() in preemptible", "preemptible-cpu-access", NULL),
	BUG("BUG: using __this_cpu_", "preemptible-cpu-access", NULL),
	BUG("BUG: Bad page ", "bad-page", NULL),
	BUG("BUG: workqueue leaked ", "workqueue-leaked-lock", NULL),
	BUG("BUG ", "slab-corruption", begin_slab),
	{ "VERIFY", "bug", TYPE_ZFS_ASSERTION, "crash", begin_zfs_check, 0, 0 },
	{ "PANIC at ", "bug", TYPE_ZFS_ASSERTION, "crash", begin_zfs_panic, 0, 0 },
	{ "PANIC: zfs", "bug", "zfs-panic", "crash", NULL, 0, 0 },
	STACKLESS_BUG("BUG: Bad rss-counter state", "bad-rss-counter"),
	STACKLESS_BUG("BUG: non-zero pgtables_bytes", "leaked-page-tables"),
	STACKLESS_BUG("unregister_netdevice: waiting for ", "leaked-netdevice"),

	LOCKDEP("WARNING: possible circular locking dependency", "circular-locking"),
	LOCKDEP("WARNING: possible recursive locking", "recursive-locking"),
	LOCKDEP("WARNING: possible irq lock inversion", "irq-lock-inversion"),
	LOCKDEP("WARNING: inconsistent lock state", "inconsistent-lock-state"),
	LOCKDEP("WARNING: bad unlock balance", "bad-unlock-balance"),
	LOCKDEP("WARNING: held lock freed", "held-lock-freed"),
	LOCKDEP("WARNING: suspicious RCU usage", "suspicious-rcu-usage"),
	LOCKDEP("WARNING: *-unsafe lock order detected", "irq-lock-order"),
	LOCKDEP("WARNING: * still has locks held!", "locks-still-held"),
	LOCKDEP("WARNING: Invalid wait context", "invalid-wait-context"),
	LOCKDEP("BUG: MAX_* too low!", "table-full"),
	LOCKDEP("INFO: trying to register non-static key", "non-static-key"),
	{ "WARNING: lock held when returning to user space", "lockdep", "locks-still-held", "lock",
	  NULL, TRAIT_STACK_OPTIONAL, 4 },

	HUNG("INFO: task * blocked for more than "),
	HUNG("INFO: task * blocked in I/O wait for "),
	HUNG("INFO: task * can't die for more than "),
	STALL("BUG: soft lockup - CPU#", "lockup", "soft-lockup", TRAIT_PC),
	STALL("Watchdog detected hard LOCKUP", "lockup", "hard-lockup", TRAIT_PC),
	STALL("BUG: workqueue lockup", "lockup", "workqueue-lockup", TRAIT_STACK_OPTIONAL),
	STALL("INFO: rcu_*detected stall", "rcu-stall", "rcu-stall", TRAIT_PC | TRAIT_ANY_SOURCE),
	STALL("INFO: rcu_*expedited stall", "rcu-stall", "rcu-stall", TRAIT_PC | TRAIT_ANY_SOURCE),

	OOPS("*[#", "oops", begin_die),
};

/* At console level 5 a fault's stack is printed without its header. fault.c tells if it is one. */
static const struct report_form headless = {
	"", KIND_INJECTION, NULL, "injection", NULL, TRAIT_HEADLESS | TRAIT_UNANNOUNCED, 0,
};

/* What follows the opener's beginning, or NULL if the line is another. */
static const char *match_opener(const char *opener, const char *text)
{
	while (*opener && *opener != '*' && *opener == *text)
		opener++, text++;
	return !*opener || (*opener == '*' && strstr(text, opener + 1)) ? text : NULL;
}

static unsigned match_of(unsigned traits)
{
	if (traits & TRAIT_RECURSION)
		return MATCH_RECURSION;
	/* A stuck CPU is caught at another instruction each time. */
	return traits & TRAIT_STALL ? 0 : MATCH_OFFSET;
}

/* What subsystems put before their messages. */
static const char *skip_subsystem(const char *text)
{
	static const char *const subsystems[] = { "rcu: ", "watchdog: ", "NMI watchdog: ",
						  "kmemleak: " };

	array_foreach(subsystem, subsystems)
		text = str_after(text, *subsystem) ?: text;
	return str_starts(text, "CPU") && strstr(text, ": Watchdog ") ? strchr(text, 'W') : text;
}

static bool try_format(const struct report_form *format, const struct dump_line *line,
		       const char *rest, struct report *ret)
{
	*ret = (struct report){
		.format = format,
		.traits = format->traits,
		.described = format->described,
		.finding = { .kind = format->kind,
			     .type = xstrdup_or_null(format->type),
			     .message = xstrdup(line->text),
			     .match = match_of(format->traits),
			     .fatal = format->traits & TRAIT_FATAL,
			     .first_line = line->number,
			     .last_line = line->number },
	};
	if (report_is(ret, KIND_INJECTION))
		ret->finding.weight = WEIGHT_CONTEXT;
	finding_add_stack(&ret->finding, format->role, true);
	if (!format->begin || format->begin(ret, rest))
		return true;
	report_release(ret);
	return false;
}

bool report_open(const struct dump_line *line, struct report *ret)
{
	const char *text = skip_subsystem(line->text);

	if (line->type == DUMP_FRAME)
		return !line->frame.unreliable && line->frame.function &&
		       str_starts(line->frame.function, "dump_stack") &&
		       try_format(&headless, line, text, ret);
	/* syzbot repeats a first line for each function that was inlined at its place. */
	if (line->type != DUMP_OTHER || strstr(text, " [inline]"))
		return false;

	/* Before 4.12, lockdep wrote "[ INFO: … ]" or "[ BUG: … ]" for "WARNING: …". */
	const char *boxed = str_after(text, "[ INFO: ") ?: str_after(text, "[ BUG: ");
	cleanup_free char *modern = boxed ? xasprintf("WARNING: %s", boxed) : NULL;

	text = modern ?: text;
	array_foreach(format, formats) {
		const char *rest = match_opener(format->opener, text);

		if (rest && try_format(format, line, rest, ret))
			return true;
	}
	return false;
}
