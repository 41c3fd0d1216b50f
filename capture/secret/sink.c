#include "capture/secret/sink.h"

#include <fcntl.h>

#include "base/file.h"

#define CHUNK (128 * KIB)

int sink_open(struct sink *sink, const char *path, const struct secrets *secrets, struct error *err)
{
	*sink = (struct sink){ .fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
			       .secrets = secrets };
	if (sink->fd >= 0)
		return 0;
	sink->failure = errno;
	return error_set(err, errno, "cannot create %s", path);
}

static void write_plain(struct sink *sink, const char *bytes, size_t length)
{
	if (!sink->failure)
		sink->failure = -fd_write_all(sink->fd, bytes, length);
	sink->written += length;
}

static void write_pending(struct sink *sink, bool is_last)
{
	cleanup_buf struct buf hidden = { 0 };

	sink->is_altered |= !secrets_hide_stream(sink->secrets, &sink->pending, is_last, &hidden);
	write_plain(sink, hidden.data, hidden.length);
}

void sink_write(struct sink *sink, const char *bytes, size_t length)
{
	if (sink->secrets->count == 0) {
		write_plain(sink, bytes, length);
		return;
	}
	buf_add(&sink->pending, bytes, length);
	write_pending(sink, false);
}

bool sink_copy(struct sink *sink, int fd, off_t offset, uint64_t limit)
{
	cleanup_free char *chunk = xmalloc(CHUNK);
	ssize_t got;

	while ((got = pread(fd, chunk, CHUNK, offset)) > 0 && !sink->failure) {
		sink_write(sink, chunk, MIN_OF((uint64_t)got, limit));
		if ((uint64_t)got > limit)
			break;
		limit -= (uint64_t)got;
		offset += got;
	}
	return got == 0;
}

void sink_flush(struct sink *sink)
{
	if (sink->pending.length > 0)
		write_pending(sink, true);
}

int sink_close(struct sink *sink)
{
	sink_flush(sink);
	buf_release(&sink->pending);
	if (sink->fd >= 0 && close(take_fd(&sink->fd)) < 0 && !sink->failure)
		sink->failure = errno;
	return -sink->failure;
}
