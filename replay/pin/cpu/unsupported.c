/* Any other processor. cpu_load fails, so nothing else here is ever called. */
#include "replay/pin/cpu/cpu.h"

#ifndef CPU_IS_SUPPORTED

const struct code cpu_breakpoint = { 0 };
const struct code cpu_call_instruction = { 0 };
const char cpu_gdb_description[] = "";

int cpu_load(struct error *err)
{
#ifdef __x86_64__
	return error_say(err, ENOSYS, "this refail was built without Zydis 4, which pinning needs");
#else
	return error_say(err, ENOSYS, "pinning works only on x86-64");
#endif
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEVER_CALLED(declaration)                                                                  \
	declaration                                                                                \
	{                                                                                          \
		abort();                                                                           \
	}

/* clang-format off */
NEVER_CALLED(bool cpu_read_registers(pid_t tid, struct registers *ret))
NEVER_CALLED(bool cpu_write_registers(pid_t tid, const struct registers *registers))
NEVER_CALLED(uint64_t cpu_get(const struct registers *registers, enum register_role role))
NEVER_CALLED(void cpu_set(struct registers *registers, enum register_role role, uint64_t value))
NEVER_CALLED(bool cpu_is_native(const struct registers *registers))
NEVER_CALLED(void cpu_rewind_call(struct registers *registers, long number))
NEVER_CALLED(uint64_t cpu_hash_state(pid_t tid, const struct registers *registers))
NEVER_CALLED(uint64_t cpu_breakpoint_hit(const siginfo_t *info, const struct registers *registers))
NEVER_CALLED(struct instruction cpu_decode(const uint8_t *code, size_t size, bool *has_frame_pointer))
NEVER_CALLED(struct access cpu_access(const uint8_t *code, size_t size, const struct registers *registers))
NEVER_CALLED(const uint8_t *cpu_find_random(const uint8_t *code, size_t size))
NEVER_CALLED(void cpu_emulate(const uint8_t *code, size_t size, struct registers *registers, uint64_t value))
NEVER_CALLED(void cpu_cycle_trap_arguments(bool traps, uint64_t arguments[CPU_CALL_ARGUMENTS]))
NEVER_CALLED(bool cpu_can_watch(const struct watchpoint *watchpoint))
NEVER_CALLED(bool cpu_set_watchpoints(pid_t tid, const struct watchpoint watchpoints[CPU_WATCHPOINTS]))
NEVER_CALLED(int cpu_take_watchpoint_hit(pid_t tid))
NEVER_CALLED(void cpu_add_gdb_registers(pid_t tid, const struct registers *registers, struct buf *out))
/* clang-format on */

#endif
