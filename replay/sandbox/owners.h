/*
 * The true owners of files, for a process in a user namespace. There every user and group but its
 * own shows as "nobody". So a helper process stays outside, and looks at the files that it is sent.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

struct owner {
	uid_t user;
	gid_t group;
};

struct owners {
	bool lacks_ids; /* the run's user namespace does not have all users and groups */
	pid_t helper;	/* 0 unless that namespace is the sandbox's own */
	int socket;
	struct owner shown_for_others;
	struct {
		VEC_OF(gid_t);
	} groups;	  /* the supplementary ones */
	struct map known; /* by device, inode and ctime */
};

/* For a run that stays in this process's user namespace. */
void owners_init(struct owners *owners);
/* For one that gets a new one. The socket gets a number of at least `lowest_fd`. */
int owners_start(struct owners *owners, int lowest_fd, struct error *err);
/* Only for the process that called owners_start, after its other children have ended. */
void owners_stop(struct owners *owners);

bool owners_have_group(const struct owners *owners, gid_t group);
/* Whether the namespace lacks the user or the group of a name, whose status from lstat is given. */
bool owners_are_unmapped(struct owners *owners, const char *path, const struct stat *status);
/* The owner of an open file, whose status is given. */
struct owner owners_of_fd(struct owners *owners, int fd, const struct stat *status);
/* The owner of a name, whose status from lstat is given. */
struct owner owners_of_path(struct owners *owners, const char *path, const struct stat *status);
