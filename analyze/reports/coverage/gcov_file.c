#include "analyze/reports/coverage/gcov_file.h"

#include "base/file.h"

#define GCOV_FILE_LIMIT (1024 * MIB)

static const char *take(struct gcov_cursor *cursor, size_t size)
{
	const char *bytes = cursor->at;

	if (size > cursor->left) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return bytes;
}

uint32_t gcov_word(struct gcov_cursor *cursor)
{
	uint32_t word = 0;
	const char *bytes = take(cursor, sizeof(word));

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

uint64_t gcov_counter(struct gcov_cursor *cursor)
{
	uint64_t low = gcov_word(cursor);

	return low | (uint64_t)gcov_word(cursor) << 32;
}

/* Before gcc 12 a length counted words. */
static size_t length_in_bytes(const struct gcov_cursor *cursor, uint32_t length)
{
	return cursor->major >= 12 ? length : (size_t)length * sizeof(uint32_t);
}

const char *gcov_string(struct gcov_cursor *cursor)
{
	size_t size = length_in_bytes(cursor, gcov_word(cursor));
	const char *text = take(cursor, size);

	return text && memchr(text, '\0', size) ? text : "";
}

bool gcov_next_record(struct gcov_cursor *cursor, uint32_t *ret_tag, struct gcov_cursor *ret_body)
{
	uint32_t tag = cursor->left ? gcov_word(cursor) : 0;

	if (tag == 0)
		return false;
	/* A negative length stands for that many bytes of zeros, which are left out. */
	int32_t length = (int32_t)gcov_word(cursor);
	size_t size = length < 0 ? 0 : length_in_bytes(cursor, (uint32_t)length);
	const char *body = take(cursor, size);

	*ret_tag = tag;
	*ret_body = (struct gcov_cursor){ .at = body, .left = size, .major = cursor->major };
	return !cursor->overrun;
}

/* "408*" is gcc 4.8; from gcc 7 on, the major version takes two places: "B22*" is 12.2. */
static unsigned major_version(uint32_t version)
{
	unsigned first = version >> 24;
	unsigned second = version >> 16 & 0xff;

	return first >= 'A' ? (first - 'A') * 10 + second - '0' : first - '0';
}

int gcov_file_read(const char *path, uint32_t magic, struct gcov_file *file, struct error *err)
{
	int r = file_read(path, GCOV_FILE_LIMIT, &file->bytes, err);

	if (r < 0)
		return r;
	struct gcov_cursor cursor = { .at = file->bytes.data, .left = file->bytes.length };
	bool known = gcov_word(&cursor) == magic;

	cursor.major = major_version(gcov_word(&cursor));
	file->stamp = gcov_word(&cursor);
	if (cursor.major >= 12)
		gcov_word(&cursor); /* a checksum */
	if (!known || cursor.overrun)
		return error_say(err, EBADMSG, "%s is not a gcov file of this machine's byte order",
				 path);
	file->rest = cursor;
	return 0;
}

void gcov_file_release(struct gcov_file *file)
{
	buf_release(&file->bytes);
}
