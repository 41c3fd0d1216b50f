/* The address space of a traced process: its memory, its code, and our breakpoints in that code. */
#pragma once

#include <sys/types.h>

#include "replay/pin/cpu/cpu.h"
#include "replay/pin/memory/module.h"
#include "replay/pin/memory/word_map.h"

/* Why a breakpoint is there. It is in the code exactly while it has a role. */
enum breakpoint_role {
	ROLE_SITE = 1 << 0,	  /* a lock function or a memory access: threads may switch here */
	ROLE_SPIN = 1 << 1,	  /* in a loop that was seen to change nothing */
	ROLE_KNOWN_SPIN = 1 << 2, /* in a loop that the schedule says is a wait */
	ROLE_RANDOM = 1 << 3,	  /* on an instruction that gives random bits */
	ROLE_DEBUGGER = 1 << 4,
};

struct breakpoint {
	uint64_t address;
	uint64_t place;
	unsigned roles;
	unsigned budget; /* the hits that a site gets each time it is armed; 0 if it is no site */
	unsigned hits_left;
	struct code original;
};

/* An executable part of a module. */
struct mapping {
	struct module *module;
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in the file */
	uint64_t bias;	 /* added to the module's own addresses */
	bool has_sites;
};

/* The latest use of an address that a site has seen. */
struct memory_use {
	int thread;
	uint64_t pc;
	int threads_so_far;
	bool writes;
};

struct space {
	unsigned users;
	int memory_fd;
	bool wants_sites;
	bool has_threads;
	uint64_t site_hits;
	struct buf auxv; /* as the program got it, which /proc does not show */
	struct {
		VEC_OF(struct mapping);
	} mappings;
	struct {
		VEC_OF(struct breakpoint);
	} breakpoints;
	struct word_map by_address; /* one more than the index in `breakpoints` */
	struct {
		VEC_OF(struct memory_use);
	} uses;
	struct word_map use_by_address; /* likewise */
};

/* The space of `tid`, with a copy of what `forked_from` has if that is not NULL. */
ALLOCATES struct space *space_open(pid_t tid, const struct space *forked_from);
struct space *space_share(struct space *space);
void space_drop(struct space **space);

/* Both ignore the protection of pages, and return false unless all the bytes are there. */
bool space_read(const struct space *space, uint64_t address, void *bytes, size_t length);
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t length);
/* Reads as many bytes as there are, as they would be without our breakpoints. */
size_t space_read_code(const struct space *space, uint64_t address, uint8_t *bytes, size_t length);

/* Appends the code that `tid` has mapped since the last call. */
void space_find_mappings(struct space *space, pid_t tid, struct modules *modules);
/* Forgets the code and the breakpoints in a range that has been unmapped. */
void space_forget(struct space *space, uint64_t start, uint64_t length);
const struct mapping *space_mapping_at(const struct space *space, uint64_t address);

/* A pointer to a breakpoint is valid until the next space_add_role. */
struct breakpoint *space_breakpoint(const struct space *space, uint64_t address);
/* NULL if there is no memory at the address. */
struct breakpoint *space_add_role(struct space *space, uint64_t address, enum breakpoint_role role);
void space_remove_roles(struct space *space, struct breakpoint *breakpoint, unsigned roles);
/* Takes a breakpoint out of the code for one step, or puts it back. */
void space_lift(const struct space *space, const struct breakpoint *breakpoint, bool is_lifted);
