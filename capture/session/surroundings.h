/* What is too slow to look at for every test, and stays as it is while the test runs. */
#pragma once

#include "capture/record/record.h"

/*
 * Notes the machine, the terminal and the descriptors that descriptors_note left out. For the
 * process that started the test, once that has failed.
 */
void surroundings_note(struct record *record);
