#include "analyze/logs/parsers/harnesses/tap_details.h"

#include "analyze/logs/parsers/common/draft.h"
#include "analyze/logs/parsers/common/values.h"

static void read_location(struct finding *finding, const char *text, const char *const *forms)
{
	struct fields fields;

	if (!form_match_any(text, forms, &fields))
		return;
	draft_fill(finding, &fields);
	if (!finding->line)
		finding->line = span_number(fields.line);
	finding->weight = WEIGHT_FAILURE;
}

bool tap_read_comment(struct finding *finding, const char *text)
{
	struct fields fields;

	read_location(finding, text,
		      LIST_OF("{*}in test file {path}, line {line})", "at {path} line {line}.",
			      "Failed test at {path} line {line}."));
	if (form_match(text, "`{text}' failed{*}", &fields) && !finding->check)
		finding->check = span_copy(fields.text);
	else if (form_match_any(text, LIST_OF("got: {text}", "expected: {text}"), &fields))
		values_add(finding, fields.text.start);
	else
		return form_match_any(text, LIST_OF("{*}in test file {*}", "Failed test {*}"),
				      NULL);
	finding_add_message(finding, text);
	return true;
}

void tap_read_yaml(struct tap_yaml *yaml, struct finding *finding, const char *text)
{
	struct fields fields;

	if (yaml->error_follows)
		finding_add_message(finding, text);
	yaml->error_follows = form_match(text, "error: |{*}", NULL);
	if (form_match_any(text, LIST_OF("actual: {text}", "expected: {text}"), &fields))
		values_add(finding, fields.text.start);
	if (str_equal(text, "failureType: 'subtestsFailed'"))
		yaml->only_subtests_failed = true;
	if (form_match_any(text, LIST_OF("name: '{type}'", "error: '{text}'", "message: {text}"),
			   &fields))
		draft_fill(finding, &fields);
	read_location(finding, text,
		      LIST_OF("location: '{path}:{line}:{column}'",
			      "at: {*}({path}:{line}:{column})", "file: {path}", "line: {line}"));
}
