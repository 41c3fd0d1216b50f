/*
 * The descriptors above 2 that a test inherits. Most are leaked by its harness and mean nothing,
 * but one may carry its input: `3<list`, or `<(generate)`.
 */
#pragma once

#include "capture/record/record.h"

struct descriptor {
	int fd;
	/*
	 * Its part of run.json: the "kind", whether it is "readable", and a file's "path" and
	 * "offset". It is "used" if there is evidence of that, and in a replay perhaps "restored".
	 */
	json_t *note;
};

struct descriptors {
	VEC_OF(struct descriptor);
};

#define cleanup_descriptors cleanup(descriptors_release)

/* Call these before and after a recorded run. */
void descriptors_note(struct record *record);
void descriptors_note_use(struct record *record);

/* The notes stay the record's. */
struct descriptors descriptors_of(const struct record *record);
void descriptors_release(struct descriptors *descriptors);
