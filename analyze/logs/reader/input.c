/* A stack of layers, each of which reads from the one below: file, libarchive, iconv. */
#include "analyze/logs/reader/input.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/pack/libarchive.h"

#define CHUNK_SIZE (64 * KIB)
#define SNIFF_SIZE 32
#define FOLLOW_PAUSE_MS 20

struct input {
	/* Returns -errno on failure. */
	ssize_t (*produce)(struct input *input, char *out, size_t size);
	char head[SNIFF_SIZE]; /* produced to tell the format, and not yet read */
	size_t head_length;
	char *path;

	int fd;
	const int *whole_fd; /* see input_follow; NULL for a file that is whole */

	struct input *below;
	char *chunk; /* read from below */

	struct archive *archive;
	bool at_end;
	bool ended_early;

	iconv_t converter; /* NULL in other layers */
	char *unconverted; /* within the chunk */
	size_t unconverted_length;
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

static ssize_t produce_file(struct input *input, char *out, size_t size)
{
	ssize_t got;

	while ((got = fd_read(input->fd, out, size)) == 0 && input->whole_fd)
		if (poll(&(struct pollfd){ *input->whole_fd, POLLIN, 0 }, 1, FOLLOW_PAUSE_MS) > 0)
			input->whole_fd = NULL;
	return got;
}

static la_ssize_t supply_archive(struct archive *archive, void *opaque, const void **ret)
{
	struct input *input = opaque;

	(void)archive;
	*ret = input->chunk;
	return layer_read(input->below, input->chunk, CHUNK_SIZE);
}

static ssize_t produce_unpacked(struct input *input, char *out, size_t size)
{
	struct archive_entry *entry;

	if (input->at_end)
		return 0;

	la_ssize_t got = libarchive.archive_read_data(input->archive, out, size);

	if (got > 0)
		return got;

	int status = got < 0 ? ARCHIVE_FATAL
			     : libarchive.archive_read_next_header(input->archive, &entry);

	input->ended_early = status < ARCHIVE_WARN;
	input->at_end = input->ended_early || status == ARCHIVE_EOF;
	*out = '\n'; /* between two files of a zip */
	return !input->at_end;
}

static ssize_t produce_utf8(struct input *input, char *out, size_t size)
{
	for (char *to = out;;) {
		bool broken = iconv(input->converter, &input->unconverted,
				    &input->unconverted_length, &to, &size) == (size_t)-1 &&
			      errno == EILSEQ;

		if (to > out)
			return to - out;
		if (broken) { /* half of a surrogate pair */
			input->unconverted += sizeof(uint16_t);
			input->unconverted_length -= sizeof(uint16_t);
			continue;
		}
		input->unconverted =
			memmove(input->chunk, input->unconverted, input->unconverted_length);

		ssize_t got = layer_read(input->below, input->chunk + input->unconverted_length,
					 CHUNK_SIZE - input->unconverted_length);

		if (got <= 0)
			return got;
		input->unconverted_length += (size_t)got;
	}
}

static int sniff(struct input *input, struct error *err)
{
	while (input->head_length < SNIFF_SIZE) {
		ssize_t got = input->produce(input, input->head + input->head_length,
					     SNIFF_SIZE - input->head_length);

		if (got < 0)
			return error_set(err, (int)-got, "cannot read %s", input->path);
		if (got == 0)
			break;
		input->head_length += (size_t)got;
	}
	return 0;
}

static bool head_has(const struct input *input, size_t offset, const char *magic)
{
	return input->head_length >= offset + strlen(magic) &&
	       !memcmp(input->head + offset, magic, strlen(magic));
}

/* libarchive could tell by itself, but loading it would double the cost of recording a test. */
static bool is_packed(const struct input *input)
{
	static const struct {
		size_t offset;
		const char *bytes;
	} magics[] = {
		{ 0, "\x1f\x8b\x08" },	   /* gzip */
		{ 4, "1AY&SY" },	   /* bzip2 */
		{ 0, "\3757zXZ" },	   /* xz */
		{ 0, "\x28\xb5\x2f\xfd" }, /* zstd */
		{ 1, "\x2a\x4d\x18" },	   /* a skippable frame of zstd, as pzstd writes */
		{ 0, "\x04\x22\x4d\x18" }, /* lz4 */
		{ 0, "PK\x03\x04" },	   /* zip */
	};

	array_foreach(magic, magics)
		if (head_has(input, magic->offset, magic->bytes))
			return true;
	return false;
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
	layer->unconverted = layer->chunk = xmalloc(CHUNK_SIZE);
	layer->path = take_ptr((*top)->path);
	layer->fd = -1;
	*top = layer;
	return layer;
}

static int add_unpacker(struct input **top, struct error *err)
{
	struct archive_entry *entry;
	int r = archive_library_load(err);

	if (r < 0)
		return r;

	struct input *layer = add_layer(top, produce_unpacked);
	struct archive *archive = layer->archive = libarchive.archive_read_new();

	libarchive.archive_read_support_filter_gzip(archive);
	libarchive.archive_read_support_filter_bzip2(archive);
	libarchive.archive_read_support_filter_xz(archive);
	libarchive.archive_read_support_filter_zstd(archive);
	libarchive.archive_read_support_filter_lz4(archive);
	libarchive.archive_read_support_format_zip_streamable(archive);
	libarchive.archive_read_support_format_raw(archive);
	libarchive.archive_read_support_format_empty(archive);
	if (libarchive.archive_read_open(archive, layer, NULL, supply_archive, NULL) <
		    ARCHIVE_WARN ||
	    (r = libarchive.archive_read_next_header(archive, &entry)) < ARCHIVE_WARN)
		return error_say(err, EINVAL, "cannot unpack %s: %s", layer->path,
				 archive_trouble(archive));
	layer->at_end = r == ARCHIVE_EOF;
	return sniff(layer, err);
}

static int add_converter(struct input **top, const char *encoding, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return error_set(err, errno, "cannot convert %s from %s", (*top)->path, encoding);
	add_layer(top, produce_utf8)->converter = converter;
	return 0;
}

static int add_layers(struct input **top, struct error *err)
{
	int r = sniff(*top, err);

	if (r < 0 || (is_packed(*top) && (r = add_unpacker(top, err)) < 0))
		return r;
	if (head_has(*top, 0, "\xff\xfe") || alternates_with_nul(*top, 1))
		return add_converter(top, "UTF-16LE", err);
	if (head_has(*top, 0, "\xfe\xff") || alternates_with_nul(*top, 0))
		return add_converter(top, "UTF-16BE", err);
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
		if (input->ended_early)
			return true;
	return false;
}

void input_free(struct input *input)
{
	while (input) {
		struct input *below = input->below;

		if (input->archive)
			libarchive.archive_read_free(input->archive);
		if (input->converter)
			iconv_close(input->converter);
		fd_close(&input->fd);
		free(input->chunk);
		free(input->path);
		free(input);
		input = below;
	}
}
