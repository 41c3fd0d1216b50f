/* The trees that a run's files lie in: its checkout, its build folder and that one's sources. */
#pragma once

#include "capture/record/record.h"

/* Appends the top folder of each project around `folder`, which has no link in its path. */
void projects_find(const struct record *record, const char *folder, struct strv *projects);
