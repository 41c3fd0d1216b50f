/* Whether this machine allows what a sandbox is made of. Each tries it for real, in a child. */
#pragma once

#include "base/error.h"

int namespace_probe(struct error *err);
int overlay_probe(struct error *err);
/* Fails if nothing here can keep a replay from changing the host's files. */
int protection_probe(bool without_namespace, struct error *err);
