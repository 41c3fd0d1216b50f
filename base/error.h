/*
 * A function that can fail returns a negative errno and describes the failure in a struct error.
 * Only the top of the program prints it. `err` may be NULL where the caller does not care why.
 */
#pragma once

#include "base/macros.h"

struct error {
	int code;
	char message[1024];
};

PRINTF_LIKE(4, 5)
void error_format(struct error *err, int code, bool with_reason, const char *format, ...);
PRINTF_LIKE(2, 3) void error_prepend(struct error *err, const char *format, ...);

/* An empty error that stays shared with a child across fork. NULL, with errno set, on failure. */
struct error *shared_error_create(void);
void shared_error_release(struct error **err);

static inline int error_result(int code)
{
	int result = -code;

	return result < 0 ? result : -EIO;
}

/* "cannot open x" becomes "cannot open x: No such file or directory". Yields -code. */
#define error_set(err, code, ...) ERROR_STORE(err, code, true, __VA_ARGS__)

/* For a message that gives the cause, and the remedy, in its own words. Yields -code. */
#define error_say(err, code, ...) ERROR_STORE(err, code, false, __VA_ARGS__)

/* Puts "context: " before the message. Yields `result`. */
#define error_wrap(err, result, ...) (error_prepend(err, __VA_ARGS__), (result))

#define ERROR_STORE(err, code, with_reason, ...)                                                   \
	({                                                                                         \
		int code_ = (code);                                                                \
		error_format(err, code_, with_reason, __VA_ARGS__);                                \
		error_result(code_);                                                               \
	})
