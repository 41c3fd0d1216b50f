/* The passing run that a failure is compared with. */
#pragma once

#include "replay/core/loaded_record.h"

struct counterpart {
	/* For the caller's shell, its record holds only `env` and `conditions`. */
	struct loaded_record loaded;
	/* Its files lie under `theirs` where the failing run's lay under `ours`. */
	const char *ours;
	char *theirs;
};

#define cleanup_counterpart cleanup(counterpart_release)

/* Call it before this process changes its own conditions. `checkout` may be NULL. */
int counterpart_of_shell(const struct record *failing, const char *checkout,
			 struct counterpart *out, struct error *err);
int counterpart_of_record(const struct record *failing, const char *path, struct counterpart *out,
			  struct error *err);
void counterpart_release(struct counterpart *counterpart);

/* Its record without a manifest, and with its own workspace exchanged for the failing run's. */
void counterpart_translate(const struct counterpart *counterpart, struct record *ret);
