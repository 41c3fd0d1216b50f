/* The rows of the table of conditions, and the functions behind them. Private to this folder. */
#pragma once

#include "capture/conditions/conditions.h"

/* The two whole sets of conditions that are being compared. */
struct sides {
	const json_t *a;
	const json_t *b;
};

struct condition {
	const char *key;
	const char *what;
	enum severity severity;
	/* NULL for a row that others fill in, and whose absence means that it is empty. */
	json_t *(*capture)(void);
	/* The nearest value to be had here; `all` is the whole wanted set. */
	json_t *(*fit)(const json_t *wanted, const json_t *all);
	int (*apply)(const json_t *value, struct error *err);
	/* Adjusts a difference where the row's `what` and `severity` are too coarse. False drops
	 * it. */
	bool (*describe)(struct difference *difference, const struct sides *sides);
};

/* For a condition that can always be had. */
json_t *fit_as_wanted(const json_t *wanted, const json_t *all);

json_t *limits_capture(void);
json_t *limits_fit(const json_t *wanted, const json_t *all);
int limits_apply(const json_t *limits, struct error *err);
bool limits_describe(struct difference *difference, const struct sides *sides);

json_t *signals_capture(void);
int signals_apply(const json_t *signals, struct error *err);

json_t *cpus_capture(void);
json_t *cpus_fit(const json_t *wanted, const json_t *all);
int cpus_apply(const json_t *list, struct error *err);
bool cpus_describe(struct difference *difference, const struct sides *sides);

json_t *capabilities_capture(void);
json_t *capabilities_fit(const json_t *wanted, const json_t *all);
int capabilities_apply(const json_t *capabilities, struct error *err);

json_t *umask_capture(void);
int umask_apply(const json_t *mask, struct error *err);
json_t *nice_capture(void);
json_t *nice_fit(const json_t *wanted, const json_t *all);
int nice_apply(const json_t *nice, struct error *err);
json_t *personality_capture(void);
json_t *personality_fit(const json_t *wanted, const json_t *all);
int personality_apply(const json_t *persona, struct error *err);

json_t *streams_capture(void);
json_t *streams_fit(const json_t *wanted, const json_t *all);
bool streams_describe(struct difference *difference, const struct sides *sides);
bool open_describe(struct difference *difference, const struct sides *sides);

json_t *ids_capture(void);
/* Whether the test must be made root, which this process is not. */
bool ids_need_root(const json_t *conditions);
json_t *ids_fit(const json_t *wanted, const json_t *all);
int ids_apply(const json_t *ids, struct error *err);
bool ids_describe(struct difference *difference, const struct sides *sides);

bool host_describe(struct difference *difference, const struct sides *sides);
bool forced_describe(struct difference *difference, const struct sides *sides);
