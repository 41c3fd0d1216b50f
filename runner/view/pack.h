/* What a pack holds. */
#pragma once

#include "capture/record/record.h"

void view_pack(const char *file, const struct record *gathered, const struct strv *left_out,
	       bool as_json);
