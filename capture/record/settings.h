/* The options of `record`. */
#pragma once

#include "base/fields.h"

enum keep_policy {
	KEEP_FAILED,
	KEEP_ALWAYS,
	KEEP_NEVER,
};

#define DEFAULT_BUDGET (64 * MIB)
#define DEFAULT_QUOTA ((uint64_t)4096 * MIB)

/* What `record` was told. The record remembers it, and a replay does the same. */
struct settings {
	struct strv pass_patterns;
	struct strv fail_patterns;
	struct strv ignore_patterns;
	struct strv infra_patterns;
	struct strv stop_patterns;
	/* CTest's own rules, in its syntax, which it applies to the whole output; or NULL. */
	char *ctest_pass;
	char *ctest_fail;
	struct strv logs;     /* --log, as given: relative to the working directory */
	struct strv inputs;   /* --input, likewise */
	struct strv inject;   /* --inject */
	struct strv excludes; /* globs: --exclude, and "exclude" in refail.json */
	struct strv keeps;    /* absolute globs: "keep" in refail.json */
	struct strv projects; /* --workspace, resolved */
	char *config;	      /* --config, resolved; or NULL */
	double timeout;	      /* seconds; 0 for none */
	uint64_t budget;
	uint64_t quota;
	enum keep_policy keep;
	bool trace;
};

extern const struct field_type settings_type;

void settings_copy(struct settings *to, const struct settings *from);
void settings_release(struct settings *settings);

/* "failed", "always" or "never"; anything else is the default. */
enum keep_policy keep_policy_from_name(const char *name);
