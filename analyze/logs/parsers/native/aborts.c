/* What C and C++ libraries print before they end a program. */
#include "analyze/logs/parsers/table/rows.h"

enum {
	AFTER_PURE_CALL = 1 << 0,
	AFTER_CLASS = 1 << 1,
};

// clang-format off

#define FUNCTION "(?<function>.+?)"
#define CHECK "(?<check>.*?)"
#define ASSERTION(words, ...) START(WORDS(words), __VA_ARGS__, .fatal = true)
/* "F20250131 02:15:09.123456  4711 file.cc:6] ", where Abseil and older glog have no year. */
#define GLOG_FATAL "(?:^|\\s)F\\d{4,8} \\d\\d:\\d\\d:[\\d.]+ +\\w+ " FILE_NAME ":" LINE "\\] "

static const struct format_rule assertion[] = {
	/* glibc, with and without the program's name, and libstdc++ */
	ASSERTION("Assertion `", "^.*?: " FILE_NAME ":" LINE ": " FUNCTION ": Assertion `" CHECK "' failed"),
	ASSERTION("Assertion `", INDENT "(?:.*?: )?" PLACE ": " FUNCTION ": Assertion `" CHECK "' failed"),
	ASSERTION("Assertion `", "^.*?: " PLACE ": Assertion `" CHECK "' failed"),
	ASSERTION("Assertion '", INDENT PLACE ": " FUNCTION ": Assertion '" CHECK "' failed\\.$"),
	/* macOS and FreeBSD, musl, and Windows */
	ASSERTION("Assertion failed: ", "Assertion failed: (?:"
		  "\\(" CHECK "\\), function " FUNCTION ", file " PATH ", line " LINE "\\.|"
		  CHECK " \\(" FILE_NAME ": " FUNCTION ": " LINE "\\)|"
		  CHECK ", file " PATH ", line " LINE ")$"),
	/* Android's crash reporter, and Android itself */
	ASSERTION("Abort message: '", INDENT "Abort message: '" PLACE ": " FUNCTION ": assertion \""
		  CHECK "\" failed'$", .restates = "assert"),
	ASSERTION("assertion \"", INDENT PLACE ": " FUNCTION ": assertion \"" CHECK "\" failed$"),
	/* newlib, NetBSD and OpenBSD */
	ASSERTION("assertion \"", "assertion \"" CHECK "\" failed: file \"" PATH "\", line " LINE
		  ", function(?:: " FUNCTION "| \"" FUNCTION "\")$"),
	/* libc++ and systemd */
	START(WORDS(": assertion ", "Hardening assertion "),
	      INDENT FILE_NAME ":" LINE ": .*?assertion " CHECK " failed: ", .fatal = true),
	ASSERTION("Assertion '", "Assertion '" CHECK "' failed at " FILE_NAME ":" LINE ", function "
		  FUNCTION "\\(\\)\\. Aborting\\.$"),
	/* Chromium, Abseil's raw logging, and glog and Abseil */
	ASSERTION("] Check failed: ", INDENT "\\[.*?FATAL:" FILE_NAME "(?::" LINE "|\\(" LINE "\\))"
		  "\\] Check failed: " MESSAGE),
	ASSERTION("] RAW: Check ", "\\[" FILE_NAME " : " LINE "\\] RAW: (?<note>Check " CHECK " failed: .*)"),
	ASSERTION("] Check failed: ", INDENT "F\\d+ .*? " FILE_NAME ":" LINE "\\] Check failed: " MESSAGE),
	/* LOG(FATAL) has no words of its own. */
	START(WORDS("*** Check failure stack trace: ***"), NULL,
	      .previous = GLOG_FATAL "(?!Check failed: )" MESSAGE, .fatal = true),
};

const struct format format_assertion = { "assert", "assert", RULES(assertion), .c_names = true };

