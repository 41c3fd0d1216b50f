/*
 * Linux kernel reports. Several can be open at once, since CPUs print side by side.
 *
 * With CONFIG_PRINTK_CALLER each line names its task or CPU, and that one prints one report at a
 * time. Without it, a line goes to the latest report that has a use for it. Faults are then told
 * from the rest by their stacks, and reports whose frames mix are marked as garbled.
 */
#include <ctype.h>

#include "analyze/logs/parsers/kernel/fault.h"
#include "base/path.h"
#include "base/text.h"

#define OPEN_REPORTS 16
/* How many lines may pass between two lines of a report: from its own source, and from any. */
#define OWN_PATIENCE 1000
#define PATIENCE 3000
#define PREFACE_PATIENCE 6

struct console {
	struct report open[OPEN_REPORTS]; /* oldest first */
	size_t count;
	struct recent_faults faults;
	char source[LINE_SOURCE_SIZE]; /* of the line at hand */
	uint64_t line;
};

/* "T26" or "C1" at the end of a source, or NULL. */
static const char *caller_of(const struct report *report)
{
	const char *last = path_basename(report->source);

	return (last[0] == 'T' || last[0] == 'C') && isdigit((unsigned char)last[1]) ? last : NULL;
}

static bool same_source(const struct report *a, const struct report *b)
{
	return str_equal(a->source, b->source);
}

static bool awaits_stack(const struct report *report)
{
	return report_is(report, KIND_INJECTION) && !report->has_trace;
}

/* Another fault from the same source whose stack is still to come; `name` may be NULL for any. */
static struct report *find_waiting_fault(struct console *console, const struct report *beside,
					 const char *name)
{
	for (struct report *other = console->open; other < console->open + console->count; other++)
		if (other != beside && same_source(other, beside) && awaits_stack(other) &&
		    (!name || str_equal(other->finding.type, name)))
			return other;
	return NULL;
}

static void emit_fault(struct console *console, struct report *fault, const char *interruption,
		       struct scan *scan)
{
	const char *name = fault_implied_name(report_main_stack(fault));
	struct report *owner = name && !str_equal(name, fault->finding.type)
				       ? find_waiting_fault(console, fault, name)
				       : NULL;

	if (owner && !(fault->traits & TRAIT_HEADLESS))
		fault_swap_headers(fault, owner);
	if (!fault_confirm(fault, interruption))
		return;
	report_close(fault, interruption);
	fault_emit(&console->faults, &fault->finding, scan);
}

static void close_report(struct console *console, size_t index, const char *interruption,
			 struct scan *scan)
{
	struct report *report = &console->open[index];
	const char *caller = caller_of(report);

	if (caller && caller[0] == 'T' && !report->has_task)
		finding_set_detail(&report->finding, "pid", json_integer(atol(caller + 1)));
	if (report_is(report, KIND_INJECTION)) {
		emit_fault(console, report, interruption, scan);
	} else if (report->format->kind) {
		report_close(report, interruption);
		fault_emit_sequel(&console->faults, &report->finding, scan);
	}
	report_release(report);
	memmove(report, report + 1, (--console->count - index) * sizeof(*report));
}

/* Whether `next` is only a later line of `report`. */
static bool continues(struct report *report, const struct report *next)
{
	if (!report->has_trace && !report->finding.file && next->finding.file &&
	    str_equal(report->finding.type, TYPE_ZFS_ASSERTION) &&
	    str_equal(next->finding.type, TYPE_ZFS_ASSERTION)) {
		report->finding.file = xstrdup(next->finding.file);
		report->finding.line = next->finding.line;
		return true;
	}
	if (report->has_trace || !report_is(report, "oops") || !report_is(next, "oops"))
		return false;
	if (report->has_oops)
		return false;
	report->has_oops = next->has_oops;
	report->finding.last_line = next->finding.first_line;
	finding_add_message(&report->finding, next->finding.message);
	return true;
}

/* Before 5.10 or so, panic_on_warn struck at once, and the panic printed the warning's stack. */
static bool lends_stack(const struct report *report, const struct report *next)
{
	return report_is(report, "warning") && !report->has_trace && report_is(next, "panic") &&
	       next->finding.weight == WEIGHT_VERDICT;
}

