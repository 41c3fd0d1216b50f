/* Exceptions of the JVM and of Android, with their causes. */
#include "analyze/logs/parsers/languages/thrown.h"

struct state {
	struct thrown thrown;
	uint64_t fatal_line; /* of Android's "FATAL EXCEPTION" */
};

static const char *const *const libraries =
	LIST_OF("java.{*}", "javax.{*}", "jdk.{*}", "sun.{*}", "com.sun.{*}", "kotlin.{*}",
		"kotlinx.{*}", "scala.{*}", "android.{*}", "com.android.{*}", "org.junit.{*}",
		"junit.{*}", "org.opentest4j.{*}", "org.assertj.{*}", "org.hamcrest.{*}",
		"org.testng.{*}", "org.gradle.{*}", "org.apache.maven.{*}");

static bool match_throwable(const char *text, struct fields *fields)
{
	if (!form_match_any(text, LIST_OF("{type}: {text}", "{type}:", "{type}"), fields))
		return false;

	cleanup_free char *type = span_copy(fields->type);

	return strchr(type, '.') && (strstr(type, "Exception") || str_ends(type, "Error") ||
				     str_ends(type, "Failure") || str_ends(type, "Throwable"));
}

static bool read_frame(struct thrown *thrown, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("at {scope}({file}:{line}){*}", "at {scope}(Native Method){*}",
				    "at {scope}(Unknown Source{*}", "at {scope}({file}.java)"),
			    &fields))
		return false;

	/* A class loader and a module may come first, as in "app//" and "java.base/". */
	cleanup_free char *qualified = span_copy(fields.function);
	const char *slash = strrchr(qualified, '/');
	const char *name = slash && !str_starts(slash, "/0x") ? slash + 1 : qualified;

	fields.function = span_of(name);
	if (!fields.line.length)
		fields.file = span_of(NULL);
	thrown_add_frame(thrown, "java", &fields, form_match_any(name, libraries, NULL));
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct thrown *thrown = &state->thrown;
	const char *text = line_body(line);
	bool open = thrown->finding.kind;
	struct fields fields;

	(void)scan;
	if ((open || thrown_is_near(thrown, line->number)) && read_frame(thrown, text))
		return PARSE_OPEN;
	if (open &&
	    form_match_any(text, LIST_OF("Caused by: {text}", "Suppressed: {text}"), &fields)) {
		thrown_add_cause(thrown, fields.text.start);
		return PARSE_OPEN;
	}
	if (open && form_match(text, "... {number} {*}", NULL))
		return PARSE_OPEN;
	if (str_starts(text, "FATAL EXCEPTION"))
		state->fatal_line = line->number;

	bool uncaught = form_match_any(text,
				       LIST_OF("{*}Exception in thread \"{id}\" {type}: {text}",
					       "{*}Exception in thread \"{id}\" {type}"),
				       &fields);

	if (!uncaught && !match_throwable(text, &fields))
		return PARSE_IGNORED;
	if (open)
		return PARSE_ENDED;
	thrown_remember(thrown, &fields, line->number);
	thrown->finding.fatal = span_is(fields.id, "main") ||
				(state->fatal_line && line->number - state->fatal_line < 4);
	if (!uncaught)
		return PARSE_IGNORED;
	/* An OutOfMemoryError may have no frames at all. */
	thrown->finding.kind = "exception";
	thrown->finding.weight = WEIGHT_FAILURE;
	draft_set_text(&thrown->finding, "language", span_of("java"));
	draft_set_text(&thrown->finding, "thread", fields.id);
	return PARSE_OPEN;
}

const struct parser parser_java = {
	.triggers = TRIGGERS("Exception", "FATAL EXCEPTION", "Error: ", "java.lang.",
			     "ComparisonFailure", ".java:", "(Native Method)",
			     ".scala:", "(Unknown Source"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = thrown_close,
	.finish = thrown_finish,
};
