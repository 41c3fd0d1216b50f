/* The rules of --inject: CALL[,CALL...][:error=E][:when=N][:path=GLOB], after strace. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "capture/inject/call_table.h"

struct inject_rule {
	char *spec; /* as it was given */
	char *call; /* one call: a list makes a rule for each, with a count of its own */
	char *path; /* a glob, or NULL */
	uint64_t seed;
	struct trigger trigger;
};

struct inject_rules {
	VEC_OF(struct inject_rule);
};

#define cleanup_inject_rules cleanup(inject_rules_release)

/* An error names the rule, the cause and the remedy. */
int inject_rules_parse(const struct strv *specs, struct inject_rules *rules, struct error *err);
void inject_rules_release(struct inject_rules *rules);
/* Only refuses bad rules. Free when there are none. */
int inject_check_specs(const struct strv *specs, struct error *err);

/* Appends the system calls that a name stands for: "open" is openat too. */
void inject_call_syscalls(const char *call, struct strv *syscalls);
/* "ENOSPC", or the number of an error without a name. */
ALLOCATES char *errno_name(int code);
