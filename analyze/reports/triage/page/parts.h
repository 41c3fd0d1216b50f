/* The parts of the triage page, each in a file of its own. triage.css explains the classes. */
#pragma once

#include "analyze/reports/markup/html.h"
#include "analyze/reports/triage/detail.h"
#include "analyze/reports/triage/last_replay.h"

/* The causes after so many, and the infrastructure's after so many, are left off the page. */
#define PAGE_CAUSE_LIMIT 500

void page_add_overview(struct buf *out, const struct triage *triage);
void page_add_grids(struct buf *out, const struct triage *triage);
void page_add_cause(struct buf *out, const struct cause *cause, struct cause_details *details);

/* The panes of a cause. Each adds nothing if it has nothing to show. */
void page_add_stacks(struct buf *out, const struct cause_detail *detail);
void page_add_log(struct buf *out, const struct cause_detail *detail);
void page_add_runs(struct buf *out, const struct triage *triage, const struct cause *cause);
void page_add_replay(struct buf *out, const struct last_replay *replay);

/* Runs that look alike: those of one cause, or those of one status other than "failed". */
struct slice {
	const struct cause *cause;
	enum run_status status;
	size_t count;
};

/* The causes in their order, and then the others. */
struct slices {
	VEC_OF(struct slice);
};

#define cleanup_slices cleanup(slices_release)

void slices_add_run(struct slices *slices, const struct triage *triage, size_t run);
void slices_release(struct slices *slices);
/* A coloured box that grows with its count, and links to its cause. */
void page_add_slice(struct buf *out, const struct triage *triage, const struct slice *slice);

/* The class that gives a cause its colour. */
const char *page_cause_class(const struct triage *triage, const struct cause *cause);
