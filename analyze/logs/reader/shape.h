/* Tiny matchers for text of a fixed form, such as a time. They ignore the locale. */
#pragma once

#include "base/macros.h"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool is_letter(char c)
{
	return is_lower((char)(c | 0x20));
}

static inline bool is_alnum(char c)
{
	return is_digit(c) || is_letter(c);
}

static inline bool is_hex(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/*
 * Just past the text at `at` that has the given shape, or NULL. A NULL `at` gives NULL, so that
 *calls can be chained. In a shape,
 *
 *	9  is a digit      #  one digit or more     f  a hexadecimal digit
 *	a  is a letter     _  any number of spaces  *  one or more bytes up to a space or the next
 *byte
 *
 * and any other byte, or one after a backslash, is itself.
 */
const char *shape_skip_slowly(const char *at, const char *shape);

static inline const char *shape_skip(const char *at, const char *shape)
{
	/* Most calls fail at the first byte, and for a literal shape this test is one comparison.
	 */
	if (!at ||
	    (*shape == '9' || *shape == '#' ? !is_digit(*at)
					    : !__builtin_strchr("fa*_\\", *shape) && *at != *shape))
		return NULL;
	return shape_skip_slowly(at, shape);
}

/* "14:02:33", "2:15:09.301" or "14:02:33,301+01:00" */
const char *shape_skip_time(const char *at);
/* "2025-03-04" or "2025/03/04", with the time if one follows. */
const char *shape_skip_date(const char *at);
