/*
 * The test's standard input. A recording copies what the test is given, without taking a byte
 * that the test leaves for the next reader. A replay gives it the same again.
 *
 * run.json's "stdin" says whether the copy is "complete": it reaches the end of the input.
 */
#pragma once

#include <poll.h>

#include "capture/record/record.h"
#include "capture/secret/sink.h"

struct input {
	int child_fd; /* for descriptor 0; -1 is closed */
	int owned_child_fd;
	int source;
	int feed; /* our end of the test's pipe, or -1 */
	bool is_replay;
	bool is_socket;
	bool stays_open; /* the recorded run was still waiting for input */
	bool ended;
	bool is_let_go; /* the test closed its input, and so have we */

	size_t in_flight; /* shown to the test, but not yet taken from `source` */
	struct sink copy;
	uint64_t copy_limit;
	bool truncated;
};

#define INPUT_CLOSED                                                                               \
	{                                                                                          \
		.child_fd = -1, .owned_child_fd = -1, .source = -1, .feed = -1, .copy.fd = -1      \
	}

/* Prepares to record this process's own standard input. */
int input_open_own(struct input *input, struct record *record, const struct secrets *secrets,
		   struct error *err);
/* Prepares to give the test the record's `stdin` by the recorded kind of stream, or `terminal`. */
int input_open_recorded(struct input *input, const struct record *record,
			const struct secrets *secrets, int terminal, struct error *err);
void input_hand_over(struct input *input);

struct pollfd input_wants(const struct input *input);
void input_serve(struct input *input, short events);

/* Whether the test has closed a piped input that this process still holds open for its writer. */
bool input_was_closed(const struct input *input);
/* If so, closes it too, so that the writer gets its SIGPIPE. */
void input_pass_on_close(struct input *input);

/* Completes the copy and the record's note of it. */
void input_finish(struct input *input, struct record *record);
void input_close(struct input *input);
/* Copies a file on standard input that was too large to copy before every run. */
void input_keep_large_file(struct record *record, const struct secrets *secrets);
