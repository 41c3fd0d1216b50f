#include "base/sha256.h"

#include <nettle/sha2.h>

#include "base/file.h"
#include "base/text.h"

static struct digest finish(struct sha256_ctx *context)
{
	uint8_t bytes[SHA256_DIGEST_SIZE];
	struct digest digest;

	sha256_digest(context, sizeof(bytes), bytes);
	cleanup_free char *hex = format_hex(bytes, sizeof(bytes));

	memcpy(digest.hex, hex, sizeof(digest.hex));
	return digest;
}

struct digest digest_of_bytes(const void *bytes, size_t length)
{
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_update(&context, length, length ? bytes : "");
	return finish(&context);
}

int digest_of_fd(int fd, struct digest *ret)
{
	uint8_t chunk[16 * KIB];
	struct sha256_ctx context;
	ssize_t got;

	sha256_init(&context);
	for (off_t at = 0; (got = pread(fd, chunk, sizeof(chunk), at)) > 0; at += got)
		sha256_update(&context, (size_t)got, chunk);
	if (got < 0)
		return error_result(errno);
	*ret = finish(&context);
	return 0;
}

int digest_of_file(const char *path, struct digest *ret, struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);

	if (fd < 0)
		return fd;
	int r = digest_of_fd(fd, ret);

	return r < 0 ? error_set(err, -r, "cannot read %s", path) : 0;
}

bool digest_parse(const char *text, struct digest *ret)
{
	if (!text || strspn(text, "0123456789abcdef") != SHA256_HEX_LENGTH ||
	    text[SHA256_HEX_LENGTH])
		return false;
	memcpy(ret->hex, text, sizeof(ret->hex));
	return true;
}
