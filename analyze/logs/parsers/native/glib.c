/*
 * GLib's assertions and fatal messages. Under g_test each is printed twice, once as a TAP line,
 * and in either order.
 */
#include "analyze/logs/parsers/common/draft.h"
#include "analyze/logs/parsers/common/values.h"
#include "base/map.h"

#define ECHO_DISTANCE 10

struct state {
	uint64_t last_text; /* a hash */
	uint64_t last_line;
};

static bool read_assertion(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("{word}:ERROR:{file}:{line}:{function}: {text}",
				    "ERROR:{file}:{line}:{function}: {text}"),
			    &fields) ||
	    !form_match_any(fields.text.start,
			    LIST_OF("assertion failed{*}", "{*}should {*}", "child process {*}",
				    "std{word} of child process {*}"),
			    NULL))
		return false;
	finding->kind = "assert";
	finding->function = function_name_clean(fields.function.start, fields.function.length);
	draft_fill(finding, &fields);

	/* The values that were compared come after the expression. */
	struct fields parts;

	if (form_match(fields.text.start, "assertion failed ({text}): {id}", &parts)) {
		finding->check = span_copy(parts.text);
		values_add(finding, parts.id.start);
	} else {
		finding->check = span_copy(fields.text);
	}
	return true;
}

static bool read_message(struct finding *finding, const char *text)
{
	struct fields fields;
	bool fatal = form_match_any(
		text, LIST_OF("{id}-FATAL-{type}: {text}", "FATAL-{type}: {text}"), &fields);

	if (!fatal && !form_match_any(text,
				      LIST_OF("{*}({*}:{number}): {id}-{type} **: {text}",
					      "{*}** ({*}:{number}): {type} **: {text}"),
				      &fields))
		return false;

	/* A domain may hold dashes of its own: "GLib-GObject-CRITICAL". */
	cleanup_free char *words = span_copy(fields.type);
	const char *level = strrchr(words, '-') ? strrchr(words, '-') + 1 : words;
	struct fields timed;

	if (!str_in(level, LIST_OF("ERROR", "CRITICAL")) && !(fatal && str_equal(level, "WARNING")))
		return false;
	if (form_match(fields.text.start, "{number}:{number}:{number}.{number}: {text}", &timed))
		fields.text = timed.text;
	finding->kind = "glib";
	finding->type = xstrdup(level);
	finding->message = span_copy(fields.text);
	finding->check = span_copy(fields.text);
	if (!fatal && !str_equal(level, "ERROR"))
		finding->weight = WEIGHT_CONTEXT;
	return true;
}

/* If the echo is the one that tells that a message was fatal, the first learns it. */
static void amend(struct scan *scan, const struct finding *echo)
{
	vec_foreach(finding, scan_findings(scan)) {
		if (!echo->fatal || !str_equal(finding->kind, echo->kind) ||
		    !str_equal(finding->check, echo->check))
			continue;
		finding->weight = WEIGHT_FAILURE;
		finding->fatal = true;
	}
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	cleanup_finding struct finding finding = { 0 };
	struct state *state = opaque;
	const char *text = line_body(line);
	struct fields fields;
	bool verdict = form_match(text, "not ok {*} - {text}", &fields);

	text = verdict ? fields.text.start : str_after(text, "Bail out! ") ?: text;
	if (!read_assertion(&finding, text) && !read_message(&finding, text))
		return PARSE_IGNORED;
	finding.fatal = finding_fails(&finding);
	finding.quoted = line->commented;

	const char *message = finding.message ?: "";
	uint64_t hash = hash_bytes(message, strlen(message));

	if (hash == state->last_text && line->number - state->last_line < ECHO_DISTANCE) {
		amend(scan, &finding);
		*state = (struct state){ 0 };
	} else {
		*state = (struct state){ hash, line->number };
		finding.first_line = finding.last_line = line->number;
		draft_emit(scan, &finding);
	}
	return verdict ? PARSE_IGNORED : PARSE_DONE;
}

const struct parser parser_glib = {
	.triggers = TRIGGERS("ERROR:", "ERROR **: ", "CRITICAL **: ", "FATAL-"),
	.state_size = sizeof(struct state),
	.feed = feed,
};
