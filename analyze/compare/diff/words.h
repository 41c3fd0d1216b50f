/* Compares two lines word by word. */
#pragma once

#include "base/alloc.h"

/* From 0 to 1: the share of their words that two lines have in common, in order. */
double words_likeness(const char *a, const char *b);

/* For each byte of `text`, whether it lies in a word that `other` lacks. The caller frees it. */
ALLOCATES bool *words_changed(const char *text, const char *other);
