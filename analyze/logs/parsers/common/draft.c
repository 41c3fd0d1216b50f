#include "analyze/logs/parsers/common/draft.h"

static void fill(char **slot, struct span value)
{
	if (!*slot)
		*slot = span_copy(value);
}

void draft_fill(struct finding *finding, const struct fields *fields)
{
	fill(&finding->type, fields->type);
	fill(&finding->function, fields->function);
	fill(&finding->message, fields->text);
	if (!finding->line && fields->file.length) {
		str_replace(&finding->file, span_copy(fields->file));
		finding->line = span_number(fields->line);
	}
}

void draft_add_frame(struct stack *stack, const struct fields *fields, bool library)
{
	struct frame frame = {
		.function = span_copy(fields->function),
		.file = span_copy(fields->file),
		.line = span_number(fields->line),
		.column = span_number(fields->column),
		.library = library,
	};

	stack_add_frame(stack, &frame);
}

void draft_place(struct finding *finding, const struct stack *stack)
{
	vec_foreach(frame, stack) {
		if (frame->library || !frame->file)
			continue;
		str_replace(&finding->file, xstrdup(frame->file));
		finding->line = frame->line;
		return;
	}
}

void draft_reverse_frames(struct stack *stack)
{
	for (size_t i = 0; i < stack->count / 2; i++) {
		struct frame outer = stack->items[i];

		stack->items[i] = stack->items[stack->count - 1 - i];
		stack->items[stack->count - 1 - i] = outer;
	}
}

void draft_set_text(struct finding *finding, const char *key, struct span value)
{
	cleanup_free char *text = span_copy(value);

	if (text)
		finding_set_detail(finding, key, json_text(text));
}

void draft_set_number(struct finding *finding, const char *key, struct span value)
{
	if (value.length)
		finding_set_detail(finding, key, json_integer(span_number(value)));
}

void draft_cut_off(struct finding *finding, const char *missing)
{
	finding_set_damage(finding, "it is cut off before its %s", missing);
}

void draft_emit(struct scan *scan, struct finding *finding)
{
	if (finding->kind)
		scan_emit(scan, finding);
	finding_release(finding);
}

void draft_close(void *state, bool cut, struct scan *scan)
{
	(void)cut;
	draft_emit(scan, state);
}

bool emitted_any(struct scan *scan, const char *kind, const char *function)
{
	vec_foreach(finding, scan_findings(scan))
		if (str_equal(finding->kind, kind) &&
		    (!function || str_equal(finding->function, function)))
			return true;
	return false;
}

bool emitted_failure_after(struct scan *scan, const char *kind, uint64_t after_line)
{
	vec_foreach(finding, scan_findings(scan))
		if (finding->first_line > after_line && finding_fails(finding) &&
		    (!kind || str_equal(finding->kind, kind)))
			return true;
	return false;
}

void emitted_excuse(struct scan *scan, const char *kind, uint64_t after_line)
{
	vec_foreach(finding, scan_findings(scan))
		if (finding->first_line > after_line && !finding->fatal &&
		    str_equal(finding->kind, kind))
			finding->weight = WEIGHT_CONTEXT;
}

void emitted_mark_expected(struct scan *scan, const char *kind, uint64_t after_line)
{
	vec_foreach(finding, scan_findings(scan))
		if (finding->first_line > after_line && finding_fails(finding) &&
		    str_equal(finding->kind, kind))
			finding_mark_expected(finding);
}
