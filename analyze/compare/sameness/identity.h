/* What makes a finding itself: as a key to hash, and as a comparison of two. */
#pragma once

#include "analyze/compare/noise/noise.h"
#include "analyze/logs/finding/finding.h"

/* Signatures and groups begin with it. Raise it whenever a change gives old logs new ones. */
#define RULES_VERSION 1

enum key_level {
	KEY_SITE,      /* one place in one log, however often and with whatever values it reports */
	KEY_SIGNATURE, /* one failure of one test */
	KEY_GROUP,     /* one cause, across tests, seeds and commits */
};

/* Appends text that is equal for two findings that are one at this level. */
void finding_add_key(const struct finding *finding, enum key_level level, const struct noise *noise,
		     struct buf *key);
/* "1-" and 16 hexadecimal digits. */
ALLOCATES char *key_digest(const struct buf *key);

/* A finding, with the masks of the run that it came from. */
struct finding_in_run {
	const struct finding *finding;
	const struct noise *noise;
};

/*
 * Why two findings are not the same failure, as words such as "is in another function"; or NULL if
 * they are. Unlike equal signatures, it allows for one log that shows more than the other, and,
 * unless `same_code`, for lines that an edit has moved.
 */
const char *finding_mismatch(struct finding_in_run a, struct finding_in_run b, bool same_code);
