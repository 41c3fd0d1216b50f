/*
 * pytest tells of a failure up to three times: as it happens, in a section with its traceback, and
 * in the short summary. The fullest of them becomes the finding.
 */
#include "analyze/logs/parsers/common/verdict.h"
#include "analyze/logs/parsers/languages/traceback.h"
#include "base/map.h"

#define REMEMBERED_LIMIT 10000

struct state {
	struct finding finding;
	struct traceback traceback; /* under --tb=native */
	struct stack frames;
	char *source;  /* the line of code that failed */
	char *defined; /* the function whose source is being shown, above its frame's place */
	bool in_sections;
	bool in_output; /* what the test printed, which the other parsers should see */
	bool after_location;

	struct map reported;   /* the names of tests that have their finding */
	struct findings early; /* verdicts that wait to see whether something fuller follows */
	uint64_t session_line;
};

/* What ends the sections. A test may print banners of its own. */
static const char *const *const banners = LIST_OF(
	" FAILURES ={*}", " ERRORS ={*}", " XFAILURES ={*}", " XPASSES ={*}", " PASSES ={*}",
	" warnings summary{*}", " short test summary{*}", " slowest {*}", " tests coverage {*}",
	" test session starts {*}", " {number} {*} in {number}.{*}=");

static void remember(struct state *state, const char *name)
{
	if (name && state->reported.count < REMEMBERED_LIMIT)
		map_add(&state->reported, name, &(bool){ false });
}

static void end_section(struct state *state, struct scan *scan)
{
	struct finding *finding = &state->finding;

	traceback_finish(&state->traceback, finding);
	if (state->frames.count) {
		struct stack *stack = finding_add_stack(finding, "raised", false);

		draft_reverse_frames(&state->frames);
		vec_foreach(frame, &state->frames)
			stack_add_frame(stack, frame);
		draft_place(finding, stack);
	}
	if (state->source)
		python_set_assertion(finding, state->source);
	remember(state, finding->function);
	draft_emit(scan, finding);
	stack_release(&state->frames);
	str_replace(&state->source, NULL);
	str_replace(&state->defined, NULL);
	state->in_output = false;
}

/* "KeyError: 'GBP'", or the "assert 2 == 3" that stands for an AssertionError. */
static void read_error(struct finding *finding, const char *text)
{
	struct fields fields = { .text = span_of(text) };

	if (str_starts(text, "assert "))
		fields.type = span_of("AssertionError");
	else if (!python_match_exception(text, &fields))
		fields = (struct fields){ .text = span_of(text) };
	draft_fill(finding, &fields);
	/* The short summary cuts a message to the terminal's width. */
	if (!str_ends(text, "..."))
		finding->check = span_copy(fields.text);
}

static void read_section(struct state *state, const struct log_line *line)
{
	struct finding *finding = &state->finding;
	const char *text = line->text;
	bool after_location = state->after_location;
	struct fields fields;

	state->after_location = false;
	if (traceback_feed(&state->traceback, line) != PARSE_IGNORED || state->traceback.begun)
		return;
	if (form_match_any(text, LIST_OF("The above exception {*}", "During handling of {*}"),
			   NULL)) {
		stack_release(&state->frames);
		str_replace(&finding->type, NULL);
		str_replace(&finding->message, NULL);
		str_replace(&finding->check, NULL);
	} else if (str_starts(text, "E  ") || str_starts(text, "[XPASS(strict)]")) {
		text = *text == 'E' ? skip_blanks(text + 1) : text;
		if (finding->type || finding->message)
			finding_add_message(finding, text);
		else
			read_error(finding, text);
	} else if (str_starts(text, "> ") || after_location) {
		str_replace(&state->source, str_trimmed(text + (*text == '>')));
	} else if (!state->defined &&
		   form_match_any(text, LIST_OF("    def {id}({*}", "    async def {id}({*}"),
				  &fields)) {
		state->defined = span_copy(fields.id);
	} else if (*text != ' ' && !strstr(text, " = ") &&
		   form_match_any(text,
				  LIST_OF("{path}:{line}: in {function}", "{path}:{line}: {type}",
					  "{path}:{line}:"),
				  &fields)) {
		cleanup_free char *path = span_copy(fields.file);
		cleanup_free char *defined = take_ptr(state->defined);

		state->after_location = fields.function.length;
		if (!fields.function.length)
			fields.function = span_of(defined);
		draft_add_frame(&state->frames, &fields, python_is_library(path ?: ""));
		draft_fill(finding, &(struct fields){ .type = fields.type });
	}
}

static bool match_heading(const char *text, struct fields *fields)
{
	size_t rule = strspn(text, "_");

	return rule && !str_starts(text, "_ _") &&
	       form_match_any(text + rule,
			      LIST_OF(" ERROR at {id} of {text}", " ERROR {id} {text}", " {text}"),
			      fields) &&
	       str_ends(text, "_");
}

static enum parse_result feed_sections(struct state *state, const struct log_line *line,
				       struct scan *scan)
{
	const char *text = line->text;
	struct fields fields;

	if (*text == '=' && form_match_any(text + strspn(text, "="), banners, NULL))
		return PARSE_ENDED;
	if (match_heading(text, &fields)) {
		while (fields.text.length && fields.text.start[fields.text.length - 1] == '_')
			fields.text.length--;
		end_section(state, scan);
		test_begin(&state->finding, "pytest", fields.text);
		draft_set_text(&state->finding, "phase", fields.id);
		state->finding.first_line = line->number;
	} else if (form_match(text, "--{*}- Captured {*}-", NULL)) {
		state->in_output = true;
	} else if (state->in_output) {
		return PARSE_IGNORED;
	} else if (state->finding.kind) {
		read_section(state, line);
	}
	state->finding.last_line = line->number;
	return PARSE_OPEN;
}

