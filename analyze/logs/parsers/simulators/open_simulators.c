/* Icarus Verilog, Verilator and GHDL. A finding's function is its scope. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_ERROR = 1 << 0,
	IN_PROCESS = 1 << 1,
};

// clang-format off

/* $error and $fatal print a message, and below it the time and the scope. So does $warning. */
static const struct format_rule icarus[] = {
	START(WORDS("ERROR: ", "FATAL: "), "(?<type>ERROR|(?<fatal>FATAL)): "
	      "(?<file>.+?\\.(?:s?vh?|vl|inc)):" LINE ":" MESSAGE),
	END(INDENT "Time: (?<time>.+?) Scope: (?<function>.+)"),
	END(INDENT "WARNING: ", .shared = true),
};

const struct format format_icarus = { "icarus", "hdl", RULES(icarus), .gap = 10 };

#define VERILATOR_WORDS WORDS("%Error", "%Fatal")
#define VERILATOR_TIME "(?:\\[(?<time>[^]]+)\\] )?"
#define VERILATOR_ERROR VERILATOR_TIME "%(?:Error|Fatal)\\S*: "

/* From a running model, or from the compiler. A failed assertion calls $stop, an error too. */
static const struct format_rule verilator[] = {
	END(INDENT "Aborting\\.\\.\\.$", .fatal = true),
	FIELDS("%Error: .*: Verilog \\$stop$", .after = AFTER_ERROR),
	START(VERILATOR_WORDS, VERILATOR_ERROR PLACE ": (?<type>Assertion failed) in "
	      "(?<function>\\S+?)(?:: " MESSAGE ")?$", .label = AFTER_ERROR),
	START(VERILATOR_WORDS, VERILATOR_ERROR PLACE ": (?<type>Verilog \\$stop)$"),
	START(VERILATOR_WORDS, "%(?<type>Error): (?<message>(?:Exiting due to|Command Failed).*)",
	      .restates = "hdl"),
	START(VERILATOR_WORDS, VERILATOR_TIME "%(?:Error-(?<type>\\S+?)|(?<type>(?:Error|Fatal)\\S*?)): "
	      "(?:" FILE_NAME ":" LINE "(?::\\d+)?: )?" MESSAGE),
};

const struct format format_verilator = { "verilator", "hdl", RULES(verilator), .gap = 10 };

#define GHDL_WORDS WORDS(":error: ")
#define GHDL_ERROR "^\\S+:error: "

/* Assertions and reports of severity error or failure, and the checks of the language itself. */
static const struct format_rule ghdl[] = {
	/* VUnit, OSVVM and UVVM all stop through one line of their own, whatever failed. */
	VERDICT(WORDS("(report failure): Stop simulation on", "(assertion failure): Stopping simulation with"),
		":@\\S+:\\((?<type>\\w+ failure)\\): " NOTE, .fatal = true),
	START(WORDS("(assertion error)", "(assertion failure)", "(report error)", "(report failure)"),
	      INDENT PLACE ":\\d+:@(?<time>.+?):\\((?<type>\\w+ (?:error|(?<fatal>failure)))\\):" MESSAGE),
	CONTEXT(GHDL_WORDS, GHDL_ERROR "(?:assertion|report|simulation) failed$"),
	START(GHDL_WORDS, GHDL_ERROR "(?<message>(?<type>bound check failure|overflow detected|"
	      "NULL access dereferenced|division by zero|index(?= \\()|direction mismatch).*?)"
	      "(?: at " PLACE "(?::\\d+)?)?$", .fatal = true, .label = IN_PROCESS),
	FIELDS("^in process (?<function>\\S+)", .after = IN_PROCESS, .label = IN_PROCESS),
	FRAME("^\\s+from: (?:process )?(?<function>.+?) at " PLACE "$", .after = IN_PROCESS,
	      .label = IN_PROCESS),
};

const struct format format_ghdl = { "ghdl", "hdl", RULES(ghdl) };
