/* The file is read directly: loading libelf would cost each seed more than a small test does. */
#include "replay/pin/memory/module.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/pin/memory/mix.h"

static const char *const system_folders[] = { "/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib",
					      "/bin/",	  "/sbin/",    NULL };
static const char *const runtime_files[] = { "libc.so",	 "libc-",    "libpthread",  "ld-",
					     "libasan.", "libtsan.", "liblsan.",    "libubsan.",
					     "libm.so",	 "libgcc_s", "libclang_rt", NULL };
static const char *const runtime_functions[] = { "__",
						 "_IO_",
						 "_dl_",
						 "_int_",
						 "_nl_",
						 "_ZN6__asan",
						 "_ZN6__tsan",
						 "_ZN6__lsan",
						 "_ZN7__ubsan",
						 "_ZN11__sanitizer",
						 "_ZN14__interception",
						 "runtime.",
						 "runtime/",
						 "internal/",
						 NULL };

/* The start of .eh_frame_hdr, in the one encoding that linkers write. */
struct frame_index {
	uint8_t encodings[4];
	int32_t frames;
	uint32_t count;
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (text[0] == (*prefixes)[0] && str_starts(text, *prefixes))
			return true;
	return false;
}

/* Copies item `index` of an array at `offset`. False if it lies outside the file. */
static bool read_item(const struct module *module, uint64_t offset, uint64_t index, void *out,
		      size_t size)
{
	if (offset > module->size || index >= (module->size - offset) / size)
		return false;
	memcpy(out, module->bytes + offset + index * size, size);
	return true;
}

static bool read_segment(const struct module *module, size_t index, Elf64_Phdr *ret)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->bytes;

	return index < header->e_phnum &&
	       read_item(module, header->e_phoff, index, ret, sizeof(*ret));
}

static bool read_section(const struct module *module, size_t index, Elf64_Shdr *ret)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->bytes;

	return index < header->e_shnum &&
	       read_item(module, header->e_shoff, index, ret, sizeof(*ret));
}

struct module *modules_open(struct modules *modules, const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || (size_t)status.st_size < sizeof(Elf64_Ehdr))
		return NULL;
	size_t size = (size_t)status.st_size;
	uint64_t identity = mix(mix(status.st_ino, size), (uint64_t)timespec_to_ns(status.st_mtim));

	vec_foreach(known, modules)
		if ((*known)->identity == identity && str_equal((*known)->path, path))
			return *known;
	uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return NULL;
	if (memcmp(bytes, ELFMAG, SELFMAG) != 0 || bytes[EI_CLASS] != ELFCLASS64) {
		munmap(bytes, size);
		return NULL;
	}
	struct module *module = xmalloc(sizeof(*module));

	*module = (struct module){
		.path = xstrdup(path),
		.identity = identity,
		.bytes = bytes,
		.size = size,
		.is_system = starts_with_any(path, system_folders),
		.is_runtime = starts_with_any(path_basename(path), runtime_files),
	};
	return *vec_push(modules, module);
}

bool module_code_address(const struct module *module, uint64_t offset, uint64_t *ret)
{
	uint64_t page = (uint64_t)getpagesize();
	Elf64_Phdr segment;

	for (size_t i = 0; read_segment(module, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    offset < segment.p_offset / page * page ||
		    offset >= segment.p_offset + segment.p_filesz)
			continue;
		*ret = segment.p_vaddr + offset - segment.p_offset;
		return true;
	}
	return false;
}

const uint8_t *module_code(const struct module *module, uint64_t offset, size_t *size)
{
	offset = MIN_OF(offset, module->size);
	*size = MIN_OF(*size, module->size - offset);
	return module->bytes + offset;
}

/* Appends the functions of the table of that type. False if there is no such table. */
static bool add_symbols(const struct module *module, unsigned type, const char *const *prefixes,
			struct functions *out)
{
	Elf64_Shdr table = { 0 };
	Elf64_Shdr names;
	Elf64_Sym symbol;
	char last;

