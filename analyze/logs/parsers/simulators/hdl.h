/* What the simulators' findings share. Their function is the scope. */
#pragma once

#include "analyze/logs/parsers/common/draft.h"

struct hdl_report {
	struct finding finding;
	char *time; /* simulated, as printed */
};

/* Begins the report if need be, and adds what `fields` holds and it still lacks. */
void hdl_fill(struct hdl_report *report, const struct fields *fields);
/* A parser's `close`. One check at two simulated times is two failures with one cause. */
void hdl_close(void *opaque, bool cut, struct scan *scan);

/* Whether a line is a UVM error that only restates the simulator's own failed assertion. */
bool uvm_restates(const char *text, const struct finding *assertion);
