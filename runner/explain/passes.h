/* The records of passing runs that lie in the same folder as a failure's. */
#pragma once

#include "replay/core/loaded_record.h"

struct passes {
	struct strv dirs;	/* of the same workspace: at most 100, the nearest in kind first */
	char *same_test;	/* the pass of the same test that was closest in time, or NULL */
	char *last_good_commit; /* of its latest earlier pass at another commit, or NULL */
};

void passes_find(const struct loaded_record *failing, struct passes *out);
void passes_release(struct passes *passes);
