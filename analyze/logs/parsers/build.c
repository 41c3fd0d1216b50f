/* Compilers, linkers and build tools. A build that exits 0 has only probed for what it reports. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_RUSTC = 1 << 0,
	AFTER_CMAKE = 1 << 1,
};

// clang-format off

#define SOURCE "(?<file>[^\\s:][^:]*?\\.[\\w+]+):" LINE "(?::(?<column>\\d+))?: "
#define COMPILER_ERROR(words, pattern) START(words, pattern, .type = "compiler error")
#define LINKER_ERROR(words, pattern) START(words, pattern, .type = "linker error")
#define SYMBOL_WORDS WORDS("undefined reference to ", "multiple definition of ")
#define SYMBOL_ERROR "(?<message>(?:undefined reference to|multiple definition of) [`'].+?')"
/* A program's name, with its folder, its target and its version. */
#define TOOL(names) INDENT "(?:\\S*[/-])?(?:" names ")(?:-[\\d.]+)?(?:\\.exe)?: "
#define MAKE TOOL("g?make(?:\\[\\d+\\])?") "\\*{3} "

static const struct format_rule build[] = {
	/* These only say that an earlier line, or a command's own output, has the reason. */
	VERDICT(WORDS("ld returned ", "linker command failed"),
		": error: (?<note>ld returned .*|linker command failed.*)", .type = "linker error",
		.restates = ANY_FAILURE),
	VERDICT(WORDS(": *** ["), MAKE "(?<note>\\[.*\\] (?!.*\\(ignored\\)$).*)", .type = "make",
		.restates = ANY_FAILURE),
	VERDICT(WORDS("ninja: build stopped: "), "^ninja: " NOTE, .type = "ninja",
		.restates = ANY_FAILURE),

	VERDICT(WORDS(" [build failed]", " [setup failed]"), "^FAIL\\t(?<message>\\S+ \\[\\w+ failed\\])$",
		.type = "go"),

	START(WORDS(" string not found in input", " string found in input", " the line after "),
	      INDENT SOURCE "error: " MESSAGE, .type = "FileCheck"),
	COMPILER_ERROR(WORDS(": error: ", ": fatal error: "), INDENT SOURCE "(?:fatal )?error: " MESSAGE),
	START(WORDS("internal compiler error: "), INDENT "(?:" SOURCE "|\\S+: )"
	      "(?<type>internal compiler error): " MESSAGE),
	/* The compiler hands the assembler a temporary file. */
	START(WORDS(": Error: "), "^(?:(?:\\S*/cc\\w{6}\\.s|\\{standard input\\}):\\d+|"
	      "(?<file>\\S+\\.[sSch]):" LINE "): Error: " MESSAGE, .type = "assembler error"),
	START(WORDS("error[E"), "^error\\[(?<code>E\\d+)\\]: " MESSAGE, .type = "compiler error",
	      .label = AFTER_RUSTC),
	END("^ +--> " PLACE ":\\d+$", .after = AFTER_RUSTC),

	LINKER_ERROR(SYMBOL_WORDS, "(?:^|[ :])(?<file>[^\\s:]+\\.\\w+):(?:" LINE "|\\(.*?\\))"
		     "(?::\\(.*?\\))?: " SYMBOL_ERROR),
	LINKER_ERROR(SYMBOL_WORDS, ": " SYMBOL_ERROR),
	LINKER_ERROR(WORDS(": error: ", ": fatal error: ", ": cannot find "),
		     TOOL("ld(?:\\.\\w+)?|lld|mold") "(?:(?:fatal )?error: |(?=cannot find ))" MESSAGE),
	LINKER_ERROR(WORDS("ERROR: modpost: ", "FATAL: modpost: "), "^[A-Z]+: (?<message>modpost: .*)"),
	COMPILER_ERROR(WORDS(": error: ", ": fatal error: "),
		       TOOL("cc1|cc1plus|lto1|g?cc|[gc]\\+\\+|clang(?:\\+\\+)?|gfortran|nvcc")
		       "(?:fatal )?error: " MESSAGE),

	START(WORDS(".  Stop.", "No rule to make target "), "(?:" MAKE "|^" PLACE ": \\*{3} )"
	      "(?<message>.*?)(?:\\.  Stop)?\\.$", .type = "make"),
	START(WORDS("ninja: error: "), "^ninja: error: " MESSAGE, .type = "ninja"),
	START(WORDS("CMake Error"), "^CMake Error(?: at " PLACE " \\(\\w+\\))?:" MESSAGE, .type = "cmake",
	      .label = AFTER_CMAKE),
	END("^  " MESSAGE, .after = AFTER_CMAKE),
	START(WORDS("meson.build:"), "^(?<file>\\S*meson\\.build):" LINE ":\\d+: ERROR: " MESSAGE,
	      .type = "meson"),
	START(WORDS("configure: error: "), "^configure: error: (?!in [`'])" MESSAGE, .type = "configure"),
};

const struct format format_build = { "build", "build", RULES(build), .passes_too = true };

/* A batch system ended the job. rules/known.c says whether the machine is to blame. */
static const struct format_rule scheduler[] = {
	VERDICT(WORDS(" CANCELLED AT "), "\\*{3} (?:JOB|STEP) \\S+ ON \\S+ "
		"(?:CANCELLED AT \\S+ DUE TO (?<type>[A-Z ]*[A-Z])|(?<type>CANCELLED))", .fatal = true),
	VERDICT(WORDS(": job killed"), "^(?<type>TERM_[A-Z_]+): " NOTE, .fatal = true),
};

const struct format format_scheduler = {
	"scheduler", "killed", RULES(scheduler), .passes_too = true
};
