/* What differed between a recorded run and its replay. */
#pragma once

#include "capture/conditions/conditions.h"

struct drift_item {
	char *what;
	char *name;
	char *recorded; /* NULL if absent */
	char *replayed;
	enum severity severity;
};

struct drift {
	VEC_OF(struct drift_item);
};

/* Does nothing if `what` and `name` are listed already, unless the new item is more severe. */
void drift_add(struct drift *drift, enum severity severity, const char *what, const char *name,
	       const char *recorded, const char *replayed);
struct drift_item *drift_find(const struct drift *drift, const char *what, const char *name);
/* Makes the items that `word` names into requested drift: see changes_accept_drift. */
void drift_accept(struct drift *drift, const char *word);
bool drift_blocks(const struct drift *drift);
/* The most severe first. */
void drift_sort(struct drift *drift);
void drift_release(struct drift *drift);

const char *severity_name(enum severity severity);
json_t *drift_to_json(const struct drift *drift);
