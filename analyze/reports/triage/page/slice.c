#include "analyze/reports/triage/page/parts.h"
#include "base/text.h"

#define SLICE_LIMIT 8
#define TOOLTIP_WIDTH 100

const char *page_cause_class(const struct triage *triage, const struct cause *cause)
{
	static const char *const colours[] = { "c1", "c2", "c3", "c4", "c5", "c6", "c7" };
	size_t rank = triage_rank(triage, cause);

	if (cause->infrastructure)
		return "infrastructure";
	return rank < ARRAY_SIZE(colours) ? colours[rank] : "c-other";
}

static int compare_slices(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	if (a->cause && b->cause)
		return a->cause < b->cause ? -1 : 1;
	if (a->cause || b->cause)
		return a->cause ? -1 : 1;
	return (int)b->status - (int)a->status;
}

void slices_add_run(struct slices *slices, const struct triage *triage, size_t run)
{
	struct slice wanted = { triage->cause_of_run[run], triage_run(triage, run)->status, 1 };

	/* Past the limit, the causes of a slice are no longer told apart. */
	if (slices->count >= SLICE_LIMIT)
		wanted.cause = NULL;
	vec_foreach(slice, slices) {
		if (slice->status == wanted.status &&
		    (slice->cause == wanted.cause || slice->cause == triage->cause_of_run[run])) {
			slice->count++;
			return;
		}
	}
	vec_push(slices, wanted);
	vec_sort(slices, compare_slices);
}

void slices_release(struct slices *slices)
{
	vec_release(slices);
}

void page_add_slice(struct buf *out, const struct triage *triage, const struct slice *slice)
{
	const struct cause *cause = slice->cause;
	const char *status = run_status_name(slice->status);

	if (!cause) {
		markup_printf(out,
			      "<i class=\"slice %s\" style=\"flex-grow:%zu\" title=\"%zu %s\"></i>",
			      status, slice->count, slice->count, status);
		return;
	}
	cleanup_free char *title = text_clipped(cause->failure->title, TOOLTIP_WIDTH);

	markup_printf(out,
		      "<a class=\"slice %s\" style=\"flex-grow:%zu\" href=\"#cause-%s\" "
		      "data-cause=\"%s\" tabindex=\"-1\" title=\"%zu × %s\"></a>",
		      page_cause_class(triage, cause), slice->count, cause->id, cause->id,
		      slice->count, title);
}
