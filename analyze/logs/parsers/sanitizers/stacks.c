#include "analyze/logs/parsers/sanitizers/stacks.h"

#include "analyze/logs/parsers/sanitizers/libc.h"
#include "capture/elf/demangle.h"

static char *last_occurrence(char *text, const char *part)
{
	char *last = NULL;

	for (char *at = text; (at = strstr(at, part)); at++)
		last = at;
	return last;
}

/* Each cut_ function moves one part from the end of the text into the frame. */
static void cut_module(char *text, struct frame *frame)
{
	char *at = last_occurrence(text, " (BuildId: ");
	struct fields fields;

	if (at && form_match(at, " (BuildId: {hex}){*}", &fields)) {
		frame->build_id = span_copy(fields.hex);
		*at = '\0';
	}
	at = last_occurrence(text, " (/") ?: last_occurrence(text, " (");
	if (at &&
	    form_match_any(at,
			   LIST_OF(" ({path}:arm64{*}+0x{hex})", " ({path}:x86_64{*}+0x{hex})",
				   " ({path}+0x{hex}){*}", " (<unknown module>)"),
			   &fields)) {
		frame->module = span_copy(fields.file);
		frame->module_offset = span_hex(fields.hex);
		*at = '\0';
	}
}

/* Past the last word that closes a list of parameters, a template's arguments or a tag. */
static char *skip_brackets(char *text)
{
	for (char *at = text + strlen(text); at > text; at--)
		if (*at == ' ' && strchr(")>]", at[-1]))
			return at;
	return NULL;
}

/* A path may hold blanks, and so may the name of a C++ function. Returns the blank between them. */
static char *find_source(char *text)
{
	char *at = strstr(text, " /") ?: strstr(text, " ../");

	if (at || !*text)
		return at;
	if (!(at = skip_brackets(text)) && !strstr(text, " operator ") &&
	    !strstr(text, "::operator ") && !strstr(text, " for ") && !strstr(text, " thunk to "))
		at = strchr(text + 1, ' ');
	for (const char *end;
	     at && (end = str_after(at, " const") ?: str_after(at, " volatile") ?: str_after(at, " &&") ?: str_after(at, " &")) &&
	     *end == ' ';)
		at += end - at;
	return at && !strpbrk(at, "()<>") && !strstr(at, "::") ? at : strrchr(text, ' ');
}

static void cut_source(char *text, struct frame *frame)
{
	char *at = find_source(text);
	struct fields fields = { 0 };

	if (!at)
		return;
	if (!form_match_any(at,
			    LIST_OF(" <null>{*}", " ??:{*}", " ???:{*}", " {path}:{line}:{column}",
				    " {path}:{line}"),
			    &fields)) {
		/* A file without a line, or only the last word of a function's name? */
		if (at == text || !strpbrk(at, "./") || strpbrk(at, "()<>"))
			return;
		fields.file = span_of(at + 1);
	}
	frame->file = span_copy(fields.file);
	frame->line = span_number(fields.line);
	frame->column = span_number(fields.column);
	*at = '\0';
}

static bool is_runtime(const struct frame *frame)
{
	const char *function = frame->function ?: "";
	struct fields fields;

	if (str_starts(function, "fuzzer::"))
		return true;
	/*
	 * clang links its interceptors into the program under their plain names, or on macOS as
	 * wrap_NAME. Only the lack of a source file tells them from the user's code.
	 */
	if (!frame->file)
		return libc_has_function(function) ||
		       (!frame->module && str_starts(function, "wrap_"));
	/* Of a runtime without lines, clang prints the object file: "asan_interceptors.cpp.o". */
	if (str_starts(function, "wrap_") || str_ends(frame->file, ".cpp.o"))
		return strstr(frame->file, "san_");
	/* Debian's debug information for glibc gives "libio/./libio/iofputs.c". */
	return form_match(frame->file, "{id}/./{file}/{*}", &fields) &&
	       fields.id.length == fields.file.length &&
	       !memcmp(fields.id.start, fields.file.start, fields.id.length);
}

