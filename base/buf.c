#include "base/buf.h"

#include "base/vec.h"

char *buf_reserve(struct buf *buf, size_t extra)
{
	buf->data = vec_grow(buf->data, &buf->capacity, buf->length + extra + 1, 1);
	buf->data[buf->length] = '\0';
	return buf->data + buf->length;
}

void buf_set_length(struct buf *buf, size_t length)
{
	buf->length = length;
	if (buf->data)
		buf->data[length] = '\0';
}

void buf_drop_front(struct buf *buf, size_t length)
{
	if (length == 0)
		return;
	memmove(buf->data, buf->data + length, buf->length - length);
	buf_set_length(buf, buf->length - length);
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
	if (length == 0)
		return;
	memcpy(buf_reserve(buf, length), bytes, length);
	buf_set_length(buf, buf->length + length);
}

void buf_add_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
	buf_add(buf, &c, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *text = xvasprintf(format, arguments);
	va_end(arguments);
	buf_add_str(buf, text);
}

const char *buf_str(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
	char *text = buf->data ? buf->data : xstrdup("");

	*buf = (struct buf){ 0 };
	return text;
}

void buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
