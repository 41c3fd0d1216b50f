/* x86-64, decoded by Zydis. */
#include "replay/pin/cpu/cpu.h"

#ifdef CPU_IS_SUPPORTED

#include <Zydis/Zydis.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/dynlib.h"
#include "base/map.h"

#define WORD_OF(name) (offsetof(struct user_regs_struct, name) / sizeof(uint64_t))
#define DEBUG_REGISTER(number) (offsetof(struct user, u_debugreg) + (number) * sizeof(long))
#define DEBUG_STATUS 6
#define DEBUG_CONTROL 7
#define CODE_SEGMENT_64 0x33
#define CARRY_FLAG 0x1
#define ARITHMETIC_FLAGS 0x8d5

#define ZYDIS_FUNCTIONS(F) F(ZydisDecoderInit) F(ZydisDecoderDecodeFull)

DYNLIB_DECLARE(zydis, ZYDIS_FUNCTIONS);
DYNLIB_DEFINE(zydis, ZYDIS_FUNCTIONS,
	      ZYDIS_VERSION_MINOR(ZYDIS_VERSION) ? "libZydis.so.4.1" : "libZydis.so.4.0",
	      ZYDIS_VERSION_MINOR(ZYDIS_VERSION) ? "libzydis4.1" : "libzydis4.0")

_Static_assert(sizeof(struct user_regs_struct) <= sizeof(struct registers), "room for registers");

const struct code cpu_breakpoint = { 1, { 0xcc } };
const struct code cpu_call_instruction = { 2, { 0x0f, 0x05 } };
const char cpu_gdb_description[] = "<target><architecture>i386:x86-64</architecture>"
				   "<osabi>GNU/Linux</osabi></target>";

static const size_t role_words[] = {
	WORD_OF(rip), WORD_OF(rsp), WORD_OF(orig_rax), WORD_OF(rax), WORD_OF(rdi),
	WORD_OF(rsi), WORD_OF(rdx), WORD_OF(r10),      WORD_OF(r8),  WORD_OF(r9),
};

/* In the order in which instructions number them. */
static const size_t general_words[] = {
	WORD_OF(rax), WORD_OF(rcx), WORD_OF(rdx), WORD_OF(rbx), WORD_OF(rsp), WORD_OF(rbp),
	WORD_OF(rsi), WORD_OF(rdi), WORD_OF(r8),  WORD_OF(r9),	WORD_OF(r10), WORD_OF(r11),
	WORD_OF(r12), WORD_OF(r13), WORD_OF(r14), WORD_OF(r15),
};

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

int cpu_load(struct error *err)
{
	return zydis_load(err);
}

bool cpu_read_registers(pid_t tid, struct registers *ret)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, ret) == 0;
}

bool cpu_write_registers(pid_t tid, const struct registers *registers)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, registers) == 0;
}

uint64_t cpu_get(const struct registers *registers, enum register_role role)
{
	return registers->words[role_words[role]];
}

void cpu_set(struct registers *registers, enum register_role role, uint64_t value)
{
	registers->words[role_words[role]] = value;
}

bool cpu_is_native(const struct registers *registers)
{
	return registers->words[WORD_OF(cs)] == CODE_SEGMENT_64;
}

void cpu_rewind_call(struct registers *registers, long number)
{
	registers->words[WORD_OF(rip)] -= cpu_call_instruction.length;
	registers->words[WORD_OF(rax)] = (uint64_t)number;
	registers->words[WORD_OF(orig_rax)] = UINT64_MAX;
}

uint64_t cpu_hash_state(pid_t tid, const struct registers *registers)
{
	struct {
		uint64_t general[ARRAY_SIZE(general_words) + 2];
		struct user_fpregs_struct floating;
	} state = { .general = { registers->words[WORD_OF(rip)],
				 registers->words[WORD_OF(eflags)] & ARITHMETIC_FLAGS } };

	for (size_t i = 0; i < ARRAY_SIZE(general_words); i++)
		state.general[i + 2] = registers->words[general_words[i]];
	ptrace(PTRACE_GETFPREGS, tid, NULL, &state.floating);
	return hash_bytes(&state, sizeof(state));
}

uint64_t cpu_breakpoint_hit(const siginfo_t *info, const struct registers *registers)
{
	return info->si_code == SI_KERNEL ? cpu_get(registers, CPU_PC) - cpu_breakpoint.length : 0;
}

static bool decode(const uint8_t *code, size_t size, struct decoded *ret)
{
	ZydisDecoder decoder;

	zydis.ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(zydis.ZydisDecoderDecodeFull(&decoder, code, size, &ret->instruction,
							 ret->operands));
}

