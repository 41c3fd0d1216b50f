#include "analyze/logs/reader/reader.h"

#include "base/text.h"

/* Small enough to stay in the processor's cache between the passes over it. */
#define BLOCK_SIZE (128 * KIB)
#define ESC '\033'

int reader_open(struct reader *reader, const char *path, struct error *err)
{
	int r = input_open(path, &reader->input, err);

	if (r < 0)
		return r;
	reader->buffer = xmalloc(BLOCK_SIZE + 1 + BLOCK_PADDING);
	return 0;
}

void reader_release(struct reader *reader)
{
	input_free(reader->input);
	free(reader->buffer);
	free(reader->text);
	*reader = (struct reader){ 0 };
}

static const char *skip_range(const char *at, const char *end, char low, char high)
{
	while (at < end && *at >= low && *at <= high)
		at++;
	return at;
}

/* Past the ECMA-48 sequence at `at`. None reaches beyond its line. */
static const char *skip_escape(const char *at, const char *end)
{
	static const char jenkins_note[] = "\033[8mha:";
	bool note = (size_t)(end - at) >= strlen(jenkins_note) && str_starts(at, jenkins_note);

	if (++at == end)
		return at;
	if (note || *at == ']' || *at == 'P' || *at == '_') {
		while (at < end && *at != '\a' && *at != ESC && *at != '\n')
			at++;
		return at + (at < end && *at == '\a');
	}
	at = *at == '[' ? skip_range(at + 1, end, ' ', '?') : skip_range(at, end, ' ', '/');
	return at + (at < end && *at >= '0' && *at <= '~');
}

static const char *skip_nuls(const char *at, const char *end)
{
	return skip_range(at, end, '\0', '\0');
}

/* Removes, in place, what `skip` passes over from each `first` byte. Returns the new end. */
static char *remove_all(char *start, char *end, char first,
			const char *(*skip)(const char *at, const char *end))
{
	char *out = memchr(start, first, (size_t)(end - start));

	if (!out)
		return end;
	for (const char *at = out; at < end;) {
		const char *kept = skip(at, end);

		at = memchr(kept, first, (size_t)(end - kept)) ?: end;
		memmove(out, kept, (size_t)(at - kept));
		out += at - kept;
	}
	return out;
}

static int fill(struct reader *reader, struct error *err)
{
	reader->filled -= reader->handed_out;
	memmove(reader->buffer, reader->buffer + reader->handed_out, reader->filled);
	while (!reader->at_end && reader->filled + 4 <= BLOCK_SIZE) {
		ssize_t got = input_read(reader->input, reader->buffer + reader->filled,
					 BLOCK_SIZE - reader->filled, err);

		if (got < 0)
			return (int)got;
		reader->filled += (size_t)got;
		reader->at_end = got == 0;
	}
	if (reader->at_end && reader->filled && reader->buffer[reader->filled - 1] != '\n')
		reader->buffer[reader->filled++] = '\n';
	memset(reader->buffer + reader->filled, 0, BLOCK_PADDING);
	return 0;
}

int reader_next_block(struct reader *reader, struct block *ret, struct error *err)
{
	char *start = reader->buffer;
	char *end;
	int r = fill(reader, err);

	if (r < 0)
		return r;
	end = memrchr(start, '\n', reader->filled) ?: memrchr(start, '\r', reader->filled);
	end = end ? end + 1 : start + reader->filled;
	reader->handed_out = (size_t)(end - start);
	if (!reader->started)
		start += utf8_bom_length(start, reader->handed_out);
	reader->started = true;
	/* Most blocks have neither, which one pass shows. The padding ends it. */
	if (strchrnul(start, ESC) < end) {
		end = remove_all(start, end, '\0', skip_nuls);
		end = remove_all(start, end, ESC, skip_escape);
	}
	*ret = (struct block){ start, end };
	return reader->handed_out > 0;
}

/* Narrows a line to what was written after its last carriage return. */
static void drop_overwritten(const char **start, const char **end)
{
	const char *carriage_return;

	while (*end > *start && ((*end)[-1] == '\r' || (*end)[-1] == ' '))
		--*end;
	carriage_return = memrchr(*start, '\r', (size_t)(*end - *start));
	if (carriage_return)
		*start = carriage_return + 1;
}

int reader_next_line(struct reader *reader, struct log_line *ret, struct error *err)
{
	struct block *rest = &reader->rest;
	const char *newline, *start, *end;

	while (rest->start == rest->end) {
		int r = reader_next_block(reader, rest, err);

		if (r <= 0)
			return r;
	}
	if (!reader->text)
		reader->text = xcalloc(1, LINE_LIMIT + 1 + BLOCK_PADDING);
	start = rest->start;
	newline = memchr(start, '\n', (size_t)(rest->end - start));
	end = newline ?: rest->end;
	drop_overwritten(&start, &end);
	if (!newline && rest->end[-1] == '\r')
		start = end; /* a progress bar that goes on in the next block */
	ret->number = reader->lines_done + 1;
	if ((size_t)(end - start) > LINE_LIMIT) {
		rest->start = end = start + LINE_LIMIT;
	} else {
		rest->start = newline ? newline + 1 : rest->end;
		reader->lines_done += newline != NULL;
	}
	line_parse(ret, reader->text, start, (size_t)(end - start));
	return 1;
}

void reader_skip(struct reader *reader, const char *to)
{
	reader->lines_done += count_newlines(reader->rest.start, to);
	reader->rest.start = to;
}

int reader_skip_towards(struct reader *reader, uint64_t number, struct error *err)
{
	for (struct block *rest = &reader->rest;;) {
		size_t lines = count_newlines(rest->start, rest->end);
		int r;

		if (reader->lines_done + lines + 1 >= number)
			return 0;
		reader->lines_done += lines;
		if ((r = reader_next_block(reader, rest, err)) <= 0)
			return r;
	}
}

size_t count_newlines(const char *start, const char *end)
{
	typedef unsigned char bytes __attribute__((vector_size(16)));
	size_t count = 0;

	while ((size_t)(end - start) >= sizeof(bytes)) {
		size_t rounds = MIN_OF((size_t)(end - start) / sizeof(bytes), UINT8_MAX);
		bytes counts = { 0 };

#pragma GCC unroll 4
		for (; rounds; rounds--, start += sizeof(bytes)) {
			bytes some;

			memcpy(&some, start, sizeof(some));
			counts -= (bytes)(some == '\n');
		}
		for (size_t i = 0; i < sizeof(bytes); i++)
			count += counts[i];
	}
	for (; start < end; start++)
		count += *start == '\n';
	return count;
}
