#include <limits.h>
#include <link.h>
#include <unwind.h>

#include "capture/inject/preloaded.h"

/* The linker's bounds of this library's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static char program_path[PATH_MAX];

void own_call_path_setup(void)
{
	if (readlink("/proc/self/exe", program_path, sizeof(program_path) - 1) < 0)
		strncpy(program_path, program_invocation_name, sizeof(program_path) - 1);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
	struct call_path *path = argument;
	int exact = 0;
	uintptr_t address = _Unwind_GetIPInfo(context, &exact);

	if (!address || (address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext))
		return _URC_NO_REASON;
	path->frames[path->depth++] =
		(struct call_frame){ .offset = exact ? address : address - 1 };
	return path->depth < CALL_PATH_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static size_t padded(size_t size, size_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}

static void find_build_id(const struct dl_phdr_info *module, const ElfW(Phdr) * notes,
			  struct call_frame *frame)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
	const unsigned char *start = (const unsigned char *)(module->dlpi_addr + notes->p_vaddr);
	size_t alignment = notes->p_align == 8 ? 8 : 4;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
		size_t body = padded(at + sizeof(*note) + note->n_namesz, alignment);

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			frame->build_id = start + body;
			frame->build_id_length = note->n_descsz;
		}
		at = padded(body + note->n_descsz, alignment);
	}
}

static bool module_holds(const struct dl_phdr_info *module, uint64_t address)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static int claim_frames(struct dl_phdr_info *module, size_t size, void *argument)
{
	struct call_path *path = argument;

	(void)size;
	for (struct call_frame *frame = path->frames; frame < path->frames + path->depth; frame++) {
		if (frame->module || !module_holds(module, frame->offset))
			continue;
		frame->module = module->dlpi_name[0] ? module->dlpi_name : program_path;
		frame->offset -= module->dlpi_addr;
		for (size_t i = 0; i < module->dlpi_phnum; i++)
			if (module->dlpi_phdr[i].p_type == PT_NOTE)
				find_build_id(module, &module->dlpi_phdr[i], frame);
	}
	return 0;
}

/* Not backtrace(3), which loads a library, and so allocates, on its first call. */
void own_call_path(struct call_path *ret)
{
	ret->depth = 0;
	_Unwind_Backtrace(add_frame, ret);
	dl_iterate_phdr(claim_frames, ret);
}
