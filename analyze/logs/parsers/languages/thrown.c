#include "analyze/logs/parsers/languages/thrown.h"

/* An assertion's message may hold a long diff. */
#define MESSAGE_DISTANCE 60

void thrown_remember(struct thrown *thrown, const struct fields *fields, uint64_t line_number)
{
	struct finding *finding = &thrown->finding;

	finding_release(finding);
	finding->type = span_copy(fields->type);
	finding->message = span_copy(fields->text);
	finding->check = span_copy(fields->text);
	finding->first_line = line_number;
	finding->weight = WEIGHT_CONTEXT;
}

bool thrown_is_near(const struct thrown *thrown, uint64_t line_number)
{
	return thrown->finding.type && line_number - thrown->finding.first_line <= MESSAGE_DISTANCE;
}

void thrown_add_frame(struct thrown *thrown, const char *language, const struct fields *fields,
		      bool library)
{
	struct finding *finding = &thrown->finding;

	if (!finding->stacks.count) {
		finding->kind = "exception";
		draft_set_text(finding, "language", span_of(language));
		finding_add_stack(finding, "raised", true);
	}
	draft_add_frame(finding_last_stack(finding), fields, library);
}

void thrown_add_cause(struct thrown *thrown, const char *text)
{
	struct finding *finding = &thrown->finding;

	if (!json_object_get(finding->details, "causes"))
		finding_set_detail(finding, "causes", json_array());
	if (finding->stacks.count < FINDING_STACK_LIMIT)
		json_append(json_object_get(finding->details, "causes"), json_text(text));
	finding_add_stack(finding, "cause", false)->heading = xstrdup(text);
}

void thrown_close(void *opaque, bool cut, struct scan *scan)
{
	struct finding *finding = &((struct thrown *)opaque)->finding;
	const char *type = finding->type ?: "";

	(void)cut;
	if (finding->fatal || strstr(type, "Assertion") || strstr(type, "ComparisonFailure"))
		finding->weight = WEIGHT_FAILURE;
	if (str_ends(type, "StackOverflowError") ||
	    str_equal(finding->check, "Maximum call stack size exceeded"))
		finding->match = MATCH_RECURSION;
	draft_emit(scan, finding);
}

void thrown_finish(void *thrown, struct scan *scan)
{
	(void)scan;
	finding_release(&((struct thrown *)thrown)->finding);
}