/* The operand that the instruction spells out and really accesses, or NULL. */
static const ZydisDecodedOperand *memory_operand(const struct decoded *decoded)
{
	if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
	    decoded->instruction.meta.category == ZYDIS_CATEGORY_PREFETCH)
		return NULL;
	for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    decoded->operands[i].mem.type == ZYDIS_MEMOP_TYPE_MEM)
			return &decoded->operands[i];
	return NULL;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static enum instruction_kind classify(const struct decoded *decoded, bool has_frame_pointer)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	const ZydisDecodedOperand *operand = memory_operand(decoded);
	ZydisMnemonic mnemonic = instruction->mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_RDRAND || mnemonic == ZYDIS_MNEMONIC_RDSEED)
		return INSTRUCTION_RANDOM;
	if (mnemonic == ZYDIS_MNEMONIC_RDTSC || mnemonic == ZYDIS_MNEMONIC_RDTSCP)
		return INSTRUCTION_CYCLE_COUNT;
	if (!operand)
		return INSTRUCTION_OTHER;
	if ((instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK) || mnemonic == ZYDIS_MNEMONIC_XCHG)
		return INSTRUCTION_ATOMIC;
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_own = memory->base == ZYDIS_REGISTER_RSP || memory->segment == ZYDIS_REGISTER_FS ||
		      (memory->base == ZYDIS_REGISTER_RBP && has_frame_pointer);
	bool is_through_got = memory->base == ZYDIS_REGISTER_RIP &&
			      (mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_CALL);

	return is_own || is_through_got ? INSTRUCTION_OTHER : INSTRUCTION_SHARED_ACCESS;
}

struct instruction cpu_decode(const uint8_t *code, size_t size, bool *has_frame_pointer)
{
	struct decoded decoded;

	if (!decode(code, size, &decoded))
		return (struct instruction){ INSTRUCTION_INVALID, 0 };
	if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
	    is_register(&decoded.operands[0], ZYDIS_REGISTER_RBP) &&
	    is_register(&decoded.operands[1], ZYDIS_REGISTER_RSP))
		*has_frame_pointer = true;
	return (struct instruction){ classify(&decoded, *has_frame_pointer),
				     decoded.instruction.length };
}

static uint64_t address_part(ZydisRegister name, const struct registers *registers)
{
	bool is_general = name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15;

	return is_general ? registers->words[general_words[name - ZYDIS_REGISTER_RAX]] : 0;
}

static uint64_t address_of(const struct decoded *decoded, const ZydisDecodedOperandMem *memory,
			   const struct registers *registers)
{
	uint64_t address = (uint64_t)memory->disp.value + address_part(memory->base, registers) +
			   address_part(memory->index, registers) * memory->scale;

	if (memory->base == ZYDIS_REGISTER_RIP)
		address += cpu_get(registers, CPU_PC) + decoded->instruction.length;
	if (memory->segment == ZYDIS_REGISTER_FS)
		address += registers->words[WORD_OF(fs_base)];
	if (memory->segment == ZYDIS_REGISTER_GS)
		address += registers->words[WORD_OF(gs_base)];
	return address;
}

struct access cpu_access(const uint8_t *code, size_t size, const struct registers *registers)
{
	struct decoded decoded;
	const ZydisDecodedOperand *operand =
		decode(code, size, &decoded) ? memory_operand(&decoded) : NULL;

	if (!operand || decoded.instruction.address_width != 64)
		return (struct access){ 0 };
	/* A bit instruction may reach far beyond the address that it names. */
	bool is_update = operand->actions == ZYDIS_OPERAND_ACTION_READWRITE &&
			 operand->size <= 64 &&
			 classify(&decoded, false) == INSTRUCTION_SHARED_ACCESS &&
			 decoded.instruction.meta.category != ZYDIS_CATEGORY_BITBYTE;

	return (struct access){ .address = address_of(&decoded, &operand->mem, registers),
				.writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
				.update_length = is_update ? operand->size / 8 : 0 };
}

/* RDRAND and RDSEED are 0f c7, and then a byte from f0 to ff. */
const uint8_t *cpu_find_random(const uint8_t *code, size_t size)
{
	const uint8_t *end = code + size;

	for (const uint8_t *at = code + 1; end - at > 1; at++) {
		at = memchr(at, 0xc7, (size_t)(end - at - 1));
		if (!at)
			break;
		if (at[-1] == 0x0f && at[1] >= 0xf0)
			return at - 1;
	}
	return NULL;
}

