/* The suites that test a kernel from inside. KUnit and kselftest give their verdicts in TAP. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_HEAD = 1 << 0,
	IN_VALUES = 1 << 1,
};

// clang-format off

/* Each case runs in a thread of its own, which prints nothing after its report. */
static const struct format_rule kunit[] = {
	START(WORDS(": EXPECTATION FAILED at ", ": ASSERTION FAILED at "),
	      "(?<test>[^\\s#]+): (?:EXPECTATION|ASSERTION) FAILED at " PLACE "$", .label = AFTER_HEAD),
	FIELDS(INDENT "(?<note>Expected (?<check>.*?)(?:, but\\b" VALUES ")?)$", .after = AFTER_HEAD,
	       .label = IN_VALUES),
	FIELDS(INDENT "(?!(?:not )?ok |#)" MESSAGE, .after = AFTER_HEAD),
	FIELDS("^\\s++(?!(?:not )?ok |#)(?<note>.* ==" VALUES ")", .after = IN_VALUES,
	       .label = IN_VALUES),
};

const struct format format_kunit = { "kunit", KIND_TEST, RULES(kunit), .all_sources = true };

#define KSELFTEST_PLACE "^(?:# )*" FILE_NAME ":" LINE ":\\w+:"
#define KSELFTEST_OPERAND "(?<check>.*) \\((?<values>[^()]*)\\)"

/* kselftest_harness.h */
static const struct format_rule kselftest[] = {
	CONTEXT(WORDS(" RUN           "), " RUN +(?<test>\\S+) \\.\\.\\.$"),
	START(WORDS(":Expected "), KSELFTEST_PLACE "(?<note>Expected " KSELFTEST_OPERAND
	      " (?=[=!<>]=? )" KSELFTEST_OPERAND ")$", .needs_test = true),
	START(WORDS(":Expected "), KSELFTEST_PLACE "(?<message>Expected .*)", .needs_test = true),
	CONTEXT(WORDS("   XFAIL  ", "      OK  "), "(?:XFAIL|OK)  (?<test>\\S+)$",
		.event = EVENT_TEST_EXCUSED, .needs_test = true),
};

const struct format format_kselftest = { "kselftest", KIND_TEST, RULES(kselftest) };

#define LTP_WORDS WORDS("TFAIL", "TBROK")
#define LTP_RESULT "(?<type>TFAIL|TBROK)"

/* Without a runner to name it, a test is named after its source file, unless that is LTP's own. */
static const struct format_rule ltp[] = {
	CONTEXT(WORDS(" stime="), "^tag=(?<test>\\S+) stime="),
	START(LTP_WORDS, FILE_NAME ":" LINE ": " LTP_RESULT ": " MESSAGE, .needs_test = true),
	START(LTP_WORDS, "(?:^|\\s)(?<file>(?:\\S*/)?(?:(?:tst|safe)_\\w+|(?<test>[^\\s/]+))\\.[ch]):"
	      LINE ": " LTP_RESULT ": " MESSAGE),
	/* The older library, and tests in shell */
	START(LTP_WORDS, "^(?<test>\\S+) +\\d+ +" LTP_RESULT " *: +(?:" FILE_NAME ":" LINE ": )?" MESSAGE),
	EVENT(WORDS("TPASS"), EVENT_SOME_RAN),
	EVENT(WORDS("TCONF"), EVENT_TEST_SKIPPED),
};

const struct format format_ltp = { "ltp", KIND_TEST, RULES(ltp) };

/* How the output differs from the expected one, indented by four. */
#define OUTPUT_DIFF \
	FIELDS("^ {3,4}(?:--- |\\+\\+\\+ |@@ |\\.\\.\\.$|\\(Run )"), \
	FIELDS("^ {3,4}(?<message>[-+].*)"), \
	FIELDS("^ {4,5}")
#define NUMBERED_TEST "(?<test>[\\w-]+/\\d{3,}[\\w-]*)"

