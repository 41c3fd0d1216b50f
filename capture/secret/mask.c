#include "capture/secret/mask.h"

#include <fcntl.h>

#include "base/path.h"
#include "capture/secret/carriers.h"

#define WINDOW (256 * KIB)
/* Windows overlap by this much, so that a token is whole in the one where it is masked. */
#define OVERLAP (16 * KIB)

static bool was_let_in(const struct record *record, const char *token, size_t length)
{
	strv_foreach(entry, &record->env)
		if (memmem(entry, strlen(entry), token, length))
			return true;
	return false;
}

static void mask(char *token, size_t length)
{
	for (size_t i = secret_token_prefix_length(token, length); i < length; i++)
		if (token[i] != '\n' && token[i] != '\r')
			token[i] = '*';
}

static bool mask_shapes(const struct record *record, char *bytes, size_t length, size_t reach)
{
	bool changed = false;
	struct span span;

	for (size_t at = 0;
	     secret_find_token(bytes + at, length - at, &span) && at + span.start < reach;
	     at += span.start + span.length) {
		char *token = bytes + at + span.start;

		if (!was_let_in(record, token, span.length)) {
			mask(token, span.length);
			changed = true;
		}
	}
	return changed;
}

/* A value that ends with the window may go on, and is left to the next, which has all of it. */
static bool mask_carried(char *bytes, size_t length, size_t reach)
{
	bool changed = false;
	struct span span;

	for (size_t at = 0; secret_find_carried(bytes, length, at, TEXT_OF_LOG, &span) &&
			    (span.start < reach || span.start + span.length < length);
	     at = span.start + span.length) {
		struct span token;

		if (secret_find_token(bytes + span.start, span.length, &token))
			continue;
		mask(bytes + span.start, span.length);
		changed = true;
	}
	return changed;
}

bool mask_bytes(const struct record *record, char *bytes, size_t length, size_t reach)
{
	bool has_shapes = mask_shapes(record, bytes, length, reach);

	return (record->carriers_masked && mask_carried(bytes, length, reach)) || has_shapes;
}

int mask_file(const struct record *record, const char *path)
{
	cleanup_fd int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	cleanup_free char *window = xmalloc(WINDOW);
	ssize_t got = WINDOW;
	bool found = false;

	if (fd < 0)
		return -errno;
	for (off_t at = 0; got == WINDOW; at += WINDOW - OVERLAP) {
		got = pread(fd, window, WINDOW, at);
		if (got < 0)
			return -errno;
		if (!mask_bytes(record, window, (size_t)got,
				got == WINDOW ? WINDOW - OVERLAP : WINDOW))
			continue;
		ssize_t put = pwrite(fd, window, (size_t)got, at);

		if (put != got)
			return put < 0 ? -errno : -ENOSPC;
		found = true;
	}
	return found;
}

bool mask_tokens_in_logs(struct record *record)
{
	cleanup_strv struct strv paths = { 0 };
	bool found = false;

	/* A replay's logs are masked as its record's were, or the two would differ. */
	record->carriers_masked |= !record->tokens_masked;
	record_list_logs(record, &paths);
	strv_foreach(path, &paths) {
		int r = mask_file(record, path);

		if (r < 0)
			record_warn(record, "the log %s may hold a token: %s", path_basename(path),
				    strerror(-r));
		found |= r != 0;
	}
	record->tokens_masked = true;
	return found;
}
