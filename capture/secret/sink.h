/* A file of a record that is written as a stream, with the run's secrets hidden. */
#pragma once

#include "base/error.h"
#include "capture/secret/secrets.h"

struct sink {
	int fd;
	const struct secrets *secrets;
	struct buf pending;
	uint64_t written;
	bool is_altered; /* a secret was quoted or in part, so revealing it gives other bytes */
	int failure;	 /* the first errno; from then on bytes are dropped */
};

int sink_open(struct sink *sink, const char *path, const struct secrets *secrets,
	      struct error *err);
void sink_write(struct sink *sink, const char *bytes, size_t length);
/* Copies from `offset` to the end of a file, but at most `limit` bytes. True if that was all. */
bool sink_copy(struct sink *sink, int fd, off_t offset, uint64_t limit);
/* Writes what was held back as the possible start of a secret. */
void sink_flush(struct sink *sink);
/* Returns -errno if anything was lost. Harmless on a sink whose `fd` is -1. */
int sink_close(struct sink *sink);