/* WARN's own message stands between "cut here" and the report. */
static void inherit_preface(struct report *next, const struct report *preface)
{
	const char *text = strchr(preface->finding.message, '\n');

	if (!report_is(next, "warning") && !report_is(next, "oops"))
		return;
	next->finding.first_line = preface->finding.first_line;
	if (text)
		finding_add_message(&next->finding, text + 1);
}

/* Whether a report can go on after another has begun on a console without caller ids. */
static bool survives(const struct report *report, const struct report *next)
{
	if (caller_of(report) || !report->format->kind)
		return false;
	return report->bracketed || !report->has_trace ||
	       ((report->traits & TRAIT_RULED) && !(next->traits & TRAIT_RULED));
}

static void add_report(struct console *console, struct report *next, struct scan *scan)
{
	bool borrowed = false;

	memcpy(next->source, console->source, sizeof(next->source));
	for (size_t i = console->count; i-- > 0;) {
		struct report *report = &console->open[i];

		if (!same_source(report, next))
			continue;
		if (continues(report, next)) {
			report_release(next);
			return;
		}
		if (!report->format->kind)
			inherit_preface(next, report);
		if (lends_stack(report, next))
			borrowed = true;
		else if (!survives(report, next))
			close_report(console, i, "another report begins", scan);
	}
	if (console->count == OPEN_REPORTS)
		close_report(console, 0, "too many other reports begin", scan);
	console->open[console->count++] = *next;
	if (borrowed)
		close_report(console, console->count - 1, NULL, scan);
}

/* A stack that turns out to be a fault's, though a later report was waiting for one too. */
static void hand_over_stack(struct report *from, struct report *fault)
{
	struct stack *stack = report_main_stack(from);
	size_t kept = 0;

	vec_foreach(frame, stack) {
		if (frame->returns)
			stack_add_frame(report_main_stack(fault), frame);
		else
			stack->items[kept++] = *frame;
	}
	stack->count = kept;
	if (!fault->has_task) {
		fault->finding.details = take_ptr(from->finding.details);
		from->has_task = false;
	}
	fault->in_stack = fault->has_trace = fault->has_task = true;
	fault->bracketed = from->bracketed;
	fault->finding.last_line = from->finding.last_line;
	from->in_stack = from->has_trace = from->bracketed = false;
}

/* Call when `report` has taken a frame. Only a console without caller ids needs it. */
static void untangle(struct console *console, struct report *report, bool injects)
{
	struct report *fault = injects && !report_is(report, KIND_INJECTION) && !report->current
				       ? find_waiting_fault(console, report, NULL)
				       : NULL;

	if (fault) {
		hand_over_stack(report, fault);
		return;
	}
	for (struct report *other = console->open; other < report; other++) {
		if (!same_source(other, report) || !other->in_stack ||
		    other->finding.last_line < report->finding.first_line)
			continue;
		finding_set_damage(&other->finding,
				   "garbled: its frames mix with another report's");
		finding_set_damage(&report->finding,
				   "garbled: its frames mix with another report's");
	}
}

static bool offer(struct console *console, struct dump_line *line, bool own, struct scan *scan)
{
	bool injects = fault_is_injector(&line->frame);

	for (size_t i = console->count; i-- > 0;) {
		struct report *report = &console->open[i];

		if (own != str_equal(report->source, console->source) ||
		    !(own || (report->traits & TRAIT_ANY_SOURCE)))
			continue;

		enum report_step step = report_feed(report, line);

		if (step == REPORT_TOOK && line->type == DUMP_FRAME)
			untangle(console, report, injects);
		/* From here on, the one who prints its stack owns it. */
		if (step == REPORT_TOOK && !own && line->type != DUMP_OTHER) {
			memcpy(report->source, console->source, sizeof(report->source));
			report->traits &= ~(unsigned)TRAIT_ANY_SOURCE;
		}
		if (step == REPORT_DONE || step == REPORT_OVER)
			close_report(console, i, NULL, scan);
		if (step == REPORT_TOOK || step == REPORT_DONE)
			return true;
	}
	return false;
}

