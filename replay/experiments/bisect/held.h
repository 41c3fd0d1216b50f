/*
 * Files that are laid over every commit before it is built: mostly a test that old commits lack.
 * They are copied once, so an edit during the search changes nothing.
 */
#pragma once

#include "capture/record/record.h"

struct held {
	char *dir;	      /* a temporary folder with the copies; NULL if nothing is held */
	struct strv names;    /* relative to the top of the repository */
	struct digest digest; /* of all their names and contents */
};

enum held_source {
	HELD_TODAY, /* from the repository's work tree; from the record if that lacks the path */
	HELD_RECORDED,
};

/*
 * Adds a file or a folder. A relative `path` starts from the present folder if that leads to
 * anything, and else from the top. Of a folder it takes neither what git ignores nor binaries that
 * git does not track, since a stale product of a build would blame the wrong commit.
 */
int held_add(struct held *held, const char *repository, const struct record *record,
	     const char *path, enum held_source source, struct error *err);
/* Replaces whatever the checkout has in their way, and never follows one of its links. */
int held_lay_over(const struct held *held, const char *checkout, struct error *err);
void held_release(struct held *held);
