/* The wire format of gdb's remote protocol: framing, and what a packet asks for. No I/O. */
#pragma once

#include "base/buf.h"

/* The longest packet that gdb is told it may send, and the most bytes that one reply carries. */
#define PACKET_LIMIT 16384

enum packet_event {
	PACKET_NONE, /* more bytes are needed */
	PACKET_WHOLE,
	PACKET_DAMAGED, /* its checksum is wrong, or it is too long */
	PACKET_INTERRUPT,
};

/* A zeroed one is between packets. */
struct packet_reader {
	enum {
		READER_BETWEEN,
		READER_IN_BODY,
		READER_AT_SUM,
		READER_IN_SUM
	} state;
	char sum[3];
	struct buf body; /* valid after PACKET_WHOLE, until the next byte */
};

enum packet_event packet_read_byte(struct packet_reader *reader, char byte);
/* Appends a whole packet. `body` may hold any bytes. */
void packet_add(struct buf *out, const void *body, size_t length);

enum request_kind {
	REQUEST_UNKNOWN,
	REQUEST_MALFORMED,
	REQUEST_FEATURES,
	REQUEST_NO_ACKS,
	REQUEST_STOP_REASON,
	REQUEST_DESCRIPTION,
	REQUEST_AUXV,
	REQUEST_FIRST_THREADS,
	REQUEST_MORE_THREADS,
	REQUEST_THREAD_NOTE,
	REQUEST_THREAD_ALIVE,
	REQUEST_SELECT_THREAD,
	REQUEST_REGISTERS,
	REQUEST_MEMORY,
	REQUEST_WRITE, /* of memory or registers */
	REQUEST_INSERT,
	REQUEST_REMOVE,
	REQUEST_ACTIONS,
	/* These end a stop. */
	REQUEST_RESUME,
	REQUEST_DETACH,
	REQUEST_KILL,
};

/* As the Z packets number them. */
enum trap_type {
	TRAP_SOFTWARE,
	TRAP_HARDWARE,
	TRAP_WRITE,
	TRAP_READ,
	TRAP_ACCESS,
};

struct remote_request {
	enum request_kind kind;
	uint64_t address; /* or an offset into an object */
	uint64_t length;
	uint64_t trap_type;
	uint64_t thread;     /* 0 for any. For REQUEST_RESUME, the one that takes a step */
	bool resumes_others; /* a breakpoint of any thread may be reported */
};

struct remote_request packet_parse(const char *body);
