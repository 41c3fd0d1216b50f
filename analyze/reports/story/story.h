/* Tells in plain sentences how a pinned run came to fail. */
#pragma once

#include "capture/record/record.h"

/* The steps worth telling. They borrow their strings, so release only the vector. */
struct schedule_steps story_steps(const struct pin *pin);
/* Appends a line for each value of chance that the failure needs, and then for each step. */
void story_tell(const struct pin *pin, struct strv *lines);
/* The lines of a pinned record, or else of the record that `refail pin` made from this one. */
void story_of_folder(const char *dir, struct strv *lines);

/* "/dev/urandom gave 7f00c2a1" */
ALLOCATES char *story_describe_chance(const struct pin *pin, enum chance_kind kind);
