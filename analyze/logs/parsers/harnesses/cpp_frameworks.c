/* The test frameworks of C++, other than GoogleTest. */
#include "analyze/logs/parsers/table/rows.h"

#define CATCH2_RULE                                                                                \
	WORDS("-------------------------------------------------------------------------------")

enum {
	AFTER_RULE = 1 << 0,
	IN_NAME = 1 << 1,
	IN_SECTIONS = 1 << 2,
	IN_CHECK = 1 << 3,
	IN_VALUES = 1 << 4,
	IN_NOTES = 1 << 5,
	IN_REASON = 1 << 6,
	AFTER_HEAD = 1 << 7,
	WITHOUT_PLACE = 1 << 8,
};

// clang-format off

/* A heading between two rules has the test's name, which may be wrapped, and then its sections. */
static const struct format_rule catch2[] = {
	CONTEXT(CATCH2_RULE, NULL, .after = IN_NAME | IN_SECTIONS),
	CONTEXT(CATCH2_RULE, NULL, .label = AFTER_RULE),
	CONTEXT(NULL, "^(?<test>\\S.*)", .after = AFTER_RULE, .label = IN_NAME),
	CONTEXT(NULL, "^(?: {3,})?+(?!(?:Given|When|Then|And ?\\w*):)(?<test>\\S.*)",
		.after = IN_NAME, .label = IN_NAME),
	CONTEXT(NULL, "^ ", .after = IN_NAME | IN_SECTIONS, .label = IN_SECTIONS),

	START(WORDS(": FAILED:"), "^" ANY_PLACE ": FAILED:$", .label = IN_CHECK),
	FIELDS("^\\s+\\{Unknown expression after", .after = IN_CHECK),
	FIELDS("^\\s+(?<check>.*)", .after = IN_CHECK, .label = IN_CHECK),
	FIELDS("^(?<note>with expansion:)$", .label = IN_VALUES),
	FIELDS("^\\s+" VALUES, .after = IN_VALUES, .label = IN_VALUES),
	FIELDS("^(?<note>with messages?:)$", .label = IN_NOTES),
	FIELDS("^\\s+" NOTE, .after = IN_NOTES, .label = IN_NOTES),
	FIELDS("^(?<note>(?:explicitly with|due to|because) .*:)$", .label = IN_REASON),
	FIELDS("^\\s+(?<note>(?<type>SIG[A-Z]+) - .*)", .after = IN_REASON, .fatal = true),
	FIELDS("^\\s+" MESSAGE, .after = IN_REASON, .label = IN_REASON),
	/* The compact reporter names no test. */
	START(WORDS(": failed: "), "^(?<file>.+?\\.[ch](?:pp|c|xx)?):" LINE ": failed: "
	      "(?<note>(?<message>.*?)(?: for: (?<values>.*?))?(?: with \\d+ messages?: .*)?)$"),

	CONTEXT(WORDS(": SKIPPED:"), ":\\d+: SKIPPED:$", .event = EVENT_TEST_SKIPPED,
		.needs_test = true),
	EVENT(WORDS(" host application."), EVENT_RUN_BEGINS),
	CONTEXT(WORDS("No tests ran"), "^No tests ran$", .event = EVENT_RUN_EMPTY),
	EVENT(WORDS("All tests passed (", "Passed all ", "Passed both ", "Passed 1 test case"),
	      EVENT_RUN_PASSED),
	CONTEXT(WORDS("failed as expected"), "^test cases: (?!.*\\d failed(?! as))",
		.event = EVENT_RUN_PASSED),
	CONTEXT(WORDS("test cases: "), "^test cases: .*(?: passed \\| | failed)", .event = EVENT_RUN_ENDS,
		.needs_test = true),
};

const struct format format_catch2 = { "catch2", KIND_TEST, RULES(catch2) };

#define DOCTEST_ERROR "^" ANY_PLACE ": (?:FATAL )?ERROR: "

static const struct format_rule doctest[] = {
	CONTEXT(WORDS("TEST CASE:  "), "^TEST CASE:  (?<test>.*)"),
	CONTEXT(WORDS("  Scenario: "), "^  (?<test>Scenario: .*)"),
	START(WORDS(" ERROR: "), DOCTEST_ERROR "(?<check>(?:CHECK|REQUIRE)\\w*\\( .* \\)) "
	      "(?:is NOT correct!|" MESSAGE ")$"),
	START(WORDS("test case CRASHED: "), DOCTEST_ERROR "(?<note>test case CRASHED: (?<type>\\w+).*)",
	      .fatal = true),
	START(WORDS(" ERROR: "), DOCTEST_ERROR MESSAGE, .needs_test = true),
	START(WORDS("arking it as failed!", "Test case exceeded time limit"), MESSAGE,
	      .needs_test = true),
	FIELDS("^\\s+(?<note>values: " VALUES ")"),
	FIELDS("^\\s+(?<note>logged: .*)"),

	EVENT(WORDS("so marking it as not failed"), EVENT_TEST_EXPECTED, .needs_test = true),
	CONTEXT(WORDS(" 0 passed | "), "^\\[doctest\\] test cases: +0 ", .event = EVENT_RUN_EMPTY),
	EVENT(WORDS("[doctest] test cases:"), EVENT_RUN_ENDS),
};