	for (size_t i = 0; table.sh_type != type; i++)
		if (!read_section(module, i, &table))
			return false;
	if (!read_section(module, table.sh_link, &names) ||
	    !read_item(module, names.sh_offset, names.sh_size - 1, &last, 1) || last)
		return false;
	for (size_t i = 0; i < table.sh_size / sizeof(symbol) &&
			   read_item(module, table.sh_offset, i, &symbol, sizeof(symbol));
	     i++) {
		if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size || symbol.st_name >= names.sh_size)
			continue;
		const char *name = (const char *)module->bytes + names.sh_offset + symbol.st_name;

		if (!prefixes || starts_with_any(name, prefixes))
			vec_push(out,
				 (struct function){ symbol.st_value, symbol.st_size, name,
						    starts_with_any(name, runtime_functions) });
	}
	return true;
}

/* A stripped file still lists the start and the length of each function, for unwinding. */
static void add_unwind_entries(const struct module *module, struct functions *out)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	Elf64_Phdr segment = { 0 };
	struct frame_index index;
	int32_t entry[2];  /* the function and its frame description, from the segment's start */
	uint32_t frame[4]; /* its length, its common part, the function's start and length */

	for (size_t i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!read_segment(module, i, &segment))
			return;
	if (!read_item(module, segment.p_offset, 0, &index, sizeof(index)) ||
	    memcmp(index.encodings, usual_encodings, sizeof(usual_encodings)) != 0)
		return;
	for (size_t i = 0;
	     i < index.count &&
	     read_item(module, segment.p_offset + sizeof(index), i, entry, sizeof(entry)) &&
	     read_item(module, segment.p_offset + (uint64_t)entry[1], 0, frame, sizeof(frame));
	     i++)
		vec_push(out, (struct function){ segment.p_vaddr + (uint64_t)entry[0], frame[3], "",
						 false });
}

/* Of two entries for one address, the one with a name comes first. */
static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left;
	const struct function *b = right;

	return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(b->name, a->name);
}

static void merge_aliases(struct functions *functions)
{
	size_t kept = 0;

	vec_sort(functions, compare_functions);
	vec_foreach(function, functions) {
		if (kept && functions->items[kept - 1].start == function->start)
			functions->items[kept - 1].is_runtime |= function->is_runtime;
		else
			functions->items[kept++] = *function;
	}
	functions->count = kept;
}

const struct functions *module_functions(struct module *module)
{
	if (module->has_functions)
		return &module->functions;
	if (!add_symbols(module, SHT_SYMTAB, NULL, &module->functions)) {
		add_symbols(module, SHT_DYNSYM, NULL, &module->functions);
		add_unwind_entries(module, &module->functions);
	}
	merge_aliases(&module->functions);
	module->has_functions = true;
	return &module->functions;
}

static int compare_with_function(const void *key, const void *item)
{
	const struct function *function = item;
	uint64_t address = *(const uint64_t *)key;

	return address < function->start ? -1 : address - function->start >= function->size;
}

const struct function *module_function_at(struct module *module, uint64_t address)
{
	const struct functions *functions = module_functions(module);

	return functions->count ? bsearch(&address, functions->items, functions->count,
					  sizeof(struct function), compare_with_function)
				: NULL;
}

void module_find_functions(const struct module *module, const char *const *prefixes,
			   struct functions *out)
{
	if (!add_symbols(module, SHT_SYMTAB, prefixes, out))
		add_symbols(module, SHT_DYNSYM, prefixes, out);
	merge_aliases(out);
}

uint64_t module_place(const struct module *module, uint64_t address)
{
	const char *name = path_basename(module->path);

	return (hash_bytes(name, strlen(name)) | 1) << 32 | place_address(address);
}

uint64_t module_function_key(const struct module *module, const struct function *function)
{
	return function->name[0] ? hash_bytes(function->name, strlen(function->name))
				 : module_place(module, function->start);
}