/* The kernel's messages often part a result from its test's name, which the path has too. */
static const struct format_rule xfstests[] = {
	START(WORDS("- output mismatch (see "),
	      "- (?<type>output mismatch) \\(see \\S*?" NUMBERED_TEST "\\.out\\.bad\\)"),
	VERDICT(WORDS("[failed, exit status "),
		"^" NUMBERED_TEST "\\s.*\\[failed, (?<type>exit status \\d+)\\]"),
	VERDICT(WORDS("[dumped core]", "no qualified output"),
		"^" NUMBERED_TEST "\\s.*(?<type>dumped core|no qualified output)"),
	VERDICT(WORDS("_check_dmesg: ", "_check_kmemleak: "),
		"something (?<type>found in \\w+) \\(see \\S*?" NUMBERED_TEST "\\.\\w+\\)"),
	START(WORDS(": filesystem on ", ": overlayfs on "),
	      "(?<message>_\\w*check_\\w+): \\w+ on \\S+ (?:is |has )?(?<type>[a-z ]*[a-z])",
	      .label = AFTER_HEAD),
	END("\\(see \\S*?" NUMBERED_TEST "\\.full for details\\)", .after = AFTER_HEAD),
	OUTPUT_DIFF,
	START(WORDS("Failures: "), "^Failures: (?<check>[\\w-]+/\\d{3}.*)", .type = "Failures",
	      .restates = KIND_TEST),
	CONTEXT(WORDS("[not run]"), "^" NUMBERED_TEST "\\s", .event = EVENT_TEST_SKIPPED),
};

const struct format format_xfstests = { "xfstests", KIND_TEST, RULES(xfstests) };

static const struct format_rule blktests[] = {
	START(WORDS(" [failed]"), "^" NUMBERED_TEST " (?:=> (?<device>\\S+) )?.*\\[failed\\]$"),
	FIELDS("^ +(?<message>something found in dmesg|exited with status \\d+)"),
	OUTPUT_DIFF,
	CONTEXT(WORDS(" [passed]"), "^" NUMBERED_TEST " ", .event = EVENT_TEST_PASSED),
};

const struct format format_blktests = { "blktests", KIND_TEST, RULES(blktests) };

#define IGT_RESULT "^Subtest (?<test>\\S+): "

static const struct format_rule igt[] = {
	CONTEXT(WORDS("Starting subtest: "), "^Starting subtest: (?<test>\\S+)$",
		.event = EVENT_TEST_BEGINS),
	START(WORDS("Test assertion failure function "), "failure function \\S+, file " PLACE ":$"),
	FIELDS("CRITICAL: (?<note>Failed assertion: (?<check>.*))"),
	FIELDS("CRITICAL: (?<note>error: " VALUES ")"),
	FIELDS("CRITICAL: " NOTE),
	VERDICT(WORDS(": FAIL (", ": CRASH (", ": TIMEOUT ("), IGT_RESULT "(?<type>[A-Z]+) \\(",
		.restates = KIND_TEST),
	CONTEXT(WORDS(": SUCCESS ("), IGT_RESULT, .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS(": SKIP"), IGT_RESULT, .event = EVENT_TEST_SKIPPED),
};

const struct format format_igt = { "igt", KIND_TEST, RULES(igt) };

#define ZTEST_RESULT(result) INDENT result " - (?<test>\\w+)(?: in [\\d.]+ seconds)?$"

/* Zephyr. Some of its tests provoke a fatal error, and then pass. */
static const struct format_rule ztest[] = {
	CONTEXT(WORDS("START - "), ZTEST_RESULT("START"), .event = EVENT_TEST_BEGINS),
	START(WORDS("Assertion failed at "), INDENT "Assertion failed at " PLACE ": \\w+: (?<check>.*)"),
	START(WORDS("ASSERTION FAIL ["), "ASSERTION FAIL \\[(?<check>.*)\\] @ " PLACE ":?$"),
	START(WORDS(">>> ZEPHYR FATAL ERROR "), "FATAL ERROR \\d+: (?<type>.+?)(?: on CPU \\d+)?$"),
	VERDICT(WORDS("FAIL - "), ZTEST_RESULT("FAIL"), .restates = KIND_TEST),
	CONTEXT(WORDS("PASS - "), ZTEST_RESULT("PASS"), .event = EVENT_TEST_EXCUSED),
	CONTEXT(WORDS("SKIP - "), ZTEST_RESULT("SKIP"), .event = EVENT_TEST_SKIPPED),
	VERDICT(WORDS("PROJECT EXECUTION FAILED"), INDENT "(?<type>PROJECT EXECUTION FAILED)$",
		.restates = ANY_FAILURE),
};

const struct format format_ztest = { "ztest", KIND_TEST, RULES(ztest) };

#define LAVA_CASE "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=(?<test>\\S+) "

static const struct format_rule lava[] = {
	VERDICT(WORDS("RESULT=fail"), LAVA_CASE, .type = "fail", .restates = KIND_TEST),
	CONTEXT(WORDS("RESULT=pass"), LAVA_CASE, .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("RESULT=skip"), LAVA_CASE, .event = EVENT_TEST_SKIPPED),
};

const struct format format_lava = { "lava", KIND_TEST, RULES(lava) };
