/* A growable run of bytes, kept NUL-terminated. A zeroed one is empty, with `data` NULL. */
#pragma once

#include "base/alloc.h"

struct buf {
	char *data;
	size_t length;
	size_t capacity;
};

#define cleanup_buf cleanup(buf_release)

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_str(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *buf, const char *format, ...);

/* Makes room for `extra` more bytes and returns where they go; buf_set_length then claims them. */
char *buf_reserve(struct buf *buf, size_t extra);
void buf_set_length(struct buf *buf, size_t length);
void buf_drop_front(struct buf *buf, size_t length);

/* The contents as a string, never NULL. buf_take hands them over and empties the buffer. */
const char *buf_str(const struct buf *buf);
ALLOCATES char *buf_take(struct buf *buf);
void buf_release(struct buf *buf);