static void expire(struct console *console, struct scan *scan)
{
	for (size_t i = console->count; i-- > 0;) {
		struct report *report = &console->open[i];
		unsigned patience = report->format->kind ? OWN_PATIENCE : PREFACE_PATIENCE;

		report->idle += str_equal(report->source, console->source);
		if (report->idle > patience || console->line - report->finding.last_line > PATIENCE)
			close_report(console, i, "it stops", scan);
	}
}

/* A report can begin behind a shell's prompt or a program's unfinished line. */
static bool open_in_mid_line(const struct dump_line *line, struct report *ret)
{
	const char *stamp = line->type == DUMP_OTHER ? strchr(line->text, '[') : NULL;

	for (; stamp; stamp = strchr(stamp + 1, '[')) {
		const char *end = stamp + 1 + strspn(stamp + 1, " 0123456789.TC");
		struct dump_line rest = { .text = end + 2, .number = line->number };

		if (end - stamp > 6 && str_starts(end, "] ") && report_open(&rest, ret)) {
			ret->traits |= TRAIT_ANY_SOURCE;
			return true;
		}
	}
	return false;
}

static enum parse_result feed(void *state, const struct log_line *text, struct scan *scan)
{
	cleanup_dump_line struct dump_line line = dump_line_read(text->text, text->number);
	struct console *console = state;
	bool was_open = console->count, taken = true;
	struct report next;

	/* dmesg and journalctl only indent the further lines of one message. */
	if (text->kernel || text->source[0] || text->text[0] != ' ' || !was_open)
		memcpy(console->source, text->source, sizeof(console->source));
	console->line = text->number;
	expire(console, scan);

	if (line.type == DUMP_OTHER &&
	    (open_in_mid_line(&line, &next) || report_open(&line, &next))) {
		add_report(console, &next, scan);
	} else if (!offer(console, &line, true, scan) && !offer(console, &line, false, scan)) {
		taken = line.type == DUMP_FRAME && report_open(&line, &next);
		if (taken) {
			report_feed(&next, &line);
			add_report(console, &next, scan);
		}
	}
	if (console->count)
		return taken ? PARSE_OPEN : PARSE_IGNORED;
	return taken ? PARSE_DONE : was_open ? PARSE_ENDED : PARSE_IGNORED;
}

static void close_all(void *state, bool cut, struct scan *scan)
{
	struct console *console = state;

	while (cut && console->count)
		close_report(console, 0, "the log ends", scan);
}

const struct parser parser_kernel = {
	.triggers = TRIGGERS(
		"FAULT_INJECTION: ", "dump_stack", "[ cut here ]", "BUG: K",
		"UBSAN: ", "unreferenced object 0x", "BUG: kernel ", "nable to handle ",
		"ernel BUG at ", "stack guard page", "Insufficient stack", " [#1]",
		"[#1]:", "PANIC: double", "WARNING: at ", "[ INFO: possible ",
		"Oops: ", "protection fault", "WARNING: CPU: ", ", CPU#", "Kernel panic - ",
		"BUG: sleeping ", "BUG: scheduling ", "BUG: spinlock ", "BUG: rwlock ",
		"BUG: using ", "BUG: Bad page ", "BUG: workqueue ", "(Not tainted",
		"(Tainted: ", "WARNING: possible ", "inconsistent lock state", "bad unlock balance",
		"held lock freed", "suspicious RCU", "-unsafe lock order", "still has locks held",
		"Invalid wait context", "non-static key", "lock held when", "INFO: task ",
		"soft lockup", "hard LOCKUP", "INFO: rcu_", "Bad rss-counter", "pgtables_bytes on",
		"unregister_netdevice: ", "BUG: MAX_", "VERIFY", "PANIC at ", "PANIC: zfs",
		": nobody cared", ": page allocation failure", ": vmalloc error: "),
	.state_size = sizeof(struct console),
	.all_sources = true,
	.patience = PATIENCE,
	.feed = feed,
	.close = close_all,
};
