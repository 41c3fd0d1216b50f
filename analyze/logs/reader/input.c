/* A stack of layers, each of which reads from the one below: file, decompressor, UTF-16. */
#include "analyze/logs/reader/input.h"

#include <fcntl.h>
#include <poll.h>
#include <zlib.h>
#include <zstd.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "base/text.h"

#define ZLIB_FUNCTIONS(F) F(inflateInit2_) F(inflate) F(inflateReset) F(inflateEnd)
DYNLIB_DECLARE(log_zlib, ZLIB_FUNCTIONS);
DYNLIB_DEFINE(log_zlib, ZLIB_FUNCTIONS, "libz.so.1", "zlib1g")

#define ZSTD_FUNCTIONS(F)                                                                          \
	F(ZSTD_createDStream) F(ZSTD_decompressStream) F(ZSTD_isError) F(ZSTD_freeDStream)
DYNLIB_DECLARE(log_zstd, ZSTD_FUNCTIONS);
DYNLIB_DEFINE(log_zstd, ZSTD_FUNCTIONS, "libzstd.so.1", "libzstd1")

#define CHUNK_SIZE (64 * KIB)
#define SNIFF_SIZE 32
#define FOLLOW_PAUSE_MS 20
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct input {
	/* Returns -errno on failure. */
	ssize_t (*produce)(struct input *input, char *out, size_t size);
	char head[SNIFF_SIZE]; /* produced to tell the format, and not yet read */
	size_t head_length;

	struct input *below;
	unsigned char *chunk; /* read from below; chunk[used..filled) is still to be decoded */
	size_t used;
	size_t filled;
	bool unfinished; /* in the middle of a compressed stream */
	bool corrupt;

	char *path;
	int fd;
	const int *whole_fd; /* see input_follow; NULL for a file that is whole */
	z_stream *gzip;
	ZSTD_DStream *zstd;
	bool big_endian;
};

static ssize_t layer_read(struct input *input, char *out, size_t size)
{
	size_t length = MIN_OF(size, input->head_length);

	if (!length)
		return input->produce(input, out, size);
	memcpy(out, input->head, length);
	input->head_length -= length;
	memmove(input->head, input->head + length, input->head_length);
	return (ssize_t)length;
}

/* Returns how many bytes wait in the chunk: fewer than `wanted` only at the end. */
static ssize_t refill(struct input *input, size_t wanted)
{
	while (input->filled - input->used < wanted) {
		ssize_t got;

		input->filled -= input->used;
		memmove(input->chunk, input->chunk + input->used, input->filled);
		input->used = 0;
		got = layer_read(input->below, (char *)input->chunk + input->filled,
				 CHUNK_SIZE - input->filled);
		if (got < 0)
			return got;
		if (got == 0)
			break;
		input->filled += (size_t)got;
	}
	return (ssize_t)(input->filled - input->used);
}

static ssize_t produce_file(struct input *input, char *out, size_t size)
{
	ssize_t got;

	while ((got = fd_read(input->fd, out, size)) == 0 && input->whole_fd)
		if (poll(&(struct pollfd){ *input->whole_fd, POLLIN, 0 }, 1, FOLLOW_PAUSE_MS) > 0)
			input->whole_fd = NULL;
	return got;
}

static size_t step_gzip(struct input *input, char *out, size_t size)
{
	z_stream *stream = input->gzip;
	int status;

	stream->next_in = input->chunk + input->used;
	stream->avail_in = (uInt)(input->filled - input->used);
	stream->next_out = (Bytef *)out;
	stream->avail_out = (uInt)size;
	status = log_zlib.inflate(stream, Z_NO_FLUSH);
	input->used = input->filled - stream->avail_in;
	input->unfinished = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		log_zlib.inflateReset(stream); /* another member may follow */
	else if (status != Z_OK && status != Z_BUF_ERROR)
		input->corrupt = true;
	return size - stream->avail_out;
}

static size_t step_zstd(struct input *input, void *out, size_t size)
{
	ZSTD_inBuffer from = { input->chunk, input->filled, input->used };
	ZSTD_outBuffer to = { out, size, 0 };
	size_t status = log_zstd.ZSTD_decompressStream(input->zstd, &to, &from);

	input->used = from.pos;
	input->unfinished = status != 0;
	input->corrupt = log_zstd.ZSTD_isError(status);
	return to.pos;
}

static ssize_t produce_decompressed(struct input *input, char *out, size_t size)
{
	while (!input->corrupt) {
		ssize_t waiting = refill(input, 1);
		size_t made;

		if (waiting < 0 || (waiting == 0 && !input->unfinished))
			return waiting;
		made = input->gzip ? step_gzip(input, out, size) : step_zstd(input, out, size);
		if (made || !waiting)
			return (ssize_t)made;
	}
	return 0;
}

static uint32_t utf16_unit(const struct input *input)
{
	const unsigned char *at = input->chunk + input->used;

	return (uint32_t)(at[!input->big_endian] << 8 | at[input->big_endian]);
}

static size_t put_utf8(char *out, uint32_t code)
{
	static const unsigned char lead[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = length - 1; i > 0; i--, code >>= 6)
		out[i] = (char)(0x80 | (code & 0x3f));
	out[0] = (char)(lead[length] | code);
	return length;
}

