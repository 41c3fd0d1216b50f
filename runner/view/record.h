/* A record on the terminal. */
#pragma once

#include "replay/core/subject.h"

void view_record(const struct subject *subject, bool in_full);
