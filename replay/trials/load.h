/* Competition for the CPUs, as on a busy build machine. */
#pragma once

#include "capture/process/tree.h"

struct load {
	struct pids workers;
};

#define cleanup_load cleanup(load_stop)

/* Starts two busy processes for each CPU. They end with load_stop, or with this process. */
void load_start(struct load *load);
void load_stop(struct load *load);
