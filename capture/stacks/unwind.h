/* Reads the call paths of another process's threads, by libdw. Call libdw_load first. */
#pragma once

#include "capture/elf/source.h"
#include "capture/stacks/call_path.h"

/* A zeroed one is ready. It keeps the last process's modules open, as the next is often the same.
 */
struct unwinder {
	Dwfl *dwfl;
	pid_t process;
	uint64_t code_hash;
};

/* Turns to the process of `tid`. What the unwinder gave out before is no longer valid. */
bool unwinder_select(struct unwinder *unwinder, pid_t process, pid_t tid);
void unwinder_release(struct unwinder *unwinder);

/* The thread must be in a ptrace stop. */
void unwinder_walk(struct unwinder *unwinder, pid_t tid, struct call_path *ret);
/* The path of one frame that is left when a thread cannot be stopped. */
void unwinder_locate(struct unwinder *unwinder, uint64_t address, struct call_path *ret);
/* The symbol around an address, or NULL. */
const char *unwinder_symbol(struct unwinder *unwinder, uint64_t address);
/* Appends what the module's own debug information says of a frame. */
void unwinder_source(struct unwinder *unwinder, const struct call_frame *frame,
		     struct source_places *out);