const struct format format_doctest = { "doctest", KIND_TEST, RULES(doctest) };

#define BOOST_WORDS WORDS("error: in \"", "error in \"")
#define BOOST_ERROR ": (?:fatal )?error:? in \"(?<test>.*?)\": "

static const struct format_rule boost[] = {
	START(BOOST_WORDS, "unknown location\\(0\\)" BOOST_ERROR MESSAGE, .label = WITHOUT_PLACE),
	START(BOOST_WORDS, INDENT ANY_PLACE BOOST_ERROR
	      "(?<note>(?:critical )?check (?<check>.*?) (?:has )?failed\\.?" VALUES ")"),
	START(BOOST_WORDS, INDENT ANY_PLACE BOOST_ERROR MESSAGE),
	END(INDENT ANY_PLACE ": last checkpoint", .after = WITHOUT_PLACE),
	FIELDS("^(?<values>(?:Mismatch (?:at|in a) position|Collections size mismatch).*)"),

	EVENT(WORDS(" test cases...", "Running 1 test case..."), EVENT_RUN_BEGINS),
	EVENT(WORDS("no test cases matching filter", "test tree is empty"), EVENT_RUN_EMPTY),
	EVENT(WORDS("*** No errors detected"), EVENT_RUN_PASSED),
	EVENT(WORDS(" in the test module \""), EVENT_RUN_ENDS),
};

const struct format format_boost = { "boost", KIND_TEST, RULES(boost) };

/* The text outputter, and the one that writes as a compiler does. */
static const struct format_rule cppunit[] = {
	START(WORDS(") test: "), "^\\d+\\) test: (?<test>.+?) \\([FE]\\)(?: line: " LINE " " PATH ")?$",
	      .label = AFTER_HEAD),
	CONTEXT(WORDS(":Assertion", ":Error"), "^" ANY_PLACE ": ?(?:Assertion|Error)$",
		.label = AFTER_RULE),
	CONTEXT(WORDS("##Failure Location unknown##"), NULL, .label = AFTER_RULE),
	START(NULL, "^Test name: (?<test>.+)", .after = AFTER_RULE, .label = AFTER_HEAD),
	FIELDS("^(?<note>- Expression: (?<check>.*))"),
	FIELDS("^(?<note>- (?:Expected|Actual|Delta)\\b[^:]*: " VALUES ")"),
	FIELDS("^- " MESSAGE),
	FIELDS("^(?<note>\\S.*)", .after = AFTER_HEAD),
};

const struct format format_cppunit = { "cppunit", KIND_TEST, RULES(cppunit) };

static const struct format_rule cpputest[] = {
	START(WORDS("error: Failure in "),
	      "^" ANY_PLACE ": error: Failure in (?<test>\\w*TEST\\(.*\\))$", .label = AFTER_HEAD),
	/* The check is in a function that the test called. */
	FIELDS("^" ANY_PLACE ": error:$", .after = AFTER_HEAD),
	FIELDS("^\\s+(?<note>(?<check>[A-Z_]+\\(.*\\)) failed)$"),
	FIELDS("^\\s+(?<note>(?:expected|but was) +<" VALUES ")"),
	FIELDS("^\\s+(?:difference starts at|\\^$)"),
	FIELDS("^\\s+" MESSAGE),
	EVENT(WORDS("Errors (ran nothing, "), EVENT_RUN_EMPTY),
	EVENT(WORDS(" filtered out, "), EVENT_RUN_ENDS),
};

const struct format format_cpputest = { "cpputest", KIND_TEST, RULES(cpputest) };

#define QT_TEST " : (?<test>[^ (]+)\\((?<parameter>.*?)\\)(?: |$)"

static const struct format_rule qtest[] = {
	START(WORDS("FAIL!  : ", "XPASS  : "), "(?:FAIL!|XPASS) " QT_TEST
	      "(?:(?<note>'(?<check>.*)' returned .*)|" MESSAGE ")"),
	START(WORDS("QFATAL : "), "QFATAL" QT_TEST MESSAGE, .fatal = true),
	FIELDS("^\\s+(?<note>(?:Actual|Expected|Computed|Baseline|Left|Right) +"
	       "\\((?<check>.*?)\\) *: " VALUES ")"),
	END("^\\s+Loc: \\[Unknown file"),
	END("^\\s+Loc: \\[" PATH "\\(" LINE "\\)\\]"),
	CONTEXT(WORDS("PASS   : "), "PASS  " QT_TEST, .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("SKIP   : "), "SKIP  " QT_TEST, .event = EVENT_TEST_SKIPPED),
	/* An expected failure has a place too, which must not go to the report before it. */
	EVENT(WORDS("XFAIL  : ", "BFAIL  : "), EVENT_SOME_RAN),
	EVENT(WORDS("********* Start testing of "), EVENT_RUN_BEGINS),
};

const struct format format_qtest = { "qtest", KIND_TEST, RULES(qtest), .gap = 5 };
