/* Symbol names as their authors wrote them. */
#pragma once

#include "base/alloc.h"

/* A C++ name with its parameters, or a Rust path without its hash. Any other name is copied. */
ALLOCATES char *demangle(const char *symbol);
