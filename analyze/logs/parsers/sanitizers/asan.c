/*
 * Reports that run from "==PID==ERROR: Tool: ..." to a SUMMARY line: those of ASan, HWASan, MSan,
 * RTSan and libFuzzer, and the deadly signals that any sanitizer catches. TySan and NSan have no
 * summary, and let the program go on.
 */
#include "analyze/logs/parsers/sanitizers/stacks.h"

#define CHECK_FAILED "CHECK failed"

struct state {
	struct sanitizer_report report;
	bool summarized; /* the report has had its SUMMARY line, or is to have none */
};

static const struct tool {
	const char *name;
	const char *kind;
} tools[] = {
	{ "AddressSanitizer", "asan" },	  { "HWAddressSanitizer", "hwasan" },
	{ "MemorySanitizer", "msan" },	  { "ThreadSanitizer", "tsan" },
	{ "LeakSanitizer", "lsan" },	  { "UndefinedBehaviorSanitizer", "ubsan" },
	{ "libFuzzer", "libfuzzer" },	  { "TypeSanitizer", "tysan" },
	{ "RealtimeSanitizer", "rtsan" }, { "NumericalStabilitySanitizer", "nsan" },
};

/* Headlines that do not begin with the type that their SUMMARY line gives. */
static const struct wording {
	const char *form;
	const char *type;
} wordings[] = {
	{ "attempting double-free{*}", "double-free" },
	{ "attempting free on address{*}", "bad-free" },
	{ "attempting to call malloc_usable_size{*}", "bad-malloc_usable_size" },
	{ "requested allocation size{*}", "allocation-size-too-big" },
	{ "{*}out of memory{*}", "out-of-memory" },
	{ "specified RSS limit exceeded{*}", "rss-limit-exceeded" },
	{ "calloc parameters overflow{*}", "calloc-overflow" },
	{ "reallocarray parameters overflow{*}", "reallocarray-overflow" },
	{ "pvalloc parameters overflow{*}", "pvalloc-overflow" },
	{ "invalid alignment requested in aligned_alloc{*}", "invalid-aligned-alloc-alignment" },
	{ "invalid alignment requested in posix_memalign{*}", "invalid-posix-memalign-alignment" },
	{ "invalid allocation alignment{*}", "invalid-allocation-alignment" },
	{ "bad parameters to __sanitizer_annotate{*}",
	  "bad-__sanitizer_annotate_contiguous_container" },
	{ "failed to allocate{*}", "failed to allocate" },
	{ "deadly signal{*}", "deadly signal" },
	{ "fuzz target exited{*}", "fuzz target exited" },
	{ "fuzz target overwrites its const input{*}", "overwrites-const-input" },
	{ "inconsistent shadow results{*}", "inconsistent shadow results" },
	{ "floating-point comparison results depend{*}", "comparison depends on precision" },
	{ "NaN detected{*}", "NaN detected" },
};

static const struct stack_heading headings[] = {
	{ "READ of size {*}", "access", true },
	{ "WRITE of size {*}", "access", true },
	{ "freed by thread {*}", "freed", true },
	{ "previously allocated {*}", "allocated", false },
	{ "allocated {*}here:", "allocated", false },
	{ "Address 0x{hex} is located in stack of {*} in frame", "frame", false },
	{ "Thread T{*} created by {*} here:", "thread", false },
	{ "Uninitialized value was stored to memory at", "stored", false },
	{ "Uninitialized value was created{*}", "origin", false },
	{ "Memory was marked as uninitialized", "origin", false },
	{ "Memory was manually poisoned by {*}", "poisoned", false },
	{ 0 },
};

static const char *kind_of(struct span name)
{
	array_foreach(tool, tools)
		if (span_is(name, tool->name))
			return tool->kind;
	return NULL;
}

static char *type_of(const char *headline)
{
	array_foreach(wording, wordings)
		if (form_match(headline, wording->form, NULL))
			return xstrdup(wording->type);
	return span_copy((struct span){ headline, strcspn(headline, " :") });
}

/* The runtime's own assertion. It has no summary, and ends with its stack. */
static bool begin_check(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("{*}=={number}=={_}{scope} CHECK failed: {word} \"{text}\"{*}",
				    "FATAL: {scope} CHECK failed: {word} \"{text}\"{*}",
				    "{scope}: CHECK failed: {word} \"{text}\"{*}"),
			    &fields) ||
	    !(finding->kind = kind_of(fields.function)))
		return false;
	finding->type = xstrdup(CHECK_FAILED);
	finding->message = span_copy(fields.text);
	finding->check = span_copy(fields.text);
	finding->fatal = true;
	return true;
}

