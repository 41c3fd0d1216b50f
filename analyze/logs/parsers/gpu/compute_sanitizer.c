/* NVIDIA's compute-sanitizer, and cuda-memcheck before it. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	ON_DEVICE = 1 << 0,
	ON_HOST = 1 << 1,
};

// clang-format off

#define KIND "compute-sanitizer"
#define HEAD INDENT "={9} (?:(?:ERROR|Error|Warning|WARN): )?"
#define BODY INDENT "={9}  +"
/* "fill(int)+0x90 in a.cu:17", or before CUDA 12 "0x90 in a.cu:17:fill(int)" */
#define DEVICE_PLACE \
	"(?:0x" HEX " in (?:" PLACE ":)?(?<function>.+?)|(?<function>.+?)\\+0x" HEX "(?: in " PLACE ")?)"
#define DEVICE_ERROR(words, pattern) START(words, HEAD pattern, .label = ON_DEVICE)

/* An error on the device is known by the device's frames, and any other by the host's. */
static const struct format_rule rules[] = {
	DEVICE_ERROR(WORDS("= Invalid __", "= Uninitialized __"),
		     "(?<note>(?<type>\\w+ __\\w+__ .+?) of size (?<size>\\d+).*)"),
	DEVICE_ERROR(WORDS("= Barrier error detected", "= Malloc/Free error"),
		     "(?<type>.+? error) (?:detected\\.|encountered :)" MESSAGE),
	DEVICE_ERROR(WORDS("= Out-of-range ", "= Misaligned ", "= Illegal Instruction", "= Stack overflow"),
		     "(?<type>.+)"),
	DEVICE_ERROR(WORDS(" hazard detected at "), "(?<note>Potential (?<type>\\w+ hazard) .*)"),
	START(WORDS("Race reported between "), HEAD "(?<note>Race reported between (?<message>\\w+) access) at "
	      DEVICE_PLACE "(?: and \\w+ access at .*)?$", .type = "race", .label = ON_DEVICE,
	      .is_frame = true),
	START(WORDS("= Leaked "), HEAD "(?<note>Leaked [\\d,]+ bytes at .*)", .type = "leak",
	      .label = ON_HOST),
	START(WORDS(" Unused memory in allocation "), HEAD " ?(?<note>(?<type>Unused memory) .*)",
	      .label = ON_HOST),
	/* After an error on the device, each later call fails too. */
	START(WORDS("Program hit cudaErrorLaunchFailure", "Program hit cudaErrorIllegalAddress"),
	      HEAD "(?<note>Program hit (?<type>\\w+) .*)", .label = ON_HOST, .restates = KIND),
	START(WORDS("= Program hit "), HEAD "(?<note>Program hit (?<type>.+?) \\(error .* to (?<check>\\w+).*)",
	      .label = ON_HOST),
	VERDICT(WORDS("= ERROR SUMMARY: ", "= RACECHECK SUMMARY: "),
		HEAD "(?<note>(?<type>[A-Z]+ SUMMARY): (?:.*\\()?[1-9]\\d* error.*)", .restates = KIND),

	FRAME(BODY "(?:(?:and \\w+ access |\\w+ Thread \\(.*?\\) )?at |Device Frame: ?)" DEVICE_PLACE
	      "(?: \\[.*\\])?$", .after = ON_DEVICE, .label = ON_DEVICE),
	FIELDS(BODY "(?<note>(?:by thread|Address|Access|and is) .*)", .after = ON_DEVICE,
	       .label = ON_DEVICE),
	FIELDS(BODY, .after = ON_DEVICE, .label = ON_DEVICE),
	FRAME(BODY "Host Frame: ?+(?!/|\\[|cu[A-Z]|cuda[A-Z]|libcuda|__cuda)(?<function>.+?)"
	      "(?: in " PLACE ")? \\[0x" HEX "\\](?: in (?<module>\\S+))?$", .after = ON_HOST,
	      .label = ON_HOST),
	FIELDS(BODY, .after = ON_HOST, .label = ON_HOST),
	END(INDENT "={9}$"),
};

const struct format format_compute_sanitizer = {
	KIND, KIND, RULES(rules), .stack_role = "access", .gap = 5, .c_names = true
};
