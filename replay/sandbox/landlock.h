/* Landlock denies writes where there is neither a namespace nor a listener. It needs Linux 5.13. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

int landlock_probe(struct error *err);
/*
 * Lets this process and its children write only at and below these paths, and to devices and the
 * kernel's interfaces. Landlock has no say over modes, owners and times.
 */
int landlock_confine(const struct strv *writable, struct error *err);
