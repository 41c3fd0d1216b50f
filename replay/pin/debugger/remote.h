/* The connection to gdb, and the answers to its questions while the run stands still. */
#pragma once

#include "replay/pin/debugger/packet.h"
#include "replay/pin/engine/tracer.h"

struct remote {
	struct tracer *tracer;
	int fd; /* -1 once gdb has detached */
	struct packet_reader reader;
	bool skips_acks;

	struct thread *stopped; /* the one that the latest stop is about */
	char *stop_reply;
	pid_t selected;

	/* What gdb is waiting for. */
	pid_t stepping;
	bool hears_all_threads;
	struct watchpoint watchpoints[CPU_WATCHPOINTS];
	unsigned watchpoints_version;
};

void remote_send(struct remote *remote, const char *body);
/* Whether gdb has sent a Ctrl-C. It never waits. */
bool remote_is_interrupted(struct remote *remote);
/* Answers gdb until it lets the run go on. If gdb kills the run or goes away, this exits. */
void remote_serve(struct remote *remote);
