/* The files that a replay's console names and the night's does not: those it had trouble with. */
#pragma once

#include "base/buf.h"
#include "capture/record/record.h"

struct complaints {
	const struct record *night;
	const struct record *replayed;
	bool is_read; /* the consoles are read on first use */
	struct buf night_lines;
	struct buf replayed_lines;
};

struct complaints complaints_of(const struct record *night, const struct record *replayed);
/* Whether the replay failed, and a line near its end that names the file is not the night's. */
bool complaints_name(struct complaints *complaints, const char *path);
void complaints_release(struct complaints *complaints);
