/* What differed between a recorded run and its replay. */
#pragma once

#include "capture/conditions/conditions.h"

struct drift_item {
	char *what;
	char *name;
	char *recorded; /* NULL if absent */
	char *replayed;
	enum severity severity;
	bool is_minor;	  /* it seldom decides a result, and so is listed last */
	bool was_lacking; /* the replay went without something that the night's run needed */
};

struct drift {
	VEC_OF(struct drift_item);
};

/* Returns the item. One with this `what` and `name` stays, unless the new one is more severe. */
struct drift_item *drift_add(struct drift *drift, enum severity severity, const char *what,
			     const char *name, const char *recorded, const char *replayed);
struct drift_item *drift_find(const struct drift *drift, const char *what, const char *name);
/*
 * Makes into requested drift each item whose `what`, `name`, "what:name" or file name is `word`.
 * "all" takes every item.
 */
void drift_accept(struct drift *drift, const char *word);
bool drift_blocks(const struct drift *drift);
/* The most severe first, and among equals the most telling. */
void drift_sort(struct drift *drift);
void drift_release(struct drift *drift);

const char *severity_name(enum severity severity);
json_t *drift_to_json(const struct drift *drift);
