/* The test frameworks of C. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	IN_RESULTS = 1 << 0,
	IN_FIRST = 1 << 1,
	IN_LATER = 1 << 2,
	WITHOUT_ERRORS = 1 << 3,
};

// clang-format off

/* Unity's fixtures print a dot for each test, which is no part of the path. */
#define UNITY_PLACE "^\\s*[.!]*?(?=\\.\\.?/|[^.!])(?<file>.+?\\.\\w+):" LINE ":"
#define UNITY_FAILURE ":FAIL(?:: ?" VALUES ")?$"

static const struct format_rule unity[] = {
	START(WORDS("::FAIL"), "^(?<test>TEST\\(.*?\\))" PLACE ":" UNITY_FAILURE),
	START(WORDS(":FAIL"), UNITY_PLACE "(?<test>.+?)" UNITY_FAILURE),
	CONTEXT(WORDS(":PASS"), ":\\d+:(?<test>.+):PASS\\b", .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS(":IGNORE"), ":\\d+:(?<test>.+?):IGNORE(?::|$)", .event = EVENT_TEST_SKIPPED),
	CONTEXT(WORDS("0 Tests 0 Failures"), "^0 Tests", .event = EVENT_RUN_EMPTY),
};

const struct format format_unity = { "unity", KIND_TEST, RULES(unity) };

#define CMOCKA_ERROR "\\[  ERROR   \\] --- "
#define CMOCKA_PLACE "\\[   LINE   \\] --- " PLACE ": error: "

/* Its other lines are GoogleTest's, and that parser follows the tests. */
static const struct format_rule cmocka[] = {
	START(WORDS("[  ERROR   ] --- "), CMOCKA_ERROR "(?:" CMOCKA_PLACE "|(?:" PLACE ": error: )?"
	      "(?:(?<values>(?:\\d|\"|difference at).*)|" MESSAGE "))"),
	FIELDS(CMOCKA_PLACE),
	START(WORDS("[   LINE   ] --- "), CMOCKA_PLACE),
	END("\\[  (?:FAILED|PASSED)  \\] \\d+ test", .shared = true),
	END("\\[  (?:FAILED|ERROR )  \\] (?<test>\\w.*)", .shared = true),
};

const struct format format_cmocka = {
	"cmocka", KIND_TEST, RULES(cmocka), .gap = 20, .two_streams = true
};

#define CHECK_RESULT(letters) "^" PLACE ":" letters ":(?<case>[^:]*):(?<test>[^:]+):\\d+: "
#define CHECK_FAILURE CHECK_RESULT("[FE]") \
	"(?:(?<note>(?:Assertion|Failure) '(?<check>.*?)' (?:failed|occurred)(?:: " VALUES ")?)$|" \
	MESSAGE ")"

/* The results follow the summary. A child that aborts unexpectedly counts as an error. */
static const struct format_rule check[] = {
	EVENT(WORDS("%: Checks: 0, "), EVENT_RUN_EMPTY),
	EVENT(WORDS("Running suite(s):"), EVENT_RUN_BEGINS),
	EVENT(WORDS(", Failures: 0, Errors: 0"), EVENT_RUN_ENDS, .excuses = ABORT_KINDS),
	CONTEXT(WORDS("%: Checks: "), "Errors: 0$", .event = EVENT_RUN_ENDS, .excuses = ABORT_KINDS,
		.label = IN_RESULTS | WITHOUT_ERRORS),
	EVENT(WORDS("%: Checks: "), EVENT_RUN_ENDS, .label = IN_RESULTS),
	/* Meson shows the standard error after all results, up to a rule of its own. */
	START(NULL, CHECK_FAILURE, .after = WITHOUT_ERRORS, .label = IN_RESULTS | WITHOUT_ERRORS),
	CONTEXT(NULL, CHECK_RESULT("P"), .event = EVENT_TEST_PASSED, .after = WITHOUT_ERRORS,
		.label = IN_RESULTS | WITHOUT_ERRORS),
	CONTEXT(NULL, "^stderr:$", .after = WITHOUT_ERRORS, .label = IN_LATER),
	CONTEXT(NULL, "^(?:―|-){20,}$", .after = IN_LATER, .event = EVENT_RUN_BEGINS,
		.excuses = ABORT_KINDS),
	START(NULL, CHECK_FAILURE, .after = IN_RESULTS, .label = IN_RESULTS),
	START(WORDS(":0: Assertion '", ": (after this point) "), CHECK_FAILURE, .label = IN_RESULTS),
	CONTEXT(NULL, CHECK_RESULT("P"), .event = EVENT_TEST_PASSED, .after = IN_RESULTS,
		.label = IN_RESULTS),
};

const struct format format_check = { "check", KIND_TEST, RULES(check), .gap = 20 };

#define CRITERION "^\\[----\\] +"
#define CRITERION_TEST "\\] (?<test>\\S+::\\S+):"

/* A test's name comes after all of its failed checks. */
static const struct format_rule criterion[] = {
	FIELDS(CRITERION ".*:\\d+: Assertion [Ff]ailed", .label = IN_LATER),
	START(WORDS(": Assertion Failed", ": Assertion failed"),
	      CRITERION PLACE ": Assertion [Ff]ailed(?:: " MESSAGE ")?$", .label = IN_FIRST),
	START(WORDS(": Unexpected signal caught"),
	      CRITERION PLACE ": (?<message>Unexpected signal caught.*)"),
	FIELDS(CRITERION "(?<note>The expression (?<check>.*?) is false(?:\\.|: " VALUES "))$",
	       .after = IN_FIRST, .label = IN_FIRST),
	FIELDS(CRITERION "(?<check>\\w+\\(.*\\)):$", .after = IN_FIRST, .label = IN_FIRST),
	FIELDS(CRITERION "(?<values>(?:diff|actual|expected)\\b.*)", .after = IN_FIRST,
	       .label = IN_FIRST),
	FIELDS("^\\[----\\]" MESSAGE, .after = IN_FIRST, .label = IN_FIRST),
	FIELDS("^\\[----\\]", .after = IN_LATER, .label = IN_LATER),
	END("^\\[FAIL" CRITERION_TEST),
	VERDICT(WORDS("[FAIL] "), "^\\[FAIL" CRITERION_TEST "(?: (?<type>CRASH|Timed out))?",
		.shared = true),
	CONTEXT(WORDS("[SKIP] "), "^\\[SKIP" CRITERION_TEST, .event = EVENT_TEST_SKIPPED),
	EVENT(WORDS("Synthesis: Tested: 0 "), EVENT_RUN_EMPTY),
	EVENT(WORDS(" | Crashing: 0"), EVENT_RUN_ENDS, .excuses = ABORT_KINDS),
	EVENT(WORDS("] Synthesis: "), EVENT_RUN_ENDS),
};

const struct format format_criterion = { "criterion", KIND_TEST, RULES(criterion), .gap = 20 };
