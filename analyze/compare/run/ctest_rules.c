#include "analyze/compare/run/ctest_rules.h"

#include "analyze/logs/rules/pattern.h"
#include "base/file.h"
#include "base/text.h"

#define LARGEST_OUTPUT (64 * MIB)

enum match {
	MATCH_UNKNOWN,
	MATCH_FOUND,
	MATCH_MISSING,
};

/* CMake has no classes such as \d and no counted repeats, and its "." takes a newline too. */
static char *from_cmake_syntax(const char *expression)
{
	struct buf out = { 0 };

	buf_add_str(&out, "(?s)");
	for (const char *at = expression; *at; at++) {
		const char *first = at + 1 + (*at == '[' && at[1] == '^');
		const char *end = *at == '[' && *first ? strchr(first + 1, ']') : NULL;

		if (end) {
			buf_add(&out, at, (size_t)(first - at));
			for (at = first; at <= end; at++)
				buf_printf(&out, strchr("\\[", *at) ? "\\%c" : "%c", *at);
			at = end;
		} else if ((*at == '\\' && at[1] && at++) || *at == '{') {
			buf_printf(&out, "\\x%02x", (unsigned char)*at);
		} else if (*at == '$') {
			buf_add_str(&out, "\\z");
		} else {
			buf_add_char(&out, *at);
		}
	}
	return buf_take(&out);
}

static enum match search(const char *expression, const struct buf *output)
{
	cleanup_free char *translated = expression ? from_cmake_syntax(expression) : NULL;
	struct pattern *pattern = NULL;

	if (!translated || pattern_compile(translated, &pattern, NULL) < 0)
		return MATCH_UNKNOWN;
	bool found = pattern_matches(pattern, buf_str(output), output->length);
	enum match match = found		      ? MATCH_FOUND
			   : pattern_gave_up(pattern) ? MATCH_UNKNOWN
						      : MATCH_MISSING;

	pattern_free(pattern);
	return match;
}

/* CTest reads the output as lines, so the last one ends too, and none with a carriage return. */
static bool read_output(const struct record *record, struct buf *output)
{
	cleanup_free char *path = record_path(record, RECORD_LOG);
	size_t kept = 0;

	if (record->log_cut_short || file_read(path, LARGEST_OUTPUT, output, NULL) < 0)
		return false;
	for (size_t i = 0; i < output->length; i++)
		if (output->data[i] != '\r' || output->data[i + 1] != '\n')
			output->data[kept++] = output->data[i];
	if (kept)
		buf_set_length(output, kept);
	if (kept && output->data[kept - 1] != '\n')
		buf_add_char(output, '\n');
	return true;
}

void ctest_rules_apply(const struct record *record, struct analysis *analysis)
{
	const char *pass = record->settings.ctest_pass, *fail = record->settings.ctest_fail;
	const struct outcome *outcome = &analysis->outcome;
	cleanup_buf struct buf output = { 0 };

	if (!(pass || fail) || outcome->ending != ENDING_EXIT ||
	    outcome->status == STATUS_SKIPPED || !read_output(record, &output))
		return;
	enum match passes = search(pass, &output);

	if (search(fail, &output) == MATCH_FOUND) {
		analysis->broken_rule = xasprintf("the output matches '%s'", fail);
	} else if (passes == MATCH_MISSING) {
		analysis->broken_rule = xasprintf("the output does not match '%s'", pass);
	} else if (passes == MATCH_FOUND && outcome->status != 0) {
		analysis->status_is_expected = true;
		vec_foreach(finding, &analysis->findings)
			if (finding_fails(finding))
				finding_mark_expected(finding);
	}
}
