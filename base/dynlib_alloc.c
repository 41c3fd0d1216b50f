/*
 * A library calls malloc through a slot that the dynamic loader fills, and each slot has an entry
 * in the library's relocations. Declared in dynlib.h.
 */
#include <link.h>
#include <sys/mman.h>

#include "base/dynlib.h"
#include "base/text.h"

typedef void (*any_function)(void);

static void *reallocate(void *memory, size_t size)
{
	return xreallocarray(memory, 1, size);
}

static const struct allocator {
	const char *name;
	any_function checked;
} allocators[] = {
	{ "malloc", (any_function)xmalloc },
	{ "calloc", (any_function)xcalloc },
	{ "realloc", (any_function)reallocate },
	{ "strdup", (any_function)xstrdup },
};

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

/* The first segment of this type; with `address`, the one that holds it. Or NULL. */
static const Elf64_Phdr *find_segment(const struct dl_phdr_info *library, uint32_t type,
				      uintptr_t address)
{
	for (size_t i = 0; i < library->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &library->dlpi_phdr[i];

		if (segment->p_type == type &&
		    (!address ||
		     address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz))
			return segment;
	}
	return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *library, int64_t tag)
{
	const Elf64_Dyn *entry =
		(const void *)(library->dlpi_addr + find_segment(library, PT_DYNAMIC, 0)->p_vaddr);

	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* glibc has added the library's base to it already, and musl has not. */
static const void *dynamic_table(const struct dl_phdr_info *library, int64_t tag)
{
	uintptr_t address = dynamic_value(library, tag);

	return (const void *)(address < library->dlpi_addr ? library->dlpi_addr + address
							   : address);
}

static void fill_slot(const struct dl_phdr_info *library, uintptr_t slot, any_function function)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	uintptr_t page = slot - slot % page_size;
	/* The loader protects the pages that end within this segment. */
	bool is_protected = find_segment(library, PT_GNU_RELRO, page + page_size - 1);

	if (is_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) < 0)
		return;
	*(any_function *)slot = function;
	if (is_protected)
		mprotect((void *)page, page_size, PROT_READ);
}

// NOLINTEND(performance-no-int-to-ptr)

static void fill_slots(const struct dl_phdr_info *library, int64_t table_tag, int64_t size_tag)
{
	const Elf64_Rela *relocations = dynamic_table(library, table_tag);
	const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
	const char *names = dynamic_table(library, DT_STRTAB);
	size_t count = dynamic_value(library, size_tag) / sizeof(*relocations);

	for (size_t i = 0; i < count; i++) {
		const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;

		array_foreach(allocator, allocators)
			if (str_equal(name, allocator->name))
				fill_slot(library, library->dlpi_addr + relocations[i].r_offset,
					  allocator->checked);
	}
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *address)
{
	(void)size;
	if (!find_segment(library, PT_LOAD, *(uintptr_t *)address))
		return false;
	fill_slots(library, DT_JMPREL, DT_PLTRELSZ);
	fill_slots(library, DT_RELA, DT_RELASZ);
	return true;
}

void dynlib_check_allocations(uintptr_t address)
{
	dl_iterate_phdr(visit_library, &address);
}
