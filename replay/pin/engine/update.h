/*
 * An instruction such as `add $1, count` loads, and then stores. Without a lock prefix another CPU
 * can store in between, and that store is lost. One thread at a time would never show this, so such
 * a site has a second point, between its load and its store.
 */
#pragma once

#include "replay/pin/engine/thread.h"

/* The thread has hit a site, which makes this access. */
void update_arrive(struct thread *thread, const struct access *access);
/* The thread may go on from its site. Returns whether it has reached the second point instead. */
bool update_load(struct thread *thread);
/* Just before it runs the instruction: puts the loaded value back for it to work on. */
void update_store(struct thread *thread);
/* It has stopped again. If a signal came before the instruction ran, nothing is lost after all. */
void update_finish(struct thread *thread);
