/* Vivado's xsim, and Aldec's Riviera-PRO and Active-HDL. A finding's function is its scope. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_VHDL = 1 << 0,
};

// clang-format off

/* Only the line below an "Error: …" shows that a simulator printed it. */
static const struct format_rule xsim[] = {
	START(WORDS("  Iteration: "), "^Time: (?<time>.+?)  Iteration: \\d+"
	      "(?: +Process: (?<function>\\S+))?(?: +Scope: (?<function>\\S+))?"
	      "(?: +File: " PATH "(?: Line: " LINE ")?$)?",
	      .previous = "^(?<type>Error|ERROR|(?<fatal>Fatal|Failure)):" MESSAGE),
	START(WORDS("FATAL_ERROR: "), "^(?<type>FATAL_ERROR): " MESSAGE, .fatal = true),
};

const struct format format_xsim = { "xsim", "hdl", RULES(xsim) };

#define ALDEC_PLACE PATH " ?\\(" LINE "\\): "

static const struct format_rule riviera[] = {
	START(WORDS("Error: ASRT_"), "Error: (?<type>ASRT_\\d+) " ALDEC_PLACE
	      "(?<message>.*? FAILED) at time: (?<time>[^, ]+).*?, scope: (?<function>[^, ]+)"),
	START(WORDS("KERNEL: Error: ", ": Fatal Error: "), "^(?:KERNEL|RUNTIME): "
	      "(?<type>(?<fatal>Fatal )?Error): (?:[A-Z]+_\\d+ )?(?:" ALDEC_PLACE ")?" MESSAGE),
	START(WORDS("EXECUTION:: ERROR", "EXECUTION:: FAILURE"),
	      "^EXECUTION:: (?<type>ERROR|(?<fatal>FAILURE)) *:" MESSAGE, .label = AFTER_VHDL),
	END("^EXECUTION:: Time: (?<time>[^,]+),(?:.* Instance: (?<function>[^, ]+))?", .after = AFTER_VHDL),
};

const struct format format_riviera = { "riviera", "hdl", RULES(riviera) };
