#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "capture/inject/preloaded.h"

bool is_defined_in_program(void *function)
{
	Dl_info info;
	Dl_info program;

#ifdef __GLIBC__
	/* A program that takes a library function's address gives it one in its own PLT. */
	const ElfW(Sym) *symbol = NULL;

	if (!dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
	    symbol->st_shndx == SHN_UNDEF)
		return false;
#endif
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return dladdr(function, &info) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
	       info.dli_fbase == program.dli_fbase;
}

#if defined(__x86_64__)

#define JUMP_SIZE 14
#define OPCODE_JUMP_NEAR 0xe9
#define OPCODE_JUMP_SHORT 0xeb

/* The instructions of a prologue, which mean the same at any address. */
static const struct instruction {
	unsigned char length;
	unsigned char bytes[4];
	unsigned char mask[4];
} movable[] = {
	{ 4, { 0xf3, 0x0f, 0x1e, 0xfa }, { 0xff, 0xff, 0xff, 0xff } }, /* endbr64 */
	{ 1, { 0x50 }, { 0xf8 } },				       /* push %rax … %rdi */
	{ 2, { 0x41, 0x50 }, { 0xff, 0xf8 } },			       /* push %r8 … %r15 */
	{ 3, { 0x48, 0x89, 0xc0 }, { 0xfa, 0xff, 0xc0 } },	       /* mov %reg, %reg */
	{ 4, { 0x48, 0x83, 0xec }, { 0xff, 0xff, 0xff } },	       /* sub $byte, %rsp */
	{ 7, { 0x48, 0x81, 0xec }, { 0xff, 0xff, 0xff } },	       /* sub $long, %rsp */
	{ 4, { 0x48, 0x83, 0xe4 }, { 0xff, 0xff, 0xff } },	       /* and $byte, %rsp */
};

static size_t movable_length(const unsigned char *code)
{
	array_foreach(instruction, movable) {
		size_t i = 0;

		while (i < sizeof(instruction->mask) &&
		       (code[i] & instruction->mask[i]) == instruction->bytes[i])
			i++;
		if (i == sizeof(instruction->mask))
			return instruction->length;
	}
	return 0;
}

/* From LLVM 17, a sanitizer's malloc is one jump to the real one. */
static unsigned char *follow_jump(unsigned char *function)
{
	unsigned char *code = function[0] == movable[0].bytes[0] ? function + 4 : function;
	int32_t distance;

	if (code[0] == OPCODE_JUMP_SHORT)
		return code + 2 + (int8_t)code[1];
	if (code[0] != OPCODE_JUMP_NEAR)
		return function;
	memcpy(&distance, code + 1, sizeof(distance));
	return code + 1 + sizeof(distance) + distance;
}

static void write_jump(unsigned char *code, const void *target)
{
	static const unsigned char jump_to_next_word[] = { 0xff, 0x25, 0, 0, 0, 0 };

	memcpy(code, jump_to_next_word, sizeof(jump_to_next_word));
	memcpy(code + sizeof(jump_to_next_word), &target, sizeof(target));
}

static bool protect(unsigned char *code, int protection)
{
	size_t into_page = (uintptr_t)code % (size_t)getpagesize();

	return mprotect(code - into_page, into_page + JUMP_SIZE, protection) == 0;
}

bool redirect_function(void *function, void *replacement, void **ret_original)
{
	unsigned char *code = follow_jump(function);
	size_t moved = 0;

	for (size_t length; moved < JUMP_SIZE; moved += length)
		if ((length = movable_length(code + moved)) == 0)
			return false;
	unsigned char *original = mmap(NULL, moved + JUMP_SIZE, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (original == MAP_FAILED)
		return false;
	memcpy(original, code, moved);
	write_jump(original + moved, code + moved);
	if (!protect(original, PROT_READ | PROT_EXEC) ||
	    !protect(code, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;
	*ret_original = original;
	write_jump(code, replacement);
	protect(code, PROT_READ | PROT_EXEC);
	return true;
}

#else

bool redirect_function(void *function, void *replacement, void **ret_original)
{
	(void)function, (void)replacement, (void)ret_original;
	return false;
}

#endif
