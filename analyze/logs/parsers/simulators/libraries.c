/* Verification libraries that report by themselves, under any simulator. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_HEAD = 1 << 0,
	IN_MESSAGE = 1 << 1,
};

// clang-format off

#define TIME "(?<time>[\\d.]+ ?[munpf]?s)"

/* The time stands last before release 2022.01, and first since. A test may expect alerts. */
static const struct format_rule osvvm[] = {
	START(WORDS("Alert ERROR", "Alert  ERROR", "Alert FAILURE", "Alert  FAILURE"),
	      "%% +(?:" TIME " +)?Alert +(?<type>ERROR|FAILURE) +(?:in (?<function>[^,]+), +)?"
	      "(?<message>.*?)(?: +at " TIME ")?$"),
	VERDICT(WORDS("DONE  FAILED", "DONE   FAILED", "DONE   TIMEOUT"),
		"%% .*?(?<note>DONE +(?<type>FAILED|TIMEOUT) .*)",
		.restates = "hdl", .event = EVENT_RUN_ENDS),
	EVENT(WORDS("DONE  PASSED", "DONE   PASSED"), EVENT_RUN_PASSED),
};

const struct format format_osvvm = { "osvvm", "hdl", RULES(osvvm) };

static const struct format_rule uvvm[] = {
	START(WORDS("UVVM: ***  "), "UVVM: \\*{3}  (?<type>(?:TB_)?(?:ERROR|FAILURE)) #\\d+",
	      .label = AFTER_HEAD),
	FIELDS("UVVM: +" TIME " +(?<function>.*)", .after = AFTER_HEAD, .label = IN_MESSAGE),
	FIELDS("UVVM: {8,}" MESSAGE, .after = IN_MESSAGE, .label = IN_MESSAGE),
	VERDICT(WORDS(">> Simulation FAILED"), "UVVM: +>> (?<note>(?<type>Simulation FAILED).*)",
		.restates = "hdl", .event = EVENT_RUN_ENDS),
	EVENT(WORDS(">> Simulation SUCCESS"), EVENT_RUN_PASSED),
};

const struct format format_uvvm = { "uvvm", "hdl", RULES(uvvm) };

static const struct format_rule vunit_log[] = {
	START(WORDS("-   ERROR - ", "- FAILURE - "), TIME " - (?<function>.+?) +- +(?<type>ERROR|FAILURE) - "
	      "(?<message>.*?)(?: \\((?<file>\\S+\\.vhdl?):" LINE "\\))?$"),
};

const struct format format_vunit_log = { "vunit", "hdl", RULES(vunit_log) };

#define VUNIT_RESULT(result) "^" result " \\(P=\\d+ S=\\d+ F=\\d+ T=\\d+\\) (?<test>.+) \\([^()]*\\)$"

static const struct format_rule vunit[] = {
	VERDICT(WORDS("fail (P="), VUNIT_RESULT("(?<type>fail)")),
	CONTEXT(WORDS("pass (P="), VUNIT_RESULT("pass"), .event = EVENT_TEST_PASSED),
	CONTEXT(WORDS("skip (P="), VUNIT_RESULT("skip"), .event = EVENT_TEST_SKIPPED),
	EVENT(WORDS("No tests were run!"), EVENT_RUN_EMPTY),
};

const struct format format_vunit = { "vunit", KIND_TEST, RULES(vunit) };

static const struct format_rule systemc[] = {
	START(WORDS("In file: "), "^In file: " PLACE "$", .label = AFTER_HEAD,
	      .previous = "^(?<type>Error|(?<fatal>Fatal)): " MESSAGE),
	END("^In process: (?<function>\\S+) @ (?<time>.+)", .after = AFTER_HEAD),
};

const struct format format_systemc = { "systemc", "hdl", RULES(systemc) };

/* cocotb cuts the file's name from the left to fit its column. */
static const struct format_rule pyuvm[] = {
	START(WORDS("s ERROR    ", "s CRITICAL "), INDENT TIME " (?<type>ERROR|CRITICAL) +(?:\\.\\.)?"
	      "(?:\\S*/)?" FILE_NAME "\\(" LINE "\\) *\\[(?<function>\\S+)\\]: " MESSAGE),
};

const struct format format_pyuvm = { "pyuvm", "hdl", RULES(pyuvm) };

/* Spike and the test benches of RISC-V cores. The code is the number of the failed case. */
static const struct format_rule riscv_tests[] = {
	START(WORDS("*** FAILED *** "), "\\*{3} (?<type>FAILED) \\*{3} (?:via \\w+ )?"
	      "\\((?<check>(?:tohost|code) = +\\d+|timeout)"),
};

const struct format format_riscv_tests = { "riscv-tests", "hdl", RULES(riscv_tests) };