static bool begin(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(
		    text,
		    LIST_OF("{*}=={_}ERROR: {scope}: {text}", "{*}=={_}ERROR: {scope} {text}",
			    "{*}=={_}WARNING: {scope}: {text}", "{*}WARNING: {scope}: {text}"),
		    &fields))
		return false;

	const char *kind = kind_of(fields.function);

	if (!kind || str_starts(fields.text.start, "detected memory leaks") ||
	    (strstr(text, "WARNING: ") && !str_in(kind, LIST_OF("msan", "nsan"))))
		return false;
	finding->kind = kind;
	finding->type = type_of(fields.text.start);
	finding->fatal =
		!str_equal(kind, "nsan") && !str_equal(finding->type, "type-aliasing-violation");
	finding_add_message(finding, fields.text.start);
	if (str_equal(finding->type, "stack-overflow"))
		finding->match = MATCH_RECURSION;
	return true;
}

/* Notes what a line says of the access. Returns whether it is the report's. */
static bool read_description(struct finding *finding, const char *text)
{
	struct fields fields;

	if (form_match(text, "{type} of size {number} at 0x{*}", &fields)) {
		str_replace(&finding->check, span_copy(fields.type));
		draft_set_text(finding, "access", fields.type);
		draft_set_number(finding, "size", fields.number);
	} else if (form_match(text, "{*}==The signal is caused by a {type} memory access.",
			      &fields)) {
		draft_set_text(finding, "access", fields.type);
		text = strstr(text, "The signal");
	} else if (form_match(text, "{*} function `{id}` in real-time context!", &fields)) {
		str_replace(&finding->check, span_copy(fields.id));
	} else if (form_match(text, "{*}==Hint: {text}", &fields)) {
		text = fields.text.start;
	} else if (form_match(text, "[{*}) '{id}'{*} <== Memory access {*}", &fields) ||
		   form_match(text, "0x{hex} is located {*} global variable '{id}'{*}", &fields)) {
		if (!json_object_get(finding->details, "variable"))
			draft_set_text(finding, "variable", fields.id);
	} else if (!form_match_any(text,
				   LIST_OF("0x{hex} is located {*}", "size of the {*}",
					   "Cause: {*}", "{*} precision {*}(native): {*}",
					   "{*} precision {*}(shadow): {*}", "Relative error: {*}"),
				   NULL)) {
		return false;
	}
	finding_add_message(finding, text);
	return true;
}

/* A summary's type is all its words before the first that looks like a place. */
static const char *skip_type(const char *summary)
{
	const char *end = summary + strcspn(summary, "/.:(?");

	while (*end && end > summary && end[-1] != ' ')
		end--;
	return end;
}

/* The tail of a log may hold nothing else of a report. */
static void emit_summary(const char *text, struct scan *scan)
{
	struct finding finding = { 0 };
	struct fields fields;

	if (!form_match(text, "{*}SUMMARY: {scope}: {text}", &fields))
		return;

	const char *summary = fields.text.start;
	const char *place = skip_type(summary);
	bool leak = strstr(summary, " leaked in ");

	finding.kind = leak ? "lsan" : kind_of(fields.function);
	if (!finding.kind || emitted_any(scan, finding.kind, NULL))
		return;
	finding.type = span_copy(leak ? span_of("leak")
				      : (struct span){ summary, (size_t)(place - summary) });
	finding_add_message(&finding, summary);
	if (!leak && form_match_any(place,
				    LIST_OF("(potential deadlock) {id} in {text}", "{id} in {text}",
					    "{id} in"),
				    &fields)) {
		cleanup_free char *reordered = xasprintf("%s %.*s", fields.text.start ?: "",
							 (int)fields.id.length, fields.id.start);
		struct frame frame = sanitizer_parse_place(reordered);

		stack_add_frame(finding_add_stack(&finding, "access", true), &frame);
	}
	finding_set_damage(&finding, "only its SUMMARY line is in the log");
	draft_emit(scan, &finding);
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;
	const char *text = line_body(line);

	if (!finding->kind) {
		if (begin(finding, text) || begin_check(finding, text)) {
			state->summarized =
				!finding->fatal || str_equal(finding->type, CHECK_FAILED);
			return PARSE_OPEN;
		}
		emit_summary(text, scan);
		return PARSE_IGNORED;
	}
	if (sanitizer_is_headline(text) ||
	    (state->summarized && !*text && (finding->fatal || finding->stacks.count)))
		return PARSE_ENDED;
	/* print_summary=0 leaves only the lines that come after it. */
	if (form_match_any(text,
			   LIST_OF("{*}SUMMARY: {word}: {*}", "Shadow bytes around {*}",
				   "{*}=={_}ABORTING", "Exiting"),
			   NULL)) {
		state->summarized = true;
		return PARSE_DONE;
	}

	bool described = read_description(finding, text);

	return sanitizer_read_stacks(&state->report, text, headings) || described ? PARSE_OPEN
										  : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	if (!state->summarized && !str_equal(state->report.finding.type, "failed to allocate"))
		draft_cut_off(&state->report.finding, "SUMMARY line");
	sanitizer_emit(&state->report, scan);
}

const struct parser parser_asan = {
	.triggers = TRIGGERS("Sanitizer", "ERROR: libFuzzer"),
	.state_size = sizeof(struct state),
	.patience = SANITIZER_PATIENCE,
	.feed = feed,
	.close = close_report,
};
