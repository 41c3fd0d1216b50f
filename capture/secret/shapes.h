/* Tokens that their issuers give a well-known shape. */
#pragma once

#include "base/macros.h"

struct span {
	size_t start;
	size_t length;
};

/* The first token in any bytes. Returns its kind, such as "GitHub token", or NULL. */
const char *secret_find_token(const char *bytes, size_t length, struct span *ret);
/* How much of a token only tells its kind, as "ghp_" does. */
size_t secret_token_prefix_length(const char *token, size_t length);
