/*
 * The recorded host name, clock and process id. They can upset licences and builds, or hide the
 * machine's other processes, so a replay has them only on request, or if the failure needs them.
 */
#pragma once

#include "replay/core/replay.h"

/* Adds all of them that the record knows. */
void forcing_add_all(const struct record *record, struct changes *changes);
/* Those that a replay had and its original lacks, as in "host name and clock"; or NULL. */
char *forcing_describe(const struct record *original, const struct record *replayed);

/* Replays once more, with `changes`, which it may alter. */
typedef bool forcing_trial(const struct loaded_record *loaded, struct changes *changes,
			   const struct replay *first);

/*
 * After a first replay with `changes`: whether the failure needs any of the three. If so, they are
 * added to `changes`. `*ret_note` is set if there is anything to tell the user.
 */
bool forcing_find(const struct loaded_record *loaded, const struct replay *first,
		  forcing_trial *reproduces, struct changes *changes, char **ret_note);
