/*
 * One trial as a process: a child of ours, or `LAUNCHER refail job FILE` on another host.
 * Either way it leaves OUT/replay.json, or else its error in a file, and exits 0. Any other ending
 * means that the job was lost, and says nothing about the test.
 */
#pragma once

#include "replay/trials/pool.h"

struct job {
	struct trial *trial;
	char *file; /* the request for a remote job; with ".error" appended, any job's error */
	pid_t pid;  /* 0 when it is not running */
	int attempts;
};

int job_start(struct replay_pool *pool, struct job *job, struct error *err);
/* Fills in the trial of a job that has ended. False if the job was lost. */
bool job_collect(const struct replay_pool *pool, struct job *job, int wait_status);

/* The remote side. */
int job_serve(const char *file, struct error *err);
