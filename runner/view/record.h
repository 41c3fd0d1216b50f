/* A record on the terminal. */
#pragma once

#include "replay/core/loaded_record.h"

void view_record(const struct loaded_record *loaded, bool in_full);
