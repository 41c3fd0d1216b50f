/*
 * A process id and a host name that a record holds fixed, as "pinned" in its run.json. `why` pins
 * them to see whether a flake depends on them. Each needs a namespace of its own.
 */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/parts.h"

#define PIN_PID "pid"
#define PIN_HOSTNAME "hostname"

/*
 * For a process that has made its mount namespace, and has SIGTERM blocked. To pin the process id
 * it forks: the child returns, as the first process of a new pid namespace, and its next child gets
 * the id. The parent passes SIGTERM on, and exits when the child does.
 */
int pins_enter(const struct pins *pins, struct error *err);
/* For a replay without a namespace. */
void pins_report_lost(const struct pins *pins, struct drift *drift);
/* Whether this machine lets a replay have them. */
bool pins_are_possible(const struct pins *pins);
