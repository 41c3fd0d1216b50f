#include "capture/secret/mask.h"

#include <fcntl.h>

#include "base/path.h"
#include "capture/secret/shapes.h"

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

/* Masks the tokens that start before `reach`. Returns whether there was any. */
static bool mask_window(const struct record *record, char *bytes, size_t length, size_t reach)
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

/* Returns whether there was any token, or a negative errno. */
static int mask_file(const struct record *record, const char *path)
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
		if (!mask_window(record, window, (size_t)got,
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
