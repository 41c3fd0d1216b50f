/*
 * Without a namespace: lets a call change only what is in OUT, and denies the rest.
 *
 * Few programs work without a temporary folder. So the run may also make new names in /tmp and its
 * like, and change what it has made there. Whatever it leaves is moved to OUT.
 */
#pragma once

#include "replay/sandbox/watch/host.h"

struct confinement {
	const struct sandbox *sandbox;
	struct strv temporary_folders;
	struct map made; /* the names in them that the run made, each with an enum ownership */
};

void confinement_init(struct confinement *confinement, const struct sandbox *sandbox);
/* Also moves the run's temporary files to OUT. */
void confinement_release(struct confinement *confinement);

/*
 * If the request leads through a link of the staging tree to the host's file or folder, puts a copy
 * in the link's place. Returns whether it did, and so whether the request must be read again.
 */
bool confine_replace_link(const struct sandbox *sandbox, const struct request *request);
/* Returns CALL_GOES_ON, CALL_IS_DONE or a negative errno. */
int confine_request(struct confinement *confinement, const struct request *request);
