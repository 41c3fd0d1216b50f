/* A system call that waits for our answer, and the memory and files of the thread that made it. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/macros.h"

struct trap {
	const char *name;
	pid_t tid;
	uint64_t address; /* of the instruction after the call */
	uint64_t arguments[6];
	bool before_exec; /* made by refail's own child, up to and including its exec */
	bool is_native;	  /* its structs are laid out as ours, which a 32-bit program's are not */

	int process_dir; /* /proc/TID if that is open, which spares its lookup; else -1 */
	int listener;
	uint64_t id;
	bool answered;
};

/* Takes the next waiting call, and fills in what the kernel tells. False if it went away. */
bool trap_receive(int listener, struct trap *trap, uint32_t *ret_arch, int *ret_number);

/* Each call gets one answer. */
void trap_continue(struct trap *trap);
void trap_return(struct trap *trap, int64_t value);
void trap_fail(struct trap *trap, int code);
/*
 * Sends the thread back to make the call again. Only for a thread with a ptrace stop pending (see
 * hold_request): it stops on the way.
 */
void trap_restart(struct trap *trap);

/* Whether the thread still waits. Only then is what was read by its id known to be its own. */
bool trap_is_live(const struct trap *trap);

/* Each returns false if the memory cannot be reached. */
bool trap_read(const struct trap *trap, uint64_t address, void *bytes, size_t length);
bool trap_write(const struct trap *trap, uint64_t address, const void *bytes, size_t length);

/* What a descriptor, or AT_FDCWD, is open on: a path, or a name such as "pipe:[12]". */
bool trap_descriptor_path(const struct trap *trap, int fd, char path[PATH_MAX]);
/* The name at `address` made absolute from `dirfd`. Links, "." and ".." are left as they are. */
bool trap_path(const struct trap *trap, int dirfd, uint64_t address, char path[PATH_MAX]);
/* The file that a socket address names, made absolute. It is empty if the address names none. */
bool trap_socket_path(const struct trap *trap, uint64_t address, size_t length,
		      char path[PATH_MAX]);
