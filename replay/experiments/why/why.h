/* Finds what a recorded failure needs: which differences from a passing run, and what chance. */
#pragma once

#include "replay/experiments/why/code_changes.h"
#include "replay/experiments/why/flake_search.h"
#include "replay/experiments/why/numbers.h"

/* Where a cause that is a number begins to act. */
struct edge {
	size_t factor;
	struct threshold threshold;
};

struct edges {
	VEC_OF(struct edge);
};

struct diagnosis {
	struct differences factors;
	struct isolation isolation; /* its differences are indexes of `factors` */
	bool has_suspects; /* the time ran out with the differences narrowed, but none confirmed */
	struct edges edges;
	struct code_changes code;
	struct flake_search flake; /* empty unless the record is flaky */
};

#define cleanup_diagnosis cleanup(diagnosis_release)

/* Runs the whole experiment, from experiment_begin on. */
int why_diagnose(struct experiment *experiment, const struct counterpart *counterpart,
		 struct diagnosis *diagnosis, struct error *err);
void diagnosis_release(struct diagnosis *diagnosis);

/* The differences and the sources of chance that were confirmed. */
size_t diagnosis_count_causes(const struct diagnosis *diagnosis);
const struct threshold *diagnosis_threshold(const struct diagnosis *diagnosis, size_t factor);
