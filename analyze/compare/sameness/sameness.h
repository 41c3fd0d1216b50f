/*
 * What makes two findings the same failure. One table of traits gives both the keys that group
 * findings and the comparison of a pair. docs/same-failure.md has the rules.
 */
#pragma once

#include "analyze/compare/noise/noise.h"
#include "analyze/logs/finding/finding.h"

/* Signatures and groups begin with it. Raise it whenever a change gives old logs new ones. */
#define RULES_VERSION 2

/* From the loosest to the strictest. */
enum sameness {
	SAME_GROUP,	/* one cause, across tests, seeds and commits */
	SAME_SIGNATURE, /* one failure of one test */
	SAME_PAIR,	/* no key: what only two findings side by side can show */
};

/* A finding, with the masks of the run that it came from. */
struct finding_in_run {
	const struct finding *finding;
	const struct noise *noise;
};

/* A key that is equal for two findings that are one at this level. */
ALLOCATES char *finding_key(struct finding_in_run in, enum sameness level);
/*
 * A key for the line of a failed check, or NULL. A check in a helper fails many test cases, each
 * with a group of its own, and this key joins them. It holds only within one build.
 */
char *finding_check_site(struct finding_in_run in);
/* "2-" and 16 hexadecimal digits. */
ALLOCATES char *key_digest(const struct buf *key);

/*
 * Why two findings are not the same failure, as words such as "is in another function"; or NULL if
 * they are. Unlike equal signatures, it allows for one log that shows more than the other, and,
 * unless `same_code`, for lines that an edit has moved.
 */
const char *finding_mismatch(struct finding_in_run a, struct finding_in_run b, bool same_code);

/* Whether it says where in the code it happened. The name of a test is no such place. */
bool finding_has_place(const struct finding *finding);