struct frame sanitizer_parse_place(const char *text)
{
	cleanup_free char *rest = xasprintf(" %s", skip_blanks(text));
	struct frame frame = { 0 };
	struct fields fields;

	cut_module(rest, &frame);
	cut_source(rest, &frame);
	if (!form_match(rest, "{function}+0x{hex}", &fields))
		fields = (struct fields){ .function = span_of(rest) };

	/* Old runtimes print a C++ name as the linker has it. */
	cleanup_free char *symbol = span_copy(fields.function);
	cleanup_free char *name = demangle(symbol ?: "");

	frame.function = function_name_clean(name, strlen(name));
	frame.symbol_offset = span_hex(fields.hex);
	frame.library = is_runtime(&frame);
	return frame;
}

/* Another thread's unfinished line may come before a frame. Only TSan prints no address. */
static bool match_frame(const char *text, struct fields *fields)
{
	return strchr(text, '#') &&
	       form_match_any(skip_blanks(text),
			      LIST_OF("#{number} 0x{hex} in {text}", "#{number} 0x{hex}{text}",
				      "{*}    #{number} 0x{hex} in {text}",
				      "{*}    #{number} 0x{hex} {text}"),
			      fields);
}

static bool match_any_frame(const char *text, struct fields *fields)
{
	return match_frame(text, fields) ||
	       (strstr(text, "+0x") && form_match(skip_blanks(text), "#{number} {text}", fields));
}

bool sanitizer_is_frame(const char *text, long *ret_number)
{
	struct fields fields;

	if (!match_any_frame(text, &fields))
		return false;
	*ret_number = span_number(fields.number);
	return true;
}

bool sanitizer_is_headline(const char *text)
{
	return strstr(text, ": runtime error: ") ||
	       ((strstr(text, "Sanitizer") || strstr(text, "libFuzzer")) &&
		form_match_any(text,
			       LIST_OF("{*}=={_}ERROR: {*}", "{*}WARNING: ThreadSanitizer: {*}",
				       "{*}WARNING: MemorySanitizer: {*}",
				       "{*}WARNING: NumericalStabilitySanitizer: {*}"),
			       NULL));
}

static struct stack *stack_for_frame(struct sanitizer_report *report, long number)
{
	struct finding *finding = &report->finding;
	struct stack *stack = finding_last_stack(finding);

	if (!stack)
		stack = finding_add_stack(finding, "access", true);
	else if (number == 0 && !report->has_heading)
		stack = finding_add_stack(finding, "other", false);
	if (number != 0 && number != report->next_frame)
		finding_set_damage(finding, "frames are missing or out of order in its %s stack",
				   stack->role);
	report->has_heading = false;
	report->next_frame = MIN_OF(number, INT32_MAX) + 1;
	return stack;
}

static void add_frame(struct sanitizer_report *report, const struct fields *fields)
{
	struct stack *stack = stack_for_frame(report, span_number(fields->number));
	struct frame frame = sanitizer_parse_place(fields->text.start);
	struct frame *inner = stack->count ? &stack->items[stack->count - 1] : NULL;

	frame.address = span_hex(fields->hex);
	if (inner && frame.address && inner->address == frame.address &&
	    !str_equal(inner->function, frame.function))
		inner->inlined = true;
	stack_add_frame(stack, &frame);
}

bool sanitizer_read_stacks(struct sanitizer_report *report, const char *text,
			   const struct stack_heading *headings)
{
	struct fields fields;

	if (match_any_frame(text, &fields)) {
		add_frame(report, &fields);
		return true;
	}
	text = skip_blanks(text);
	for (; headings && headings->form; headings++) {
		if (!form_match(text, headings->form, NULL))
			continue;
		finding_add_stack(&report->finding, headings->role, headings->identifies)->heading =
			xstrdup(text);
		report->has_heading = true;
		report->next_frame = 0;
		return true;
	}
	return false;
}

void sanitizer_emit(struct sanitizer_report *report, struct scan *scan)
{
	draft_emit(scan, &report->finding);
	*report = (struct sanitizer_report){ 0 };
}
