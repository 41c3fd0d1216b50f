/* SHA-256 digests as lower-case hexadecimal. */
#pragma once

#include "base/error.h"

#define SHA256_HEX_LENGTH 64

struct digest {
	char hex[SHA256_HEX_LENGTH + 1]; /* empty when unknown */
};

struct digest digest_of_bytes(const void *bytes, size_t length);
/* Reads the whole file, and leaves its offset alone. Returns -errno. */
int digest_of_fd(int fd, struct digest *ret);
int digest_of_file(const char *path, struct digest *ret, struct error *err);

/* Accepts exactly 64 lower-case hexadecimal digits, so a digest is always a safe file name. */
bool digest_parse(const char *text, struct digest *ret);

static inline bool digest_known(const struct digest *digest)
{
	return digest->hex[0];
}

static inline bool digest_equal(const struct digest *a, const struct digest *b)
{
	return strcmp(a->hex, b->hex) == 0;
}
