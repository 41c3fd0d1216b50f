/*
 * In a namespace: gets the view ready for a call, so that a change lands in a cover, and the call
 * ends as it would have on the host. The read-only mounts protect the host whatever happens here.
 */
#pragma once

#include "replay/sandbox/watch/host.h"

/* Returns CALL_GOES_ON, CALL_IS_DONE or a negative errno. */
int redirect_request(const struct sandbox *sandbox, const struct request *request);
/* For a thread with mounts of its own, which a new cover would not reach: notes a denial. */
void redirect_note_out_of_reach(const struct sandbox *sandbox, const struct request *request);
