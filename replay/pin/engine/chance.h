/* Random bytes, the order of directories, and the CPUs: what calls return that is left to chance.
 */
#pragma once

#include "replay/pin/engine/tracer.h"

/* Each thread has its own stream, so another order of threads does not change what it draws. */
void chance_seed_thread(const struct tracer *tracer, struct thread *thread);
void chance_fill(struct thread *thread, uint64_t address, uint64_t length);
uint64_t chance_random_word(struct tracer *tracer, struct thread *thread);

void chance_leave_getrandom(struct tracer *tracer, struct thread *thread);
/* read, pread and readv. */
void chance_leave_read(struct tracer *tracer, struct thread *thread);
void chance_leave_getdents(struct tracer *tracer, struct thread *thread);
void chance_leave_getpid(struct tracer *tracer, struct thread *thread);

/* The test really runs on one CPU, but must size its pools for those that it was given. */
void chance_leave_getaffinity(struct tracer *tracer, struct thread *thread);
void chance_enter_setaffinity(struct tracer *tracer, struct thread *thread);
void chance_enter_getcpu(struct tracer *tracer, struct thread *thread);
