/* The mount namespace in which a view is built. */
#pragma once

#include "base/error.h"

/* Moves this process into a new mount namespace, and a user namespace if that takes one. */
int namespace_create(struct error *err);
/* Whether this process can make one without a user namespace, as root outside a container can. */
bool namespace_is_privileged(void);
