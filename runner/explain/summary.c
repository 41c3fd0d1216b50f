#include "runner/explain/summary.h"

#include "analyze/compare/run/failures.h"
#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/explain/answers.h"
#include "runner/explain/cause.h"

#define MOST_PLACES 3

const char *conclusion_name(enum conclusion conclusion)
{
	static const char *const names[] = { [CONCLUSION_EXPLAINED] = "explained",
					     [CONCLUSION_REPRODUCED] = "reproduced",
					     [CONCLUSION_NOT_REPRODUCED] = "not reproduced",
					     [CONCLUSION_INCONCLUSIVE] = "inconclusive" };

	return names[conclusion];
}

static void add_place(const struct record *record, const char *role, const struct frame *frame,
		      struct places *places)
{
	const char *below = path_under(frame->file, record->workspace ?: "/");
	cleanup_free char *place = format_place(below ?: frame->file, frame->line);
	char *text = frame->function ? xasprintf("%s in %s (%s)", role, frame->function, place)
				     : xasprintf("%s at %s", role, place);

	vec_push(places, (struct place_of_failure){ text, *frame });
}

/* A plain crash leaves no stack in its record, but the replay has taken one. */
static const struct finding *finding_to_show(const struct investigation *investigation)
{
	const struct finding *primary = investigation->loaded->analysis.primary;

	vec_foreach(finding, &investigation->replayed.analysis.findings)
		if (finding_is_taken_crash(finding) && (!primary || primary->stacks.count == 0))
			return finding;
	return primary;
}

static void find_places(const struct investigation *investigation, struct places *places)
{
	const struct record *record = &investigation->loaded->record;
	const struct finding *finding = finding_to_show(investigation);

	if (!finding)
		return;
	vec_foreach(stack, &finding->stacks) {
		const struct frame *frame = stack_user_frame(stack);

		if (frame && frame->file && places->count < MOST_PLACES)
			add_place(record, finding->stacks.count > 1 ? stack->role : "failed", frame,
				  places);
	}
	if (places->count == 0 && finding->file)
		add_place(record, "failed",
			  &(struct frame){ .function = finding->function,
					   .file = finding->file,
					   .line = finding->line },
			  places);
}

/* A pinned record fails every time, and a minimized one soonest. */
static const char *record_to_debug(const struct investigation *investigation)
{
	static const enum step_kind writers[] = { STEP_PIN, STEP_WHY, STEP_MINIMIZE };

	array_foreach(kind, writers) {
		const char *dir = json_get_string(step_result(investigation, *kind), "record");

		if (dir)
			return dir;
	}
	return investigation->run;
}

/* gdb is of use for the project's own native program, and not for a script or a simulator. */
static char *debug_command(const struct investigation *investigation)
{
	const struct record *record = &investigation->loaded->record;
	const struct entry *program = manifest_find(&record->manifest, record->program.path ?: "");
	bool is_native = record->program.build_id && !(program && program->system);
	cleanup_free char *dir = path_for_display(record_to_debug(investigation));
	cleanup_free char *quoted = shell_quote(dir);

	return xasprintf("refail replay %s %s", quoted, is_native ? "--gdb" : "--shell");
}

static char *describe_no_cause(const struct investigation *investigation)
{
	const struct finding *infrastructure = investigation->loaded->analysis.infrastructure;

	if (infrastructure)
		return xasprintf("the infrastructure is the likely cause: %s",
				 infrastructure->title);
	return xstrdup(step_says(investigation, STEP_WHY, "unexplained")
			       ? "nothing that was varied decides it, so look at the code"
			       : "no cause was found in the time given");
}

static char *describe_no_failure(const struct investigation *investigation)
{
	const char *reason = json_get_string(step_result(investigation, STEP_REPLAY), "reason");

	if (step_says(investigation, STEP_REPLAY, "passed"))
		return xstrdup(
			"a faithful replay passes, so the failure is rare or needs something outside the record");
	if (step_says(investigation, STEP_REPLAY, "different"))
		return xasprintf("it fails in another way: %s", reason);
	return xstrdup(reason ?: "the first replay did not end");
}

static void conclude(const struct investigation *investigation, struct summary *out)
{
	const json_t *replay = step_result(investigation, STEP_REPLAY);

	out->headline = cause_describe(investigation);
	if (out->headline) {
		out->conclusion = CONCLUSION_EXPLAINED;
	} else if (investigation_reproduced(investigation) ||
		   step_says(investigation, STEP_PIN, "pinned")) {
		out->conclusion = CONCLUSION_REPRODUCED;
		out->headline = describe_no_cause(investigation);
	} else {
		out->conclusion = !replay || step_says(investigation, STEP_REPLAY, "inconclusive")
					  ? CONCLUSION_INCONCLUSIVE
					  : CONCLUSION_NOT_REPRODUCED;
		out->headline = describe_no_failure(investigation);
	}
}

void summary_make(const struct investigation *investigation, struct summary *out)
{
	conclude(investigation, out);
	find_places(investigation, &out->places);
	for (enum step_kind kind = 0; kind < STEP_COUNT; kind++) {
		const struct step_outcome *step = &investigation->steps[kind];
		struct summary_row *row = &out->rows[kind];

		*row = (struct summary_row){ .label = answer_label(kind),
					     .is_skipped = step->skipped != NULL,
					     .command = step->command };
		if (step->skipped)
			strv_push_owned(&row->lines, xasprintf("skipped: %s", step->skipped));
		else
			answer_describe(investigation, kind, &row->lines);
	}
	out->debug_command = debug_command(investigation);
}

void summary_release(struct summary *summary)
{
	free(take_ptr(summary->headline));
	vec_foreach(place, &summary->places)
		free(place->text);
	vec_release(&summary->places);
	array_foreach(row, summary->rows)
		strv_release(&row->lines);
	free(take_ptr(summary->debug_command));
}
