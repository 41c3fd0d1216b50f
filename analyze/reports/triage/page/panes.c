/* A cause's stacks, log and runs. Each pane is a <details>, which triage.js turns into a tab. */
#include "analyze/logs/finding/frames.h"
#include "analyze/reports/triage/page/parts.h"
#include "base/path.h"
#include "base/text.h"

#define FRAME_LIMIT 12
#define RUN_LIMIT 200

static char *frame_place(const struct cause_detail *detail, const struct frame *frame)
{
	if (!frame->file)
		return frame->module && frame->function ? xstrdup(path_basename(frame->module))
							: NULL;
	cleanup_free char *path = cause_detail_source_path(detail, frame->file);

	return format_place(path, frame->line);
}

static void add_frame(struct buf *out, const struct cause_detail *detail, const struct frame *frame)
{
	cleanup_free char *name = frame_name(frame);
	cleanup_free char *place = frame_place(detail, frame);

	if (frame_is_user(frame))
		markup_printf(out, "<li title=\"%s\"><b>%s</b> <span>%s</span></li>\n", place, name,
			      place ? path_basename(place) : NULL);
	else
		markup_printf(out, "<li class=library title=\"%s\">%s</li>\n", place, name);
}

/* Without the runtime's frames that lie below the last of the user's, such as _start. */
static size_t count_telling_frames(const struct stack *stack)
{
	for (size_t count = stack->count; count > 0; count--)
		if (frame_is_user(&stack->items[count - 1]))
			return count;
	return stack->count;
}

static void add_stack(struct buf *out, const struct cause_detail *detail, const struct stack *stack)
{
	size_t count = count_telling_frames(stack);

	markup_printf(out, "<div class=\"stack\"><h4 title=\"%s\">%s</h4><ol>\n", stack->heading,
		      stack->role);
	for (size_t i = 0; i < MIN_OF(count, FRAME_LIMIT); i++)
		add_frame(out, detail, &stack->items[i]);
	if (count > FRAME_LIMIT)
		markup_printf(out, "<li class=library>and %zu more</li>",
			      count - FRAME_LIMIT + stack->dropped);
	buf_add_str(out, "</ol></div>\n");
}

/* A crash has its stacks in a finding of their own, beside the one that names it. */
static const struct finding *finding_with_stacks(const struct cause_detail *detail)
{
	const struct analysis *analysis = &detail->analysis;

	if (detail->finding && (detail->finding->stacks.count || analysis->failures.count > 1))
		return detail->finding->stacks.count ? detail->finding : NULL;
	vec_foreach(finding, &analysis->findings)
		if (finding->stacks.count && !finding_fails(finding))
			return finding;
	return NULL;
}

void page_add_stacks(struct buf *out, const struct cause_detail *detail)
{
	const struct finding *finding = finding_with_stacks(detail);

	if (!finding)
		return;
	buf_add_str(out,
		    "<details class=\"pane\"><summary>Stacks</summary><div class=\"stacks\">\n");
	vec_foreach(stack, &finding->stacks)
		if (stack->count)
			add_stack(out, detail, stack);
	buf_add_str(out, "</div></details>\n");
}

void page_add_log(struct buf *out, const struct cause_detail *detail)
{
	const struct finding *finding = detail->finding;
	size_t number = detail->excerpt_line;

	if (detail->excerpt.count == 0)
		return;
	buf_add_str(out, "<details class=\"pane\"><summary>Log</summary><pre class=\"log\">");
	strv_foreach(line, &detail->excerpt) {
		markup_printf(out, "<span%s data-line=\"%zu\">%s\n</span>",
			      finding && finding->first_line == number ? " class=marked" : "",
			      number, line);
		number++;
	}
	buf_add_str(out, "</pre></details>\n");
}

static void add_occurrence(struct buf *out, const struct run_summary *run,
			   const struct run_failure *failure)
{
	cleanup_free char *duration = format_seconds(run->duration);
	cleanup_strv struct strv facts = { 0 };

	strv_extend(&facts, &run->labels);
	if (run->seed)
		env_set(&facts, "seed", run->seed);
	if (failure->time)
		strv_push_owned(&facts, xasprintf("at %s", failure->time));
	cleanup_free char *labels = strv_join(&facts, " ");

	markup_printf(out,
		      "<tr><td>%s%s%s</td><td class=\"muted\">%s</td><td class=\"number\">%s</td>"
		      "<td><code>%s</code></td></tr>\n",
		      run->name, failure->test ? ": " : "", failure->test, labels,
		      run->duration > 0 ? duration : "", run_path(run));
}

void page_add_runs(struct buf *out, const struct triage *triage, const struct cause *cause)
{
	const struct occurrences *all = &cause->occurrences;

	buf_add_str(out,
		    "<details class=\"pane\"><summary>Runs</summary><div class=\"runs\"><table>\n"
		    "<thead><tr><th>Test</th><th>Labels</th><th class=\"number\">Took</th>"
		    "<th>Record</th></tr></thead>\n");
	for (size_t i = 0; i < MIN_OF(all->count, RUN_LIMIT); i++)
		add_occurrence(out, triage_run(triage, all->items[i].run), all->items[i].failure);
	buf_add_str(out, "</table>\n");
	if (all->count > RUN_LIMIT)
		markup_printf(out, "<p class=\"muted\">And %zu more, which --json lists.</p>\n",
			      all->count - RUN_LIMIT);
	buf_add_str(out, "</div></details>\n");
}