/* "dir/test_x.py::Class::test[a::b]" gives a file, and the name "Class.test[a::b]". */
static void name_from_node(struct finding *finding, struct span node)
{
	cleanup_free char *id = span_copy(node);
	cleanup_free char *parameters = xstrdup(id + strcspn(id, "["));
	const char *name = id;

	id[strcspn(id, "[")] = '\0';
	if (strstr(id, "::"))
		name = strstr(id, "::") + 2;

	cleanup_free char *dotted = str_substitute(name, "::", ".");
	cleanup_free char *whole = xasprintf("%s%s", dotted, parameters);

	test_begin(finding, "pytest", span_of(whole));
	finding->file = xstrndup(id, name == id ? strlen(id) : (size_t)(name - 2 - id));
}

static bool read_summary(struct state *state, const struct log_line *line, struct scan *scan)
{
	cleanup_finding struct finding finding = { 0 };
	const char *text = str_after(line->text, "FAILED ") ?: str_after(line->text, "ERROR ");
	struct fields fields;

	if (!text ||
	    !form_match_any(text, LIST_OF("{file}.py::{*}", "{file}.py", "{file}.py - {*}"), NULL))
		return false;

	/* Parameters may hold " - " too. */
	const char *bracket = text + strcspn(text, "[ ");
	const char *end = *bracket == '[' ? strstr(bracket, "] - ") : NULL;

	end = end ? end + 1 : *bracket == '[' ? strchr(text, '\0') : bracket;
	name_from_node(&finding, (struct span){ text, (size_t)(end - text) });
	if (map_find(&state->reported, finding.function ?: ""))
		return true;
	if (form_match(end, " - {text}", &fields))
		read_error(&finding, fields.text.start);
	else
		finding.weight = WEIGHT_VERDICT;
	vec_foreach(early, &state->early)
		if (str_equal(early->function, finding.function))
			early->kind = NULL;
	draft_emit(scan, &finding);
	return true;
}

static bool read_progress(struct state *state, const struct log_line *line)
{
	struct finding finding = { .weight = WEIGHT_VERDICT };
	struct fields fields;

	if (!strstr(line->text, ".py::") ||
	    !form_match_any(line->text,
			    LIST_OF("{id} FAILED{_}[{_}{number}%]", "{id} ERROR{_}[{_}{number}%]",
				    "[gw{*}] FAILED {id}", "[gw{*}] ERROR {id}"),
			    &fields) ||
	    *fields.id.start == ' ')
		return false;
	if (state->early.count >= REMEMBERED_LIMIT / 10)
		return true;
	name_from_node(&finding, fields.id);
	finding.first_line = finding.last_line = line->number;
	vec_push(&state->early, finding);
	return true;
}

/* A test's own result under -v, and the closing count. */
static void read_cases(const char *text, struct scan *scan)
{
	cleanup_finding struct finding named = { 0 };
	struct fields fields;

	if (strstr(text, ".py::") &&
	    form_match_any(text, LIST_OF("{id} PASSED{_}[{*}%]", "{id} SKIPPED{*}[{*}%]"),
			   &fields) &&
	    *fields.id.start != ' ') {
		name_from_node(&named, fields.id);
		scan_case_end(scan, "pytest", named.test,
			      fields.id.start[fields.id.length + 1] == 'P' ? CASE_PASSED
									   : CASE_SKIPPED);
	} else if (form_match(text + strspn(text, "= "), "{words} in {number}.{number}s{*}",
			      NULL)) {
		if (strstr(text, " passed") || strstr(text, " failed"))
			scan_cases_counted(scan, 1);
		if (strstr(text, " skipped") || strstr(text, " deselected") ||
		    strstr(text, "no tests ran"))
			scan_cases_counted(scan, 0);
	}
}

static void end_session(struct state *state, struct scan *scan)
{
	vec_foreach(early, &state->early)
		if (!map_find(&state->reported, early->function ?: ""))
			draft_emit(scan, early);
	findings_release(&state->early);
	map_release(&state->reported);
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line->text;

	if (state->in_sections)
		return feed_sections(state, line, scan);
	if (form_match_any(text, LIST_OF("={*}= FAILURES ={*}", "={*}= ERRORS ={*}"), NULL)) {
		state->in_sections = true;
		return PARSE_OPEN;
	}
	if (form_match(text, "={*} test session starts ={*}", NULL)) {
		end_session(state, scan);
		state->session_line = line->number;
		return PARSE_DONE;
	}
	read_cases(text, scan);
	/* Tracebacks that passing tests logged. */
	if (state->session_line && form_match(text, "={*}= {number} passed{*} in {*}=", NULL) &&
	    !strstr(text, " error")) {
		emitted_excuse(scan, "exception", state->session_line);
		return PARSE_DONE;
	}
	return read_summary(state, line, scan) || read_progress(state, line) ? PARSE_DONE
									     : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	if (cut && state->finding.kind && !state->finding.type && !state->traceback.type)
		draft_cut_off(&state->finding, "exception");
	end_section(state, scan);
	state->in_sections = false;
}

static void finish(void *state, struct scan *scan)
{
	end_session(state, scan);
}

const struct parser parser_pytest = {
	.triggers = TRIGGERS("= FAILURES =", "= ERRORS =", "FAILED ", "ERROR ",
			     " session starts =", " passed in ", " passed, ", " skipped in ",
			     " deselected in ", "no tests ran in ", " PASSED ", " SKIPPED "),
	.state_size = sizeof(struct state),
	.patience = 1000000,
	.feed = feed,
	.close = close_report,
	.finish = finish,
};
