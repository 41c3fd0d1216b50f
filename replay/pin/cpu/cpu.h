/* All that the scheduler knows of the processor. Each architecture has one file here. */
#pragma once

#include <signal.h>

#include "base/buf.h"
#include "base/error.h"

/* That header came with version 4 of Zydis. */
#if defined(__x86_64__) && __has_include(<Zydis/Disassembler.h>)
#define CPU_IS_SUPPORTED
#endif

#define CPU_CALL_ARGUMENTS 6
#define CPU_LONGEST_INSTRUCTION 15
#define CPU_WATCHPOINTS 4

/* The general registers of a stopped thread, as ptrace gives them. */
struct registers {
	uint64_t words[34];
};

enum register_role {
	CPU_PC,
	CPU_STACK,
	CPU_CALL_NUMBER,
	CPU_CALL_RESULT,
	CPU_CALL_ARGUMENT, /* the first of CPU_CALL_ARGUMENTS */
};

struct code {
	size_t length;
	uint8_t bytes[4];
};

extern const struct code cpu_breakpoint;
extern const struct code cpu_call_instruction;

/* Fails if there is no scheduler for this processor, or no decoder for its instructions. */
int cpu_load(struct error *err);

bool cpu_read_registers(pid_t tid, struct registers *ret);
bool cpu_write_registers(pid_t tid, const struct registers *registers);
uint64_t cpu_get(const struct registers *registers, enum register_role role);
void cpu_set(struct registers *registers, enum register_role role, uint64_t value);
/* False for a 32-bit program. */
bool cpu_is_native(const struct registers *registers);
/* Changes registers from within system call `number` so that the thread makes it afresh. */
void cpu_rewind_call(struct registers *registers, long number);
/* Of all that the next instruction can see in registers, floating-point ones included. */
uint64_t cpu_hash_state(pid_t tid, const struct registers *registers);

/* The address of the breakpoint that raised this SIGTRAP, or 0 if it has another cause. */
uint64_t cpu_breakpoint_hit(const siginfo_t *info, const struct registers *registers);

enum instruction_kind {
	INSTRUCTION_INVALID,
	INSTRUCTION_OTHER,
	INSTRUCTION_SHARED_ACCESS, /* reads or writes memory that need not be the thread's own */
	INSTRUCTION_ATOMIC,
	INSTRUCTION_RANDOM,
	INSTRUCTION_CYCLE_COUNT,
};

struct instruction {
	enum instruction_kind kind;
	size_t length;
};

/* `has_frame_pointer` starts false in each function, and follows its prologue. */
struct instruction cpu_decode(const uint8_t *code, size_t size, bool *has_frame_pointer);

/* What an instruction does with the memory that it names. */
struct access {
	uint64_t address; /* 0 if it names none */
	bool writes;
	size_t update_length; /* of what it loads and then stores without a lock; or 0 */
};

/* For the instruction at the PC. */
struct access cpu_access(const uint8_t *code, size_t size, const struct registers *registers);
/* The next bytes that look like an INSTRUCTION_RANDOM, or NULL. They may lie inside another. */
const uint8_t *cpu_find_random(const uint8_t *code, size_t size);
/* Does the work of the INSTRUCTION_RANDOM or INSTRUCTION_CYCLE_COUNT at the PC. */
void cpu_emulate(const uint8_t *code, size_t size, struct registers *registers, uint64_t value);

/* The arguments of the prctl that makes INSTRUCTION_CYCLE_COUNT raise SIGSEGV, or work again. */
void cpu_cycle_trap_arguments(bool traps, uint64_t arguments[CPU_CALL_ARGUMENTS]);

struct watchpoint {
	uint64_t address; /* 0 if the slot is free */
	unsigned length;
	bool on_read;
};

/* Whether the hardware can watch this. */
bool cpu_can_watch(const struct watchpoint *watchpoint);
bool cpu_set_watchpoints(pid_t tid, const struct watchpoint watchpoints[CPU_WATCHPOINTS]);
/* The slot that raised the thread's latest SIGTRAP, or -1. */
int cpu_take_watchpoint_hit(pid_t tid);

/* The target description, and the registers in the order and sizes that gdb then expects. */
extern const char cpu_gdb_description[];
void cpu_add_gdb_registers(pid_t tid, const struct registers *registers, struct buf *out);
