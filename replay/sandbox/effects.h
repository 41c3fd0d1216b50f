/*
 * What the sandbox itself did to a run: a write that it denied, or a limit of its own that the run
 * met. The supervisor notes these in memory that it shares with its parent, where they become
 * drift.
 */
#pragma once

#include "capture/record/drift.h"

#define DRIFT_SANDBOX "sandbox"

struct effects;

/* NULL, with errno set, on failure. */
struct effects *effects_create(void);
void effects_release(struct effects **effects);

/*
 * Notes blocking drift. `name` is a path or a call, `usual` what it was like outside the sandbox,
 * and the rest says what happened instead. Only the first note for a name counts.
 */
PRINTF_LIKE(4, 5)
void effects_note(struct effects *effects, const char *name, const char *usual, const char *format,
		  ...);
/* Notes that the run was not allowed to change `path`, and the remedy. Returns -EROFS. */
int effects_deny(struct effects *effects, const char *path, const char *why);
/* Notes that no listener watched the run, so that nothing else could be noted. */
void effects_note_unwatched(struct effects *effects, enum severity severity, const char *result);

void effects_add_to_drift(const struct effects *effects, struct drift *drift);
