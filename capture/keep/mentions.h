/*
 * The files that a script, a file list or a command line leads to. These are guesses from the text,
 * made only after a failure; --trace knows.
 */
#pragma once

#include "capture/keep/origin.h"
#include "capture/keep/places.h"

#define LARGEST_READ_FOR_MENTIONS (256 * KIB)

/* The programs outside the system that words of argv find in PATH, as in `env A=1 simv`. */
void mentions_in_command(const struct record *record, struct named_paths *out);
/* What a small text file mentions, and a script's neighbours. For `sites`, see fixed_paths.h. */
void mentions_in_file(const struct record *record, const struct timeline *timeline,
		      const char *path, struct named_paths *out, struct strv *sites);
