/*
 * The test's stdout and stderr. Each is a pipe, or a pseudo-terminal where the original was a
 * terminal; one serves both if they had one destination, which keeps their order.
 */
#pragma once

#include <poll.h>

#include "base/json.h"

struct channel {
	int source;	     /* our end; -1 once it has ended */
	int child_end;	     /* -1 once the test has it */
	int destination;     /* where the bytes go on to, or -1 */
	int own_destination; /* the same pipe, opened anew so that it can be non-blocking; or -1 */
	bool is_terminal;
	bool has_reader; /* the destination is a pipe or socket, whose reader sees it close */
	bool is_flowing;
	unsigned failed_reads; /* in a row */
	uint64_t
		file_room; /* until the test, writing to its file itself, would meet RLIMIT_FSIZE */

	char *buffer;
	size_t sent; /* of `filled` */
	size_t filled;
};

struct output {
	struct channel channels[2];
	int child_fds[2]; /* for descriptors 1 and 2; -1 is closed */
	bool is_shared;	  /* the first channel serves both descriptors */
	bool is_echo;	  /* the destinations only watch, so the test never learns of their end */
	bool file_limit_met;
	int failure; /* the errno for which a channel was given up */
	void (*heard)(void *context, const char *bytes, size_t length);
	void *context;
};

#define CHANNEL_CLOSED                                                                             \
	{                                                                                          \
		.source = -1, .child_end = -1, .destination = -1, .own_destination = -1            \
	}
#define OUTPUT_CLOSED                                                                              \
	{                                                                                          \
		.channels = { CHANNEL_CLOSED, CHANNEL_CLOSED }                                     \
	}

/* `destinations` are for stdout and stderr, or -1. `heard` and `context` are the caller's to set.
 */
int output_open(struct output *output, const json_t *conditions, const int destinations[2],
		struct error *err);
/* Closes the test's ends, once it has them. */
void output_hand_over(struct output *output);
void output_close(struct output *output);

/* What a channel waits for; its `fd` is -1 when it is done. Then call channel_serve. */
struct pollfd channel_wants(const struct channel *channel);
void channel_serve(struct output *output, struct channel *channel);

/* Whether the test has closed an output that this process still holds open for a reader. */
bool output_was_closed(const struct output *output);
/* Closes those outputs too, so that their readers see the end. */
void output_pass_on_close(struct output *output);

/* Passes a change of the real terminal's size on. */
void output_resize(const struct output *output);
/* Leaves a process behind to pass on what a daemon writes later, as long as the daemon lasts. */
void output_leave_relay(struct output *output);
