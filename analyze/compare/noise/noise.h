/*
 * Masks what differs between two runs of one failure: addresses, pids, wall-clock times, durations
 * and temporary names. When in doubt a number stays, because a false "same" is the worse mistake.
 */
#pragma once

#include "analyze/logs/rules/rules.h"
#include "base/buf.h"

/* What one run adds to the built-in masks. A zeroed one is valid. */
struct noise {
	const struct patterns *masks; /* the project's, or NULL */
	char *relocated_from;	      /* see struct record */
	char *relocated_to;
	char *workspace;	/* shown as WORKSPACE_MASK */
	char *temporary_dir;	/* $TMPDIR */
	char *jobserver;	/* make's option, which a replay takes out of $MAKEFLAGS */
	struct strv test_names; /* masked only by noise_mask_loosely */
};

#define WORKSPACE_MASK "<workspace>"

/* Both append to `out`. `text` is NUL-terminated. */
void noise_mask(const struct noise *noise, const char *text, size_t length, struct buf *out);
/* Also masks every number, the folders of paths and the test's name: what is left names a cause. */
void noise_mask_loosely(const struct noise *noise, const char *text, struct buf *out);

/*
 * Text that stands in every line of either run which is masked to `masked`: its longest stretch
 * that no mask or other path can have made. NULL if there is none. The caller frees it.
 */
char *noise_unmasked_piece(const struct noise *a, const struct noise *b, const char *masked);

/* With one word for the name of any UVM sequence, such as "dma_smoke_vseq". */
ALLOCATES char *text_without_sequences(const char *text);
/* Whether the whole line is noise, so that a console that lacks it is no different. */
bool noise_is_line(const char *text);

/* It borrows from `rules`. `record` is NULL for a bare log. */
void noise_init(struct noise *noise, const struct rules *rules, const struct record *record);
void noise_release(struct noise *noise);
