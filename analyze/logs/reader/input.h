/* The bytes of a log: a compressed one is unpacked, and UTF-16 becomes UTF-8. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct input;

/* "-" is standard input. A pipe is fine: nothing seeks. */
int input_open(const char *path, struct input **ret, struct error *err);
/* The file is still growing: wait for more at its end, until `*whole_fd` is readable. */
void input_follow(struct input *input, const int *whole_fd);
/* Returns how many bytes it stored, and 0 at the end. `size` is at least 4. */
ssize_t input_read(struct input *input, char *out, size_t size, struct error *err);
/* Whether compressed data was cut off or corrupt, so that the log ended early. */
bool input_ended_early(const struct input *input);
void input_free(struct input *input);
