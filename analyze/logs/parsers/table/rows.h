/* Shorthand for the tables of the built-in formats. rules/format.h explains them. */
#pragma once

#include "analyze/logs/rules/format.h"
#include "analyze/logs/scan/parser.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define KINDS WORDS
#define RULES(table) .rules = (table), .rule_count = ARRAY_SIZE(table)

// clang-format off
#define CONTEXT(words_, ...) { .role = RULE_CONTEXT, .words = (words_), .pattern = __VA_ARGS__ }
#define START(words_, ...) { .role = RULE_START, .words = (words_), .pattern = __VA_ARGS__ }
#define VERDICT(words_, ...) \
	{ .role = RULE_START, .verdict = true, .words = (words_), .pattern = __VA_ARGS__ }
#define FIELDS(...) { .role = RULE_FIELDS, .pattern = __VA_ARGS__ }
#define FRAME(...) { .role = RULE_FRAME, .pattern = __VA_ARGS__ }
#define END(...) { .role = RULE_END, .pattern = __VA_ARGS__ }
/* A line that is known by its words alone. */
#define EVENT(words_, ...) { .role = RULE_CONTEXT, .words = (words_), .event = __VA_ARGS__ }
// clang-format on

/* Parts of patterns. A PATH may hold blanks, and a FILE_NAME may not. */
#define INDENT "^\\s*+"
#define PATH "(?<file>.+?)"
#define FILE_NAME "(?<file>\\S+?)"
#define LINE "(?<line>\\d+)"
#define PLACE PATH ":" LINE
/* As gcc writes it, or as Visual Studio does. */
#define ANY_PLACE PATH "(?::" LINE "|\\(" LINE "\\))"
#define MESSAGE "(?<message>.*)"
#define VALUES "(?<values>.*)"
#define NOTE "(?<note>.*)"
#define HEX "[0-9a-fA-F]+"

/* What a child process prints when a test expects it to abort. */
#define ABORT_KINDS KINDS("assert", "glibc", "exception")
/* What a program prints when a runner expects it to fail. */
#define FAILURE_KINDS KINDS(KIND_TEST, "assert", "glibc", "exception", "panic", "error", "build")
