/* The commit that `bisect` blamed for a failure, as evidence. */
#pragma once

#include "analyze/reports/ranking/clues.h"
#include "capture/record/record.h"

struct blamed_commit {
	char *id; /* NULL if there is none */
	char *repository;
	char *workspace; /* the checkout that the record ran in, if it was bisected in another */
	char *subject;	 /* set by commit_add_clues */
};

/* Leaves `commit` alone if the record was not bisected down to one commit. */
void commit_of_record(const struct record *record, struct blamed_commit *commit);
/*
 * Adds the lines that it changed, where they are in the source of the record `built`, or if that is
 * NULL in the working tree. It runs git.
 */
int commit_add_clues(struct blamed_commit *commit, const struct record *built, struct clues *clues,
		     struct error *err);
void commit_release(struct blamed_commit *commit);
