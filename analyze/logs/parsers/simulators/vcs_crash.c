/* A crash of VCS, or of the C code that it called. VCS has gdb print the stack. */
#include "analyze/logs/parsers/common/draft.h"

static const char *const *const headlines =
	LIST_OF("{*}An unexpected termination has occurred in {*} due to a signal: {words}",
		"{*}An unexpected termination has occurred in {*} because of a {words}");

static bool read_frame(struct finding *finding, const char *text)
{
	struct fields head, place;

	if (!form_match_any(text, LIST_OF("#{number}{_}0x{hex} in {text}", "#{number} {_}{text}"),
			    &head) ||
	    !form_match_any(head.text.start,
			    LIST_OF("{function} ({*}) at {path}:{line}",
				    "{function} ({*}) from {id}", "{function} ({*}"),
			    &place))
		return false;

	struct stack *stack =
		finding_last_stack(finding) ?: finding_add_stack(finding, "signal", true);
	struct frame frame = {
		.function = function_name_clean(place.function.start, place.function.length),
		.file = span_copy(place.file),
		.line = span_number(place.line),
		.module = span_copy(place.id),
		.address = span_hex(head.hex),
	};

	/* VCS's own functions have scrambled names. Above the first are only its calls to run gdb.
	 */
	frame.library = str_starts(frame.function ?: "", "SNPSle_");
	if (frame.library && stack->count && !stack->items[0].library)
		vec_foreach(above, stack)
			above->library = true;
	stack_add_frame(stack, &frame);
	return true;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct finding *finding = state;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (form_match_any(text, headlines, &fields)) {
		if (finding->kind)
			return PARSE_ENDED;
		finding->kind = "hdl";
		finding->fatal = true;
		draft_fill(finding, &fields);
		return PARSE_OPEN;
	}
	if (!finding->kind)
		return PARSE_IGNORED;
	if (!finding->check && str_starts(text, "During ")) {
		finding->check = xstrdup(text);
		finding_add_message(finding, text);
		return PARSE_OPEN;
	}
	if (finding->stacks.count && (!*text || str_starts(text, "#0 ")))
		return PARSE_ENDED;
	return read_frame(finding, text) ? PARSE_OPEN : PARSE_IGNORED;
}

static void close_report(void *state, bool cut, struct scan *scan)
{
	struct finding *finding = state;
	const struct stack *stack = finding_last_stack(finding);

	(void)cut;
	/* With no place, it fits any crash, as "TEST FAILED" fits any failure. */
	if (finding->kind && !finding->check && !(stack && stack_user_frame(stack)))
		finding->weight = WEIGHT_VERDICT;
	draft_emit(scan, finding);
}

const struct parser parser_vcs_crash = {
	.triggers = TRIGGERS("An unexpected termination has occurred in "),
	.state_size = sizeof(struct finding),
	.feed = feed,
	.close = close_report,
};
