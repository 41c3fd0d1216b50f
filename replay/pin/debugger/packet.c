#include "replay/pin/debugger/packet.h"

#include <ctype.h>

#include "base/text.h"

#define CONTROL_C 3
#define ESCAPE '}'
#define ESCAPE_BIT 0x20

static unsigned checksum(const char *bytes, size_t length)
{
	unsigned sum = 0;

	for (size_t i = 0; i < length; i++)
		sum += (unsigned char)bytes[i];
	return sum % 256;
}

static bool is_intact(const struct packet_reader *reader)
{
	return isxdigit((unsigned char)reader->sum[0]) && isxdigit((unsigned char)reader->sum[1]) &&
	       reader->body.length <= PACKET_LIMIT &&
	       strtoul(reader->sum, NULL, 16) == checksum(reader->body.data, reader->body.length);
}

enum packet_event packet_read_byte(struct packet_reader *reader, char byte)
{
	switch (reader->state) {
	case READER_BETWEEN:
		if (byte == '$') {
			buf_release(&reader->body);
			reader->state = READER_IN_BODY;
		}
		return byte == CONTROL_C ? PACKET_INTERRUPT : PACKET_NONE;
	case READER_IN_BODY:
		if (byte == '#')
			reader->state = READER_AT_SUM;
		else if (reader->body.length <= PACKET_LIMIT)
			buf_add_char(&reader->body, byte);
		return PACKET_NONE;
	case READER_AT_SUM:
		reader->sum[0] = byte;
		reader->state = READER_IN_SUM;
		return PACKET_NONE;
	default:
		reader->sum[1] = byte;
		reader->state = READER_BETWEEN;
		return is_intact(reader) ? PACKET_WHOLE : PACKET_DAMAGED;
	}
}

void packet_add(struct buf *out, const void *body, size_t length)
{
	buf_add_char(out, '$');
	size_t start = out->length;

	for (size_t i = 0; i < length; i++) {
		char byte = ((const char *)body)[i];
		bool is_special = byte == '$' || byte == '#' || byte == '*' || byte == ESCAPE;

		if (is_special)
			buf_add_char(out, ESCAPE);
		buf_add_char(out, (char)(is_special ? byte ^ ESCAPE_BIT : byte));
	}
	buf_printf(out, "#%02x", checksum(out->data + start, out->length - start));
}

/* In `operands`, a stands for the address, l the length, y the type, t a thread and v actions. */
static const struct request_form {
	const char *start;
	enum request_kind kind;
	const char *operands; /* NULL if they do not matter */
} forms[] = {
	{ "qSupported", REQUEST_FEATURES, NULL },
	{ "QStartNoAckMode", REQUEST_NO_ACKS, "" },
	{ "?", REQUEST_STOP_REASON, "" },
	{ "qXfer:features:read:target.xml:", REQUEST_DESCRIPTION, "a,l" },
	{ "qXfer:auxv:read::", REQUEST_AUXV, "a,l" },
	{ "qfThreadInfo", REQUEST_FIRST_THREADS, "" },
	{ "qsThreadInfo", REQUEST_MORE_THREADS, "" },
	{ "qThreadExtraInfo,", REQUEST_THREAD_NOTE, "t" },
	{ "T", REQUEST_THREAD_ALIVE, "t" },
	{ "Hg", REQUEST_SELECT_THREAD, "t" },
	{ "g", REQUEST_REGISTERS, "" },
	{ "m", REQUEST_MEMORY, "a,l" },
	{ "M", REQUEST_WRITE, NULL },
	{ "G", REQUEST_WRITE, NULL },
	{ "P", REQUEST_WRITE, NULL },
	{ "Z", REQUEST_INSERT, "y,a,l" },
	{ "z", REQUEST_REMOVE, "y,a,l" },
	{ "vCont?", REQUEST_ACTIONS, "" },
	{ "vCont", REQUEST_RESUME, "v" },
	{ "D", REQUEST_DETACH, NULL },
	{ "k", REQUEST_KILL, "" },
	{ "vKill", REQUEST_KILL, NULL },
};

/* Each returns the rest of the text, or NULL if it is malformed. */
static const char *parse_number(const char *text, uint64_t *ret)
{
	size_t digits = strspn(text, "0123456789abcdefABCDEF");

	*ret = strtoull(text, NULL, 16);
	return digits > 0 && digits <= 2 * sizeof(*ret) ? text + digits : NULL;
}

static const char *parse_thread(const char *text, uint64_t *ret)
{
	*ret = 0;
	return str_after(text, "-1") ?: parse_number(text, ret);
}

/* The signal of an action is ignored: which signals are delivered is part of the run. */
static const char *parse_actions(const char *text, struct remote_request *request)
{
	do {
		if (text[0] != ';' || !text[1] || !strchr("cCsS", text[1]))
			return NULL;
		bool steps = text[1] == 's' || text[1] == 'S';
		uint64_t signal_number;
		uint64_t thread = 0;

		text = text[1] == 'C' || text[1] == 'S' ? parse_number(text + 2, &signal_number)
							: text + 2;
		if (text && *text == ':')
			text = parse_thread(text + 1, &thread);
		request->thread = steps ? thread : request->thread;
		request->resumes_others |= !steps;
	} while (text && *text);
	return text;
}

static const char *parse_operand(const char *text, char letter, struct remote_request *request)
{
	switch (letter) {
	case 'a':
		return parse_number(text, &request->address);
	case 'l':
		return parse_number(text, &request->length);
	case 'y':
		return parse_number(text, &request->trap_type);
	case 't':
		return parse_thread(text, &request->thread);
	case 'v':
		return parse_actions(text, request);
	default:
		return *text == letter ? text + 1 : NULL;
	}
}

struct remote_request packet_parse(const char *body)
{
	array_foreach(form, forms) {
		struct remote_request request = { .kind = form->kind };
		const char *rest = str_after(body, form->start);

		if (!rest)
			continue;
		for (const char *letter = form->operands; rest && letter && *letter; letter++)
			rest = parse_operand(rest, *letter, &request);
		if (form->operands && (!rest || *rest))
			return (struct remote_request){ .kind = REQUEST_MALFORMED };
		request.length = MIN_OF(request.length, PACKET_LIMIT);
		return request;
	}
	return (struct remote_request){ .kind = REQUEST_UNKNOWN };
}
