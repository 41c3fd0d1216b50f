/* What a program did about one injected fault, read from the report of its replay. */
#pragma once

#include "base/json.h"

enum reaction_kind {
	REACTION_HANDLED, /* it went on, or ended with an exit status of its own */
	REACTION_CRASHED, /* a signal, or a sanitizer's report of anything but a leak */
	REACTION_LEAKED,
	REACTION_HUNG,
	REACTION_MISSED, /* the run never came to the call path, so nothing was failed there */
	REACTION_KIND_COUNT,
};

struct reaction {
	enum reaction_kind kind;
	json_t *fault;	 /* the fault-injection finding; NULL if it was missed */
	json_t *finding; /* what shows the bug; NULL if there is none */
	char *ending;	 /* "exit 1" */
	char *cause;	 /* equal for the trials that show one bug; NULL if there is none */
};

#define cleanup_reaction cleanup(reaction_release)

/* `baseline` is the report of a run without faults: what that shows too is not the fault's doing.
 */
struct reaction reaction_read(const json_t *report, const char *site, const json_t *baseline);
void reaction_release(struct reaction *reaction);

const char *reaction_kind_name(enum reaction_kind kind);
