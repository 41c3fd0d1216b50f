/* UBSan's minimal runtime, which prints the name of its handler and at most an address. */
#include "analyze/logs/parsers/table/rows.h"

// clang-format off

static const struct format_rule rules[] = {
	START(WORDS("ubsan: "), "(?:^|\\W)ubsan: (?<note>(?<type>[a-z]+(?:-[a-z]+)+)(?: by 0x" HEX ")?)$"),
};

const struct format format_minimal_ubsan = { "ubsan", "ubsan", RULES(rules) };
