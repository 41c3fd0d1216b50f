#include "analyze/reports/ranking/clues.h"

#include "analyze/logs/finding/frames.h"

#define FRAMES_PER_STACK 16
/* Where memory was freed or allocated says a little less than where it went wrong. */
#define LATER_STACK_STRENGTH 0.75

/* A crash is often far from its cause, whereas the commit that brought a failure must hold it. */
static const struct {
	const char *name;
	double weight;
} clue_kinds[CLUE_KIND_COUNT] = {
	[CLUE_STACK] = { "stack", 0.5 },
	[CLUE_INJECTION] = { "injection", 0.5 },
	[CLUE_COMMIT] = { "commit", 1 },
};

double clue_kind_weight(enum clue_kind kind)
{
	return clue_kinds[kind].weight;
}

const char *clue_kind_name(enum clue_kind kind)
{
	return clue_kinds[kind].name;
}

void clues_add_stack(struct clues *clues, enum clue_kind kind, const struct stack *stack,
		     const char *name, double strength)
{
	int depth = 0;

	vec_foreach(frame, stack) {
		if (!frame_is_user(frame) || !(frame->function || frame->file))
			continue;
		if (++depth > FRAMES_PER_STACK)
			break;
		struct clue clue = {
			.kind = kind,
			.strength = strength / depth,
			.file = frame->line ? xstrdup_or_null(frame->file) : NULL,
			.line = frame->line,
			.function = xstrdup_or_null(frame->function),
			.source = depth == 1 ? xasprintf("the top of %s", name)
					     : xasprintf("frame %d of %s", depth, name),
		};

		vec_push(clues, clue);
	}
}

bool clues_add_finding(struct clues *clues, enum clue_kind kind, const struct finding *finding)
{
	size_t before = clues->count;

	vec_foreach(stack, &finding->stacks) {
		cleanup_free char *name = kind == CLUE_INJECTION
						  ? xstrdup("the injected fault's call path")
						  : xasprintf("the %s stack", stack->role);

		clues_add_stack(clues, kind, stack, name,
				stack == finding->stacks.items ? 1 : LATER_STACK_STRENGTH);
	}
	if (clues->count == before && finding->file && finding->line) {
		struct clue clue = {
			.kind = kind,
			.strength = 1,
			.file = xstrdup(finding->file),
			.line = finding->line,
			.function = xstrdup_or_null(finding->function),
			.source = xstrdup("the line that reported the failure"),
		};

		vec_push(clues, clue);
	}
	return clues->count > before;
}

void clues_release(struct clues *clues)
{
	vec_foreach(clue, clues) {
		free(clue->file);
		free(clue->function);
		free(clue->source);
	}
	vec_release(clues);
}
