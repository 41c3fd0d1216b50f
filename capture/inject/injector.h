/* Carries out a record's --inject rules during its run. */
#pragma once

#include "capture/trace/listener.h"

/* Adds nothing if there are no rules. */
int injector_add(struct watchers *watchers, struct listener *listener, struct record *record,
		 struct error *err);
