#include "analyze/logs/parsers/kernel/fault.h"

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/parsers/kernel/guilt.h"
#include "base/text.h"

#define SWAP(a, b)                                                                                 \
	do {                                                                                       \
		__typeof__(a) swapped_ = (a);                                                      \
		(a) = (b);                                                                         \
		(b) = swapped_;                                                                    \
	} while (0)

/* The callers of should_fail, by the name of the fault that each injects. */
static const struct {
	const char *caller;
	const char *name;
} injectors[] = {
	{ "should_failslab", "failslab" },
	{ "should_fail_alloc_page", "fail_page_alloc" },
	{ "prepare_alloc_pages", "fail_page_alloc" },
	{ "alloc_pages", "fail_page_alloc" },
	{ "alloc_frozen_pages", "fail_page_alloc" },
	{ "should_fail_usercopy", "fail_usercopy" },
	{ "copy_", "fail_usercopy" },
	{ "strncpy_from_user", "fail_usercopy" },
	{ "should_fail_futex", "fail_futex" },
	{ "get_futex_key", "fail_futex" },
	{ "should_fail_bio", "fail_make_request" },
	{ "should_fail_request", "fail_make_request" },
	{ "blk_should_fake_timeout", "fail_io_timeout" },
};

bool fault_read_name(struct report *fault, const char *text)
{
	const char *name = str_after(text, "name ");
	const char *end = name ? strstr(name, ", interval ") : NULL;

	if (!end || fault->finding.type || (fault->traits & TRAIT_HEADLESS))
		return false;
	fault->finding.type = xstrndup(name, (size_t)(end - name));
	finding_add_message(&fault->finding, text);
	return true;
}

bool fault_is_injector(const struct frame *frame)
{
	return frame->function && !frame->unreliable && str_starts(frame->function, "should_fail");
}

const char *fault_implied_name(const struct stack *stack)
{
	const struct frame *frame = guilt_find_frame(stack, "should_fail");

	for (; frame && frame < stack->items + stack->count; frame++) {
		if (frame->unreliable || !frame->function)
			continue;
		array_foreach(injector, injectors)
			if (str_starts(frame->function + strspn(frame->function, "_"),
				       injector->caller))
				return injector->name;
		if (!fault_is_injector(frame) && !frame->inlined)
			break;
	}
	return NULL;
}

void fault_swap_headers(struct report *a, struct report *b)
{
	SWAP(a->finding.type, b->finding.type);
	SWAP(a->finding.message, b->finding.message);
	SWAP(a->finding.first_line, b->finding.first_line);
}

bool fault_confirm(struct report *fault, bool interrupted)
{
	struct stack *stack = report_main_stack(fault);
	const struct frame *injector = guilt_find_frame(stack, "should_fail");

	if (fault->traits & TRAIT_HEADLESS) {
		fault->finding.type = xstrdup_or_null(fault_implied_name(stack));
		str_replace(&fault->finding.message, NULL);
		finding_set_damage(&fault->finding, "its first lines are missing, as at console "
						    "level 5");
		return injector;
	}
	if (!fault->finding.type)
		finding_set_damage(&fault->finding, "cut off: the fault's name is missing");
	/* With verbose=1 a fault has no stack, and the next to be printed is not its own. */
	if (!injector && !interrupted && guilt_find_frame(stack, "")) {
		vec_foreach(frame, stack)
			frame_release(frame);
		stack->count = 0;
		json_object_clear(fault->finding.details);
	}
	return true;
}

void fault_emit(struct recent_faults *recent, struct finding *fault, struct scan *scan)
{
	struct recent_fault entry = { .line = fault->first_line,
				      .pid = json_get_integer(fault->details, "pid") };
	const struct finding *stored = scan_emit(scan, fault);

	if (!stored)
		return;
	entry.finding = (size_t)(stored - scan_findings(scan)->items);
	recent->items[recent->count++ % RECENT_FAULTS] = entry;
}

static const struct recent_fault *find_cause(const struct recent_faults *recent, int64_t pid,
					     uint64_t line)
{
	const struct recent_fault *latest = NULL;

	for (size_t age = 1; age <= MIN_OF(recent->count, RECENT_FAULTS); age++) {
		const struct recent_fault *fault =
			&recent->items[(recent->count - age) % RECENT_FAULTS];

		if (fault->line > line)
			continue;
		if (pid && fault->pid == pid)
			return fault;
		latest = latest ?: fault;
	}
	return latest;
}

static json_t *reference_to(const struct finding *finding, uint64_t line, bool same_task)
{
	const struct frame *frame =
		finding->stacks.count ? stack_user_frame(&finding->stacks.items[0]) : NULL;

	return json_pack("{s:s, s:o, s:o, s:I, s:b}", "kind", finding->kind, "type",
			 json_text(finding->type), "function",
			 json_text(frame ? frame->function : NULL), "log_line", (json_int_t)line,
			 "same_task", same_task);
}

void fault_emit_sequel(const struct recent_faults *recent, struct finding *report,
		       struct scan *scan)
{
	int64_t pid = json_get_integer(report->details, "pid");
	const struct recent_fault *cause = find_cause(recent, pid, report->first_line);

	if (cause) {
		struct finding *fault = &scan_findings(scan)->items[cause->finding];
		bool same_task = pid && cause->pid == pid;

		if (same_task && str_equal(report->type, TYPE_ALLOCATION_FAILURE) &&
		    str_equal(fault->type, "fail_page_alloc"))
			report->weight = WEIGHT_CONTEXT; /* it only tells of the fault again */
		finding_set_detail(report, "after_fault",
				   reference_to(fault, cause->line, same_task));
		if (!json_object_get(fault->details, "followed_by"))
			finding_set_detail(fault, "followed_by",
					   reference_to(report, report->first_line, same_task));
	}
	scan_emit(scan, report);
}
