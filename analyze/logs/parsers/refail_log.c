/*
 * What refail itself writes into a record's logs: injected faults, and the stacks that it took.
 *
 *	==refail== fault call=malloc error=ENOMEM occurrence=3 count=1 site=5d0c…
 *	==refail== file /work/out.db
 *	==refail== frame 0x11a8 BUILD-ID /work/prog
 *	==refail== end
 *
 *	==refail== crash signal=SIGSEGV address=0x0 pid=71 name=prog    (or killed, child, hang)
 *	==refail== thread tid=71 name=prog
 *	==refail== frame 0x1139 BUILD-ID /work/prog
 *	==refail== source 7 fill_row in /work/grid.c                    (inlined functions first)
 *	==refail== end
 *
 * None of them fails a run: a test may well expect a child to crash, or a fault to be handled.
 */
#include "analyze/logs/finding/frames.h"
#include "analyze/logs/scan/parser.h"
#include "base/text.h"
#include "capture/stacks/call_path.h"

struct state {
	struct finding finding;
	const struct report_kind *kind; /* NULL between reports */
	struct stack thread;		/* the one being read */
	size_t threads_alike[FINDING_STACK_LIMIT];
	bool has_source; /* the last frame does */
	size_t threads;
	size_t threads_left_out;
	size_t earlier_reports;
};

static const struct report_kind {
	const char *heading;
	const char *kind;
	const char *type; /* NULL if the heading gives it */
	const char *first_role;
	bool identifies;
} report_kinds[] = {
	{ "fault ", KIND_INJECTION, NULL, "call", true },
	{ "crash ", KIND_CRASH, NULL, "crash", true },
	{ "killed ", KIND_STACKS, NULL, "thread", false },
	{ "child ", KIND_STACKS, "child", "thread", false },
	{ "hang ", KIND_HANG, "timeout", "thread", false },
};

/* The value of "key=" in a line, or NULL. A name is last, and may hold anything. */
static char *field(const char *line, const char *key)
{
	cleanup_free char *label = xasprintf(" %s=", key);
	const char *name = strstr(line, " name=");
	const char *found = strstr(line, label);

	if (!found || (name && found > name))
		return NULL;
	const char *value = found + strlen(label);

	return found == name ? xstrdup(value) : xstrndup(value, strcspn(value, " "));
}

static long number_field(const char *line, const char *key)
{
	cleanup_free char *text = field(line, key);
	long number = 0;

	return text && parse_long(text, &number) && number > 0 ? number : 0;
}

static void copy_detail(struct finding *finding, const char *line, const char *key, const char *as)
{
	cleanup_free char *value = field(line, key);

	if (value)
		finding_set_detail(finding, as, json_text(value));
}

static void begin_fault(struct state *state, const char *line)
{
	struct finding *finding = &state->finding;
	cleanup_free char *error = field(line, "error");
	long occurrence = number_field(line, "occurrence");

	finding->type = field(line, "call");
	finding->count = (uint64_t)number_field(line, "count");
	finding->message = xasprintf("matching call number %ld was made to fail with %s",
				     occurrence, error ? error : "an error");
	finding_set_detail(finding, "occurrence", json_integer(occurrence));
	copy_detail(finding, line, "call", "call");
	copy_detail(finding, line, "error", "error");
	copy_detail(finding, line, "site", "site");
	state->thread.role = xstrdup(state->kind->first_role);
}

static void begin_process(struct state *state, const char *line)
{
	struct finding *finding = &state->finding;
	cleanup_free char *name = field(line, "name");
	cleanup_free char *address = field(line, "address");
	cleanup_free char *signal = field(line, "signal");
	long pid = number_field(line, "pid");
	cleanup_buf struct buf message = { 0 };

	finding->type = xstrdup_or_null(state->kind->type ? state->kind->type : signal);
	buf_printf(&message, "%s (process %ld) ", name ? name : "?", pid);
	if (signal)
		buf_printf(&message, "died of %s", signal);
	else
		buf_add_str(&message, "was still running");
	if (address)
		buf_printf(&message, " at address %s", address);
	finding->message = buf_take(&message);
	/* Stacks that do not identify would otherwise merge with another process's. */
	if (!state->kind->identifies)
		finding->cause = xasprintf("process %zu", state->earlier_reports);
	copy_detail(finding, line, "name", "program");
	copy_detail(finding, line, "address", "address");
}

static bool same_frames(const struct stack *a, const struct stack *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (a->items[i].module_offset != b->items[i].module_offset ||
		    !str_equal(a->items[i].module, b->items[i].module))
			return false;
	return a->count == b->count;
}

/* When the stack runs out, chance picks which function of the recursion is on top. */
static bool is_recursion(const struct stack *stack)
{
	if (stack->count < CALL_PATH_LIMIT)
		return false;
	uint64_t outermost = stack->items[stack->count - 1].module_offset;
	size_t repeats = 0;

	vec_foreach(frame, stack)
		repeats += !frame->inlined && frame->module_offset == outermost;
	return repeats > 2;
}

