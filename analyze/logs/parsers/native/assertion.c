/* A failed assert(), as each C library and the C++ libraries and loggers word it. */
#include "analyze/logs/parsers/common/draft.h"

static const char *const *const forms = LIST_OF(
	/* glibc, with and without the program's name, and libstdc++ */
	"{*}: {file}:{line}: {function}: Assertion `{text}' failed{*}",
	"{*}: {path}:{line}: {function}: Assertion `{text}' failed{*}",
	"{path}:{line}: {function}: Assertion `{text}' failed{*}",
	"{*}: {path}:{line}: Assertion `{text}' failed{*}",
	"{path}:{line}: {function}: Assertion '{text}' failed.",
	/* macOS and FreeBSD, musl, and Windows */
	"{*}Assertion failed: ({text}), function {function}, file {path}, line {line}.",
	"{*}Assertion failed: {text} ({file}: {function}: {line})",
	"{*}Assertion failed: {text}, file {path}, line {line}",
	/* Android, and its crash reporter */
	"Abort message: '{path}:{line}: {function}: assertion \"{text}\" failed'",
	"{path}:{line}: {function}: assertion \"{text}\" failed",
	/* newlib, NetBSD and OpenBSD */
	"{*}assertion \"{text}\" failed: file \"{path}\", line {line}, function: {function}",
	"{*}assertion \"{text}\" failed: file \"{path}\", line {line}, function \"{function}\"",
	/* libc++, systemd, glog and Abseil, and Chromium */
	"{file}:{line}: {*}assertion {text} failed: {*}",
	"{*}Assertion '{text}' failed at {file}:{line}, function {function}(). Aborting.",
	"F{number} {*} {file}:{line}] Check failed: {text}",
	"[{*}FATAL:{file}({line})] Check failed: {text}",
	"[{*}FATAL:{file}:{line}] Check failed: {text}");

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct finding finding = { .kind = "assert", .fatal = true };
	const char *text = line_body(line);
	struct fields fields;

	(void)state;
	if (!form_match_any(text, forms, &fields))
		return PARSE_IGNORED;
	if (str_starts(text, "Abort message: ") && emitted_any(scan, "assert", NULL))
		return PARSE_DONE;
	if (fields.function.length)
		finding.function =
			function_name_clean(fields.function.start, fields.function.length);
	finding.check = span_copy(fields.text);
	/* Its numbers are source code, so two assertions that differ only in them stay apart. */
	if (!strstr(text, "Check failed: "))
		finding.cause = span_copy(fields.text);
	draft_fill(&finding, &fields);
	draft_emit(scan, &finding);
	return PARSE_DONE;
}

const struct parser parser_assertion = {
	.triggers = TRIGGERS("Assertion `", "Assertion '", "Assertion failed: ", "assertion \"",
			     ": assertion ", "Hardening assertion ", "] Check failed: "),
	.feed = feed,
};
