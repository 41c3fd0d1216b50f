/* Runners, which give a verdict on each test and do not say why it failed. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	IN_LIST = 1 << 0,
	AFTER_HEADING = 1 << 1,
	AFTER_EXPECTED = 1 << 2,
};

// clang-format off

#define CTEST_RESULT "Test +#\\d+: (?<test>.+?) \\.++"
/* A test's name may hold brackets too, and its labels may follow. */
#define CTEST_LISTED(ending) INDENT "\\d+ - (?<test>.+) \\(" ending "\\)[^(]*$", \
	.after = IN_LIST, .label = IN_LIST, .restates = KIND_TEST

static const struct format_rule ctest[] = {
	CONTEXT(WORDS("***Skipped", "***Not Run (Disabled)"), CTEST_RESULT,
		.event = EVENT_TEST_SKIPPED),
	CONTEXT(WORDS(".   Passed "), CTEST_RESULT, .event = EVENT_TEST_PASSED),
	VERDICT(WORDS("***Failed", "***Exception", "***Timeout", "***Not Run"), CTEST_RESULT
		"(?:\\*{3}Exception: (?<type>\\S+) |(?<type>[^*]+)\\*{3}Exception: |"
		"\\*{3}(?<type>.+?)(?:  | \\d+\\.\\d+ sec$))", .event = EVENT_OUTPUT_FOLLOWS),
	CONTEXT(WORDS("    Start "), "^ +Start +\\d+: "),
	EVENT(WORDS("Test project /"), EVENT_RUN_BEGINS),
	EVENT(WORDS("No tests were found!!!"), EVENT_RUN_EMPTY),
	/* WILL_FAIL, and a test that passed when it was repeated. It counts skipped tests too. */
	EVENT(WORDS("% tests passed, 0 tests failed"), EVENT_RUN_BEGINS, .excuses = FAILURE_KINDS),
	EVENT(WORDS("% tests passed, "), EVENT_RUN_BEGINS),

	CONTEXT(WORDS("The following tests FAILED:"), NULL, .label = IN_LIST),
	VERDICT(NULL, CTEST_LISTED("SEGFAULT"), .type = "SegFault"),
	VERDICT(NULL, CTEST_LISTED("ILLEGAL"), .type = "Illegal"),
	VERDICT(NULL, CTEST_LISTED("NUMERICAL"), .type = "Numerical"),
	VERDICT(NULL, CTEST_LISTED("(?<type>[^()]+)")),
};

const struct format format_ctest = { "ctest", KIND_TEST, RULES(ctest), .whole_programs = true };

#define MESON_RESULT(results) INDENT "\\d+/\\d+ (?<test>.+?) +" results " +\\d+\\.\\d+ *s"

/* Each failure is listed again under "Summary of Failures". */
static const struct format_rule meson[] = {
	VERDICT(WORDS(" FAIL ", " TIMEOUT ", " ERROR ", " UNEXPECTEDPASS "),
		MESON_RESULT("(?<type>FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS)") NOTE,
		.restates = KIND_TEST, .event = EVENT_OUTPUT_FOLLOWS),
	CONTEXT(WORDS(" OK    ", " EXPECTEDFAIL "), MESON_RESULT("(?:OK|EXPECTEDFAIL)"),
		.event = EVENT_TEST_PASSED),
	CONTEXT(WORDS(" SKIP   "), MESON_RESULT("SKIP"), .event = EVENT_TEST_SKIPPED),
	CONTEXT(WORDS("Summary of Failures:"), NULL),
	CONTEXT(WORDS("Expected Fail: "), "^Expected Fail: +[1-9]", .label = AFTER_EXPECTED),
	CONTEXT(NULL, "^Fail: +0$", .after = AFTER_EXPECTED, .event = EVENT_RUN_BEGINS,
		.excuses = FAILURE_KINDS),
};

const struct format format_meson = { "meson", KIND_TEST, RULES(meson), .whole_programs = true };

/* Its summary has the same words before a count. A TAP script's name is followed by its case. */
#define AUTOMAKE_TEST ": (?<test>(?!\\d+$)[\\w./+-]+(?: \\d+(?: .*?)?)?)(?: # .*)?$"
#define AUTOMAKE_EXIT(results, ...) \
	CONTEXT(WORDS(" (exit status: "), "(?:^|\\s)" results " (?<test>\\S+) \\(exit status: \\d+\\)$", \
		__VA_ARGS__)

/* In test-suite.log, each test's output stands between an underlined heading and its status. */
static const struct format_rule automake[] = {
	VERDICT(WORDS("FAIL: ", "XPASS: "), "^(?<type>FAIL|XPASS)" AUTOMAKE_TEST,
		.restates = KIND_TEST, .label = AFTER_HEADING),
	CONTEXT(WORDS("XFAIL: "), "^XFAIL" AUTOMAKE_TEST, .event = EVENT_TEST_PASSED,
		.label = AFTER_HEADING),
	CONTEXT(WORDS("SKIP: "), "^SKIP" AUTOMAKE_TEST, .event = EVENT_TEST_SKIPPED,
		.label = AFTER_HEADING),
	CONTEXT(WORDS("PASS: "), "^PASS" AUTOMAKE_TEST, .event = EVENT_TEST_PASSED),
	CONTEXT(NULL, "^={5,}$", .after = AFTER_HEADING, .label = AFTER_EXPECTED),
	CONTEXT(NULL, "^$", .after = AFTER_EXPECTED, .event = EVENT_TEST_BEGINS),
	AUTOMAKE_EXIT("(?:FAIL|XPASS|ERROR)", .event = EVENT_TEST_FAILED),
	AUTOMAKE_EXIT("(?:XFAIL|SKIP)", .event = EVENT_TEST_EXPECTED),
};

