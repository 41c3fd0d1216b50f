/* A private view of the file system, in which each area shows its staged folder. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Moves this process into a new mount namespace, and a user namespace if that takes one. */
int namespace_create(struct error *err);
/* Builds the view in that namespace and makes it this process's root. */
int namespace_enter_view(const struct sandbox *sandbox, struct error *err);
