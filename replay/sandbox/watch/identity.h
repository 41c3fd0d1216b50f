/*
 * Users, groups and privileges. An ordinary user's namespace knows that user and one group, and
 * shows all others as "nobody". So the calls that ask for owners and groups are answered here,
 * truly. What cannot be mended, such as a set-user-id program, is noted when the run meets it.
 */
#pragma once

#include "capture/trace/listener.h"
#include "replay/sandbox/watch/originals.h"

void identity_add(struct watchers *watchers, struct listener *listener,
		  struct originals *originals);
