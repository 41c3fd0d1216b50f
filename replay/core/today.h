/* --current and --map: today's files in place of the kept ones. */
#pragma once

#include "capture/record/record.h"

/*
 * Changes the manifest so that today's files show under the folder `under`. The run's outputs stay
 * hidden. An input that is gone, or that only the run itself has changed, is still the kept one;
 * but a program that is gone is gone, since the recorded one would say nothing about today's.
 */
void today_replace_kept(struct record *record, const char *under);
