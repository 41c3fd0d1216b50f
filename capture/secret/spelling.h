/* Recognizes a known text however a program has quoted it. */
#pragma once

#include "base/macros.h"

/* The bytes with which the spelling of a character can start, other than the character itself. */
#define SPELLING_LEADS "\\%&'+\x1b"

enum spelling_result {
	SPELLING_DIFFERS,
	SPELLING_MATCHES,
	SPELLING_UNFINISHED, /* more bytes could make it match */
};

/*
 * Whether `bytes` start with `text`. Letters and digits must stand as they are. Any other character
 * may be escaped as by a shell, C, Python, JSON, XML or a URL, and colour codes may come between.
 * With `is_last` no more bytes follow, so the result is never SPELLING_UNFINISHED.
 */
enum spelling_result spelling_match(const char *text, const char *bytes, size_t length,
				    bool is_last, size_t *ret_length);