/* The handler that glog and Abseil install for deadly signals. Its own frames come first. */
static const struct format_rule signal_handler[] = {
	START(WORDS("*** SIGABRT "), "^\\*{3} (?<type>SIGABRT) .*received ", .fatal = true,
	      .restates = "assert"),
	START(WORDS("*** SIG"), "^\\*{3} (?<type>SIG(?:SEGV|ILL|FPE|BUS|TRAP)) .*received ",
	      .fatal = true),
	FIELDS("^(?:PC:|   ) @ +0x" HEX " +(?:\\S+ +)?(?:\\(unknown\\)|(?:google|absl)::.*)$"),
	FRAME("^(?:PC:|   ) @ +0x" HEX " +(?:(?:\\d+|\\(unknown\\)) +)?(?<function>.+)"),
};

const struct format format_signal_handler = {
	"glog", "signal", RULES(signal_handler), .stack_role = "signal", .c_names = true
};

#define ALLOCATOR_FUNCTION \
	"(?:free|(?:sys|m|re|c)alloc|sysmalloc|(?:munmap|mremap)_chunk|malloc_consolidate|" \
	"int_mallinfo|(?:_int_)?memalign|tcache_get|tcache_thread_shutdown|_int_free)\\(\\): "
/* How the allocator's complaints begin, which sets them apart from a program's own. */
#define ALLOCATOR_COMPLAINT \
	"(?=(?:invalid|double free|corrupted|unaligned|unsorted|smallbin|largebin|mismatching|" \
	"too many chunks) |memory corruption)"
#define BARE_COMPLAINT \
	"(?=double free or corruption \\(|corrupted size vs\\. prev_size|corrupted double-linked list)"
/* Until 2.26 the program's name came first. An abort may also follow an unfinished line. */
#define BEFORE_COMPLAINT \
	"(?:^\\s*|\\*{3} Error in `.*': |\\*{3} glibc detected \\*{3} \\S+: |" \
	" (?=free\\(|malloc\\(|double free or ))"

static const struct format_rule glibc[] = {
	START(WORDS(" detected ***"), "^(?<note>.*?\\*{3} (?<type>.+? detected) \\*{3}: .*terminated)$",
	      .fatal = true),
	START(WORDS("Fatal glibc error"), INDENT "(?<type>Fatal glibc error): " MESSAGE, .fatal = true),
	/* The types "double free detected" and "invalid next size" lose their last words. */
	START(WORDS("free(): ", "alloc(): ", "_chunk(): ", "(): unaligned ", "(): invalid ",
		    "double free or ", "corrupted size ", "corrupted double-"),
	      BEFORE_COMPLAINT "(?<message>(?:" ALLOCATOR_FUNCTION ALLOCATOR_COMPLAINT "|" BARE_COMPLAINT ")"
	      "(?<type>.+?)(?: (?:in |\\(|while ).*?)?)(?:: 0x" HEX " \\*{3})?$", .fatal = true),
};

const struct format format_glibc = { "glibc", "glibc", RULES(glibc) };

/* std::terminate, as libstdc++ and libc++abi announce it. */
static const struct format_rule terminate[] = {
	END("without an active exception", .after = AFTER_PURE_CALL),
	END(INDENT "what\\(\\):" MESSAGE, .after = AFTER_CLASS),
	START(WORDS("terminate called after"), "after throwing an instance of '(?<type>.+?)'",
	      .fatal = true, .label = AFTER_CLASS),
	START(WORDS(" uncaught exception of type "),
	      "terminating .*? uncaught exception of type (?<type>.+?)(?:: " MESSAGE ")?$", .fatal = true),
	START(WORDS("terminate called without"), "(?<type>terminate called) without an active exception$",
	      .fatal = true),
	START(WORDS("ure virtual "), "(?:pure virtual method called|Pure virtual function called!)$",
	      .type = "pure virtual method called", .fatal = true, .label = AFTER_PURE_CALL),
};

const struct format format_terminate = {
	"terminate", "exception", RULES(terminate), .language = "c++", .gap = 5
};