/* The threads of a pool usually wait in one place, and are shown once. */
static void close_thread(struct state *state)
{
	struct stacks *stacks = &state->finding.stacks;
	size_t alike = state->kind->identifies ? 1 : 0;

	if (!state->thread.role)
		return;
	while (alike < stacks->count && !same_frames(&stacks->items[alike], &state->thread))
		alike++;
	if (alike < stacks->count) {
		state->threads_alike[alike]++;
	} else if (stacks->count == FINDING_STACK_LIMIT) {
		state->threads_left_out++;
	} else {
		state->thread.identifies = state->kind->identifies && stacks->count == 0;
		if (state->thread.identifies && is_recursion(&state->thread))
			state->finding.match |= MATCH_RECURSION;
		vec_push(stacks, state->thread);
		state->thread = (struct stack){ 0 };
	}
	stack_release(&state->thread);
}

static void begin_thread(struct state *state, const char *line)
{
	cleanup_free char *name = field(line, "name");

	close_thread(state);
	state->thread.role = xstrdup(state->threads++ == 0 ? state->kind->first_role : "thread");
	state->thread.heading =
		xasprintf("thread %ld (%s)", number_field(line, "tid"), name ? name : "?");
}

/* "0x1139 BUILD-ID /path", with "-" for what is unknown */
static void add_frame(struct state *state, const char *text)
{
	struct frame frame = { 0 };
	char *rest;
	uint64_t offset = strtoull(text, &rest, 16);
	const char *module = *rest == ' ' ? strchr(rest + 1, ' ') : NULL;

	if (!module || !state->thread.role)
		return;
	if (rest[1] != '-')
		frame.build_id = xstrndup(rest + 1, (size_t)(module - rest - 1));
	if (str_equal(++module, "-")) {
		frame.address = offset;
	} else {
		frame.module = xstrdup(module);
		frame.module_offset = offset;
	}
	stack_add_frame(&state->thread, &frame);
	state->has_source = false;
}

/* "7 fill_row in /work/grid.c". Each further one for a frame is the caller of the one before. */
static void add_source(struct state *state, const char *text)
{
	struct stack *stack = &state->thread;
	char *function;
	long line = strtol(text, &function, 10);
	const char *file = *function ? strstr(++function, " in ") : NULL;

	if (!file || stack->count == 0 || stack->count == STACK_FRAME_LIMIT)
		return;
	struct frame *frame = &stack->items[stack->count - 1];

	if (state->has_source) {
		frame->inlined = true;
		frame = vec_push(stack, { .module = xstrdup_or_null(frame->module),
					  .module_offset = frame->module_offset,
					  .build_id = xstrdup_or_null(frame->build_id) });
	}
	state->has_source = true;
	str_replace(&frame->function, function_name_clean(function, (size_t)(file - function)));
	if (line > 0) {
		str_replace(&frame->file, xstrdup(file + strlen(" in ")));
		frame->line = line;
	}
}

static enum parse_result begin(struct state *state, const char *text)
{
	array_foreach(kind, report_kinds) {
		if (!str_starts(text, kind->heading))
			continue;
		state->kind = kind;
		state->finding = (struct finding){ .kind = kind->kind, .weight = WEIGHT_CONTEXT };
		if (str_equal(kind->kind, KIND_INJECTION))
			begin_fault(state, text);
		else
			begin_process(state, text);
		return PARSE_OPEN;
	}
	return PARSE_IGNORED;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = str_after(line->text, OWN_LOG_MARK);
	const char *rest;

	(void)scan;
	if (!text)
		return PARSE_IGNORED;
	if (!state->kind)
		return begin(state, text);
	if ((rest = str_after(text, "frame ")))
		add_frame(state, rest);
	else if ((rest = str_after(text, "source ")))
		add_source(state, rest);
	else if ((rest = str_after(text, "file ")))
		finding_set_detail(&state->finding, "path", json_text(rest));
	else if (str_starts(text, "thread "))
		begin_thread(state, text);
	else
		return str_equal(text, "end") ? PARSE_DONE : PARSE_ENDED;
	return PARSE_OPEN;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;

	close_thread(state);
	for (size_t i = 0; i < finding->stacks.count; i++) {
		struct stack *stack = &finding->stacks.items[i];

		if (state->threads_alike[i] && stack->heading)
			str_replace(&stack->heading, xasprintf("%s and %zu more", stack->heading,
							       state->threads_alike[i]));
	}
	if (state->threads)
		finding_set_detail(finding, "threads", json_integer((json_int_t)state->threads));
	if (state->threads_left_out)
		scan_warn(scan, "only the first %d different stacks of a process are shown",
			  FINDING_STACK_LIMIT);
	if (cut)
		finding_set_damage(finding, "the log ends inside this report");
	scan_emit(scan, finding);
	*state = (struct state){ .earlier_reports = state->earlier_reports + 1 };
}

const struct parser parser_refail_log = {
	.triggers = TRIGGERS(OWN_LOG_MARK),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
