/* What is particular to the kernel's injected faults, and their ties to the reports that follow. */
#pragma once

#include "analyze/logs/parsers/kernel/report.h"
#include "analyze/logs/scan/parser.h"

/* Reads "name failslab, interval 1, …" if the fault has no name yet. */
bool fault_read_name(struct report *fault, const char *text);

/* Whether the frame is the one that injects a fault. */
bool fault_is_injector(const struct frame *frame);
/* The kind of fault that the stack shows, or NULL. */
const char *fault_implied_name(const struct stack *stack);
/* For two faults whose stacks came in the other order than their headers. */
void fault_swap_headers(struct report *a, struct report *b);
/* Call before report_close. False if it was some other stack dump, and no fault. */
bool fault_confirm(struct report *fault, bool interrupted);

#define RECENT_FAULTS 64

/* A zeroed one is empty. */
struct recent_faults {
	struct recent_fault {
		size_t finding; /* its index in scan_findings */
		uint64_t line;
		int64_t pid;
	} items[RECENT_FAULTS];
	size_t count; /* of all that were ever added */
};

/* Emits a fault, and remembers it. */
void fault_emit(struct recent_faults *recent, struct finding *fault, struct scan *scan);
/* Emits any other report, tied to its task's latest fault, or else to the latest of all. */
void fault_emit_sequel(const struct recent_faults *recent, struct finding *report,
		       struct scan *scan);
