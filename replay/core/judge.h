/* Sets a sealed replay against its record: the comparison, the drift and the verdict. */
#pragma once

#include "replay/core/plan.h"

/* `replay->drift` already holds what the sandbox reported. */
int replay_judge(const struct loaded_record *loaded, const struct changes *changes,
		 const struct plan *plan, bool is_disposable, struct replay *replay,
		 struct error *err);
