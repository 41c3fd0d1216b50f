/*
 * The terminal that a replayed test reads, as its standard input or as /dev/tty. What was typed is
 * not recorded, so a test that asks gets the end of input, and the replay learns that it asked.
 */
#pragma once

#include "capture/record/record.h"

struct keyboard {
	int ours; /* -1 if the run had no terminal; when it is readable, call keyboard_serve */
	int theirs;
};

#define KEYBOARD_CLOSED                                                                            \
	{                                                                                          \
		.ours = -1, .theirs = -1                                                           \
	}

/* For a recording: notes whether this process has a controlling terminal. */
void keyboard_note(struct record *record);

/* For a replay, in the leader of a new session. */
int keyboard_open(struct keyboard *keyboard, const struct record *record, struct error *err);
void keyboard_serve(const struct keyboard *keyboard);
void keyboard_finish(const struct keyboard *keyboard, struct record *record);
void keyboard_close(struct keyboard *keyboard);