const struct format format_automake = {
	"automake", KIND_TEST, RULES(automake), .whole_programs = true
};

#define LIT_TEST ": (?<test>.+ :: .+) \\(\\d+ of \\d+(?:, .*)?\\)$"

static const struct format_rule lit[] = {
	VERDICT(WORDS("FAIL: ", "XPASS: ", "UNRESOLVED: ", "TIMEOUT: "),
		"^(?<type>FAIL|XPASS|UNRESOLVED|TIMEOUT)" LIT_TEST, .event = EVENT_OUTPUT_FOLLOWS),
	CONTEXT(WORDS("PASS: "), "^(?:FLAKY)?PASS" LIT_TEST, .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("XFAIL: "), "^XFAIL" LIT_TEST, .event = EVENT_OUTPUT_EXPECTED),
	CONTEXT(WORDS("UNSUPPORTED: ", "SKIPPED: "), "^[A-Z]+" LIT_TEST, .event = EVENT_TEST_SKIPPED),
	CONTEXT(WORDS("Testing Time: "), NULL),
	/* Under --quiet there are only these lists. */
	CONTEXT(WORDS(" Tests ("), "^(?:Failed|Unresolved|Timed Out|Unexpectedly Passed) Tests \\(\\d+\\):$",
		.label = IN_LIST),
	VERDICT(NULL, "^  (?<test>.+ :: .+)", .type = "FAIL", .after = IN_LIST, .label = IN_LIST,
		.restates = KIND_TEST),
};

const struct format format_lit = { "lit", KIND_TEST, RULES(lit), .whole_programs = true };

#define CARGO_TEST "^test (?<test>.+?)(?: - should panic)? \\.\\.\\. "

/* The panic behind a verdict is a finding of its own. */
static const struct format_rule cargo[] = {
	VERDICT(WORDS("... FAILED"), INDENT "test (?<test>.+?)(?: - should panic)? \\.\\.\\. FAILED$",
		.restates = KIND_TEST),
	CONTEXT(WORDS("... ok"), CARGO_TEST "ok$", .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("... ignored"), CARGO_TEST "ignored", .event = EVENT_TEST_SKIPPED),
	/* Under --nocapture a test's output parts its name from its verdict, but not in this list. */
	CONTEXT(WORDS("failures:"), "^failures:$", .label = IN_LIST),
	VERDICT(NULL, "^    (?<test>\\S+)$", .after = IN_LIST, .label = IN_LIST,
		.restates = KIND_TEST),
	EVENT(WORDS("test result: ok. 0 passed"), EVENT_RUN_EMPTY),
	EVENT(WORDS("test result: ok."), EVENT_RUN_ENDS, .excuses = KINDS("panic")),
	EVENT(WORDS("test result: FAILED."), EVENT_RUN_ENDS),
};

const struct format format_cargo = { "cargo", KIND_TEST, RULES(cargo) };

#define NEXTEST_TEST " \\[ *\\d+\\.\\d+s\\]" NEXTEST_NAME
#define NEXTEST_NAME " (?:\\[\\d.*?\\] )?(?:\\(.*?\\) )?\\S+ (?<test>\\S+)$"
#define NEXTEST_FAILED(words, status, ...) \
	VERDICT(words, INDENT "(?:TRY \\d+ )?" status NEXTEST_TEST, .restates = KIND_TEST, \
		.event = EVENT_OUTPUT_FOLLOWS, __VA_ARGS__)

/* A status is shortened after "TRY 2". Its XFAIL is a test that could not be executed. */
static const struct format_rule nextest[] = {
	NEXTEST_FAILED(WORDS("FAIL [", "+ LEAK [", "FL+LK [", "FLKY-FL "),
		       "(?:(?:LEAK-|LK|X)?FAIL|FAIL \\+ LEAK|FL\\+LK|FLKY-FL \\S+)"),
	NEXTEST_FAILED(WORDS("TIMEOUT [", " TMT ["), "(?:TIMEOUT|TMT)", .type = "TIMEOUT"),
	NEXTEST_FAILED(WORDS("SIGSEGV [", "SIGABRT [", "    SIG", "  TRY ", "ABORT SIG ", " ABORT ["),
		       "(?!PASS|LEAK|TMPASS)(?<type>[A-Z]+(?: SIG \\d+)?)"),
	CONTEXT(WORDS(" PASS ["), INDENT "TRY \\d+ PASS" NEXTEST_TEST, .event = EVENT_TEST_EXCUSED,
		.excuses = FAILURE_KINDS),
	CONTEXT(WORDS("PASS [", "LEAK ["), "(?:PASS|LEAK)" NEXTEST_TEST, .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("SKIP ["), "SKIP \\[ *\\]" NEXTEST_NAME, .event = EVENT_TEST_SKIPPED),
	CONTEXT(WORDS("] 0 tests run: "), NULL, .event = EVENT_RUN_EMPTY),
	CONTEXT(WORDS(" test run: ", " tests run: "), INDENT "Summary \\[", .event = EVENT_RUN_BEGINS),
};

const struct format format_nextest = { "cargo", KIND_TEST, RULES(nextest) };
