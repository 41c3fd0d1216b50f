/* What to call a test that was given no --name. */
#pragma once

#include "base/strv.h"

/* The name that its runner put in the environment; or else its program's, or its script's. */
ALLOCATES char *test_name_guess(const struct strv *argv, const struct strv *env);
