/* What hand-written test benches and scripts print: "ERROR: …" and "TEST FAILED". */
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/scan/parser.h"
#include "analyze/logs/scan/scan.h"
#include "base/text.h"

#define TITLE_WIDTH 200
#define LEAD_IN_WORDS 4

struct state {
	bool in_ctest;
};

/* Past a time or a tag before the message: "[150]", "@150", "150 ns:", "t=150", "tb.dut:", "***".
 */
static const char *skip_lead_word(const char *at)
{
	const char *end = at + strcspn(at, " \t");

	if (*at == '[' || *at == '(')
		return (end = strchr(at, *at == '[' ? ']' : ')')) ? end + 1 + (end[1] == ':')
								  : NULL;
	if (str_starts(at, "KERNEL: ")) /* what Riviera puts before a test bench's output */
		return end;
	if (strchr("*!=-#>", *at))
		return at + strspn(at, "*!=-#>");
	if (is_digit(*at) || *at == '@' || shape_skip(at, "*=#"))
		return shape_skip(end, " as:") ?: shape_skip(end, " as ") ?: end;
	return end[-1] == ':' && strpbrk(at, "._") && strpbrk(at, "._") < end ? end : NULL;
}

/* "ERROR" or "FATAL" if the line reports one, and does not count, quote or name it. */
static const char *severity_of(const char *at)
{
	static const char *const severities[] = { "ERROR", "FATAL" };

	for (int words = 0; at && *at && words <= LEAD_IN_WORDS; words++, at = skip_lead_word(at)) {
		at += strspn(at, " \t");
		array_foreach(severity, severities) {
			const char *rest = str_after(at, *severity);

			rest = rest ? shape_skip(rest, " ERROR") ?: rest : NULL;
			rest = shape_skip(rest, ": _") ?: shape_skip(rest, " \\at time ") ?:
			       shape_skip(rest, " @");
			/* "ERROR: 0" is a row of a summary. */
			if (rest && *(shape_skip(rest, "#") ?: rest))
				return *severity;
		}
		if (!*at)
			break;
	}
	return NULL;
}

static bool says_test_failed(const char *text)
{
	const char *at = strstr(text, "TEST FAILED");
	const char *before = at;

	if (!at || is_alnum(at[strlen("TEST FAILED")]) ||
	    shape_skip(at, "TEST FAILED_:_0") == strchr(at, '\0'))
		return false;
	while (before > text && before[-1] == ' ')
		before--;
	/* Not "0 TEST FAILED", "NO TEST FAILED", nor a command or a pattern that quotes the words.
	 */
	return (at == text || (!is_alnum(at[-1]) && !strchr("\"'`^|", at[-1]))) &&
	       !str_starts(text, "+ ") && !(before - text >= 2 && str_starts(before - 2, "NO ")) &&
	       !(before > text && before[-1] == '0' && (before - 1 == text || before[-2] == ' '));
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	const char *text = line->text + strspn(line->text, " \t");
	const char *severity = line->kernel ? NULL : severity_of(text);
	struct finding finding = { .kind = KIND_ERROR };
	struct state *state = opaque;

	state->in_ctest |= str_starts(text, "Test timeout computed");
	if (!severity && !says_test_failed(text))
		return PARSE_IGNORED;
	if (severity) {
		finding.type = xstrdup(severity);
	} else {
		finding = (struct finding){ .kind = "hdl", .weight = WEIGHT_VERDICT };
		finding.type = xstrdup("TEST FAILED");
	}
	finding_add_message(&finding, text);
	/* Outside ctest, "150: ERROR: …" begins with the simulated time. */
	if (!state->in_ctest && is_digit(line->source[0]) &&
	    shape_skip(line->whole, "#: ") == line->text)
		str_replace(&finding.message, xasprintf("%s: %s", line->source, finding.message));
	finding.check = xstrdup(finding.message);
	finding.title = text_clipped(finding.message, TITLE_WIDTH);
	scan_emit(scan, &finding);
	return PARSE_DONE;
}

const struct parser parser_generic = {
	.triggers = TRIGGERS("ERROR:", "ERROR at time", "ERROR @", "FATAL:", "FATAL at time",
			     "FATAL @", "TEST FAILED", "Test timeout computed"),
	.state_size = sizeof(struct state),
	.all_sources = true,
	.feed = feed,
};