void cpu_emulate(const uint8_t *code, size_t size, struct registers *registers, uint64_t value)
{
	uint64_t *words = registers->words;
	struct decoded decoded;

	if (!decode(code, size, &decoded))
		return;
	const ZydisDecodedInstruction *instruction = &decoded.instruction;

	words[WORD_OF(rip)] += instruction->length;
	if (classify(&decoded, false) == INSTRUCTION_CYCLE_COUNT) {
		words[WORD_OF(rax)] = (uint32_t)value;
		words[WORD_OF(rdx)] = value >> 32;
		if (instruction->mnemonic == ZYDIS_MNEMONIC_RDTSCP)
			words[WORD_OF(rcx)] = 0;
		return;
	}
	uint64_t *target =
		&words[general_words[instruction->raw.modrm.rm + 8 * instruction->raw.rex.B]];

	if (instruction->operand_width == 16)
		*target = (*target & ~(uint64_t)UINT16_MAX) | (uint16_t)value;
	else
		*target = instruction->operand_width == 32 ? (uint32_t)value : value;
	words[WORD_OF(eflags)] = (words[WORD_OF(eflags)] & ~ARITHMETIC_FLAGS) | CARRY_FLAG;
}

void cpu_cycle_trap_arguments(bool traps, uint64_t arguments[CPU_CALL_ARGUMENTS])
{
	arguments[0] = PR_SET_TSC;
	arguments[1] = traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE;
}

bool cpu_can_watch(const struct watchpoint *watchpoint)
{
	unsigned length = watchpoint->length;

	return (length == 1 || length == 2 || length == 4 || length == 8) &&
	       watchpoint->address % length == 0;
}

static bool set_debug_register(pid_t tid, size_t number, uint64_t value)
{
	return ptrace(PTRACE_POKEUSER, tid, DEBUG_REGISTER(number), value) == 0;
}

bool cpu_set_watchpoints(pid_t tid, const struct watchpoint watchpoints[CPU_WATCHPOINTS])
{
	static const uint64_t length_bits[] = { [1] = 0, [2] = 1, [4] = 3, [8] = 2 };
	bool is_set = set_debug_register(tid, DEBUG_CONTROL, 0);
	uint64_t control = 0;

	for (size_t i = 0; i < CPU_WATCHPOINTS; i++) {
		const struct watchpoint *watchpoint = &watchpoints[i];

		if (!watchpoint->address)
			continue;
		is_set = is_set && set_debug_register(tid, i, watchpoint->address);
		control |= UINT64_C(1) << (2 * i);
		control |= ((watchpoint->on_read ? 3 : 1) | length_bits[watchpoint->length] << 2)
			   << (16 + 4 * i);
	}
	return is_set && set_debug_register(tid, DEBUG_CONTROL, control);
}

int cpu_take_watchpoint_hit(pid_t tid)
{
	long status = ptrace(PTRACE_PEEKUSER, tid, DEBUG_REGISTER(DEBUG_STATUS), NULL);
	int slots = status == -1 ? 0 : (int)status & ((1 << CPU_WATCHPOINTS) - 1);

	if (slots)
		set_debug_register(tid, DEBUG_STATUS, 0);
	return ffs(slots) - 1;
}

static void add_narrow(struct buf *out, uint32_t value)
{
	buf_add(out, &value, sizeof(value));
}

void cpu_add_gdb_registers(pid_t tid, const struct registers *registers, struct buf *out)
{
	static const size_t wide[] = {
		WORD_OF(rax), WORD_OF(rbx), WORD_OF(rcx), WORD_OF(rdx), WORD_OF(rsi), WORD_OF(rdi),
		WORD_OF(rbp), WORD_OF(rsp), WORD_OF(r8),  WORD_OF(r9),	WORD_OF(r10), WORD_OF(r11),
		WORD_OF(r12), WORD_OF(r13), WORD_OF(r14), WORD_OF(r15), WORD_OF(rip),
	};
	static const size_t narrow[] = { WORD_OF(eflags), WORD_OF(cs), WORD_OF(ss), WORD_OF(ds),
					 WORD_OF(es),	  WORD_OF(fs), WORD_OF(gs) };
	static const size_t last[] = { WORD_OF(orig_rax), WORD_OF(fs_base), WORD_OF(gs_base) };
	struct user_fpregs_struct floating = { 0 };

	ptrace(PTRACE_GETFPREGS, tid, NULL, &floating);
	const uint32_t control[] = { floating.cwd,	     floating.swd,
				     floating.ftw,	     0,
				     (uint32_t)floating.rip, 0,
				     (uint32_t)floating.rdp, floating.fop };

	array_foreach(word, wide)
		buf_add(out, &registers->words[*word], sizeof(uint64_t));
	array_foreach(word, narrow)
		add_narrow(out, (uint32_t)registers->words[*word]);
	for (size_t i = 0; i < 8; i++)
		buf_add(out, &floating.st_space[4 * i], 10);
	buf_add(out, control, sizeof(control));
	buf_add(out, floating.xmm_space, sizeof(floating.xmm_space));
	add_narrow(out, floating.mxcsr);
	array_foreach(word, last)
		buf_add(out, &registers->words[*word], sizeof(uint64_t));
}

#endif
