/* What a secret looks like: a telling name, a password in a URL, or a well-known kind of token. */
#pragma once

#include "base/macros.h"

struct span {
	size_t start;
	size_t length;
};

/* Whether a variable or an option of this name holds a secret, given its value. */
bool secret_by_name(const char *name, const char *value);
/* The password of the first "scheme://user:password@host". */
bool secret_find_url_password(const char *text, struct span *ret);
/* The first token in any bytes. Returns its kind, such as "GitHub token", or NULL. */
const char *secret_find_token(const char *bytes, size_t length, struct span *ret);
/* How much of a token only tells its kind, as "ghp_" does. */
size_t secret_token_prefix_length(const char *token, size_t length);
/* A value that a word before it gives away, within a command line or a list of settings. */
bool secret_find_announced(const char *text, size_t shortest, struct span *ret);