static ssize_t produce_utf16(struct input *input, char *out, size_t size)
{
	size_t length = 0;

	while (length + 4 <= size) {
		ssize_t waiting = refill(input, 4);
		uint32_t code;

		if (waiting < 0)
			return waiting;
		if (waiting < 2)
			break;
		code = utf16_unit(input);
		input->used += 2;
		if (code >> 10 == 0x36 && waiting >= 4 && utf16_unit(input) >> 10 == 0x37) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (utf16_unit(input) & 0x3ff));
			input->used += 2;
		}
		length += put_utf8(out + length, code);
	}
	return (ssize_t)length;
}

static int sniff(struct input *input)
{
	while (input->head_length + 4 <= SNIFF_SIZE) {
		ssize_t got = input->produce(input, input->head + input->head_length,
					     SNIFF_SIZE - input->head_length);

		if (got <= 0)
			return (int)got;
		input->head_length += (size_t)got;
	}
	return 0;
}

static bool begins_with(const struct input *input, const char *magic)
{
	return input->head_length >= strlen(magic) && !memcmp(input->head, magic, strlen(magic));
}

/* Without a byte-order mark, UTF-16 shows as text in which every other byte is NUL. */
static bool alternates_with_nul(const struct input *input, size_t nul_parity)
{
	for (size_t i = 0; i < MIN_OF(input->head_length, SNIFF_SIZE / 2); i++)
		if ((input->head[i] == '\0') != (i % 2 == nul_parity))
			return false;
	return input->head_length >= 8;
}

static struct input *add_layer(struct input **top, __typeof__(produce_file) *produce)
{
	struct input *layer = xcalloc(1, sizeof(*layer));

	layer->produce = produce;
	layer->below = *top;
	layer->chunk = xmalloc(CHUNK_SIZE);
	layer->path = take_ptr((*top)->path);
	layer->fd = -1;
	*top = layer;
	return layer;
}

static int add_decompressor(struct input **top, struct error *err)
{
	int r = 0;

	if (begins_with(*top, "\x1f\x8b\x08") && (r = log_zlib_load(err)) == 0) {
		z_stream *stream = xcalloc(1, sizeof(*stream));

		add_layer(top, produce_decompressed)->gzip = stream;
		if (log_zlib.inflateInit2_(stream, GZIP_WINDOW_BITS, ZLIB_VERSION,
					   (int)sizeof(*stream)) != Z_OK)
			alloc_fail();
	} else if (begins_with(*top, "\x28\xb5\x2f\xfd") && (r = log_zstd_load(err)) == 0) {
		add_layer(top, produce_decompressed)->zstd = log_zstd.ZSTD_createDStream();
		if (!(*top)->zstd)
			alloc_fail();
	}
	return r;
}

static int add_layers(struct input **top, struct error *err)
{
	static const char *const unread_formats[] = { "\3757zXZ", "BZh91AY", "PK\x03\x04" };
	int r = sniff(*top);

	if (r < 0)
		return error_set(err, -r, "cannot read %s", (*top)->path);
	array_foreach(magic, unread_formats)
		if (begins_with(*top, *magic))
			return error_say(err, EINVAL,
					 "%s is packed with xz, bzip2 or zip; unpack it first",
					 (*top)->path);
	if ((r = add_decompressor(top, err)) < 0)
		return r;
	if ((*top)->below && (r = sniff(*top)) < 0)
		return error_set(err, -r, "cannot read %s", (*top)->path);
	if (begins_with(*top, "\xff\xfe") || alternates_with_nul(*top, 1))
		add_layer(top, produce_utf16);
	else if (begins_with(*top, "\xfe\xff") || alternates_with_nul(*top, 0))
		add_layer(top, produce_utf16)->big_endian = true;
	return 0;
}

int input_open(const char *path, struct input **ret, struct error *err)
{
	bool standard = str_equal(path, "-");
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct input *input;
	int r;

	if (fd < 0)
		return error_set(err, errno, "cannot open %s", standard ? "standard input" : path);
	input = xcalloc(1, sizeof(*input));
	input->produce = produce_file;
	input->fd = fd;
	input->path = xstrdup(standard ? "standard input" : path);
	if ((r = add_layers(&input, err)) < 0) {
		input_free(input);
		return r;
	}
	*ret = input;
	return 0;
}

void input_follow(struct input *input, const int *whole_fd)
{
	while (input->below)
		input = input->below;
	input->whole_fd = whole_fd;
}

ssize_t input_read(struct input *input, char *out, size_t size, struct error *err)
{
	ssize_t got = layer_read(input, out, size);

	return got < 0 ? error_set(err, (int)-got, "cannot read %s", input->path) : got;
}

bool input_ended_early(const struct input *input)
{
	for (; input; input = input->below)
		if (input->unfinished || input->corrupt)
			return true;
	return false;
}

void input_free(struct input *input)
{
	while (input) {
		struct input *below = input->below;

		if (input->gzip)
			log_zlib.inflateEnd(input->gzip);
		if (input->zstd)
			log_zstd.ZSTD_freeDStream(input->zstd);
		fd_close(&input->fd);
		free(input->gzip);
		free(input->chunk);
		free(input->path);
		free(input);
		input = below;
	}
}
