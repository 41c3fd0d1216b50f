/*
 * What may be typed in place of a record's path: nothing, a test's name, or a cause's letter from
 * `triage`. A name or a letter is sought in the default root, and ROOT/NAME in that root or pack.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum shorthand {
	SHORTHAND_NONE,
	SHORTHAND_FAILURE,   /* no operand stands for the latest failure in the default root */
	SHORTHAND_PASS,	     /* for the latest pass; and a test's name prefers a pass too */
	SHORTHAND_ROOT,	     /* for the default root */
	SHORTHAND_ONLY_ROOT, /* the same, for a command that takes no single record */
	SHORTHAND_LOG,	     /* as SHORTHAND_FAILURE, but a file that exists is a log */
	SHORTHAND_NAMES,     /* the same without a default */
};

/* $REFAIL_DIR, or "refail-runs". */
const char *default_root(void);

/* Whether the operands may be left out. */
bool shorthand_has_default(enum shorthand shorthand);
/* What they then are, as a sentence for the help; or NULL. */
const char *shorthand_describe(enum shorthand shorthand);
/* Replaces each shorthand with the path that it stands for, and says so on stderr. */
int shorthand_expand(enum shorthand shorthand, struct strv *operands, struct error *err);
