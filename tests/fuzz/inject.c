/* Rules of --inject, one a line. */
#include "capture/inject/rule.h"
#include "tests/fuzz/lib/fuzz.h"

void fuzz_one(struct input input)
{
	cleanup_free char *text = input_text(input);
	cleanup_strv struct strv specs = { 0 };
	cleanup_strv struct strv syscalls = { 0 };
	cleanup_inject_rules struct inject_rules rules = { 0 };
	struct error err;

	strv_split(&specs, text, "\n");
	if (inject_rules_parse(&specs, &rules, &err) < 0)
		return;
	REQUIRE(rules.count >= specs.count);
	vec_foreach(rule, &rules) {
		inject_call_syscalls(rule->call, &syscalls);
		free(errno_name(rule->trigger.error));
	}
}
