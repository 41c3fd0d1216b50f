/*
 * The descriptors above 2 that a test inherits. Most are leaked by its harness and mean nothing,
 * but one may carry its input: `3<list`, or `<(generate)`.
 */
#pragma once

#include "capture/record/record.h"

/* Once the test has them: closes our own pipes and sockets, whose peers must see it close them. */
void descriptors_hand_over(const struct record *record);

/* Call these before and after a recorded run. */
void descriptors_note(struct record *record);
void descriptors_note_use(struct record *record);
/* Adds those that descriptors_note is too quick to find. Call it after the two above. */
void descriptors_note_high(struct record *record);
