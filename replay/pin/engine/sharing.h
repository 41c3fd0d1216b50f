/*
 * Notes the functions in which two threads use the same memory, one of them to write it. Later
 * seeds put their sites there, which is how a search finds its way in a large program.
 */
#pragma once

#include "replay/pin/engine/tracer.h"

/* The thread stands at a site that makes this access. */
void sharing_note(struct tracer *tracer, const struct thread *thread, const struct access *access);
