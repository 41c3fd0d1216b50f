/* What gdb sends to a pinned run. */
#include "replay/pin/debugger/packet.h"
#include "tests/fuzz/lib/fuzz.h"

static size_t parse_all(const char *bytes, size_t length)
{
	struct packet_reader reader = { 0 };
	size_t whole = 0;

	for (size_t i = 0; i < length; i++) {
		if (packet_read_byte(&reader, bytes[i]) != PACKET_WHOLE)
			continue;
		REQUIRE(packet_parse(buf_str(&reader.body)).length <= PACKET_LIMIT);
		whole++;
	}
	REQUIRE(reader.body.length <= PACKET_LIMIT + 1);
	buf_release(&reader.body);
	return whole;
}

/* The input is also tried as one packet's body, since few mutations keep a checksum right. */
void fuzz_one(struct input input)
{
	cleanup_buf struct buf packet = { 0 };

	parse_all(input.bytes, input.length);
	packet_add(&packet, input.bytes, MIN_OF(input.length, PACKET_LIMIT / 2));
	REQUIRE(parse_all(packet.data, packet.length) == 1);
}
