#include "analyze/logs/symbols/binary.h"

#include "base/file.h"
#include "base/text.h"

#define LONGEST_BANNER 512

struct symbol {
	const char *name; /* owned by libdw */
	uint64_t address;
	uint64_t size;
	GElf_Word section;
	bool is_function;
};

struct binary {
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	Dwarf_Addr bias;
	char *build_id;
	struct {
		VEC_OF(struct symbol);
	} symbols; /* by address; read on first use */
};

bool binary_is_elf(const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	char magic[SELFMAG];

	return fd >= 0 && fd_read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static int report_module(struct binary *binary, const char *path, const char *name,
			 struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);

	if (fd < 0)
		return fd;
	binary->dwfl = libdw.dwfl_begin(&binary->callbacks);
	if (binary->dwfl)
		binary->module = libdw.dwfl_report_offline(binary->dwfl, name, name, fd);
	if (binary->module) {
		take_fd(&fd);
		libdw.dwfl_report_end(binary->dwfl, NULL, NULL);
		binary->elf = libdw.dwfl_module_getelf(binary->module, &binary->bias);
	}
	if (!binary->elf)
		return error_say(err, ENOEXEC, "cannot read symbols from %s: %s", name,
				 libdw.dwfl_errmsg(-1));
	return 0;
}

int binary_open(const char *path, const char *name, struct binary **ret, struct error *err)
{
	int r = libdw_load(err);

	if (r < 0)
		return r;

	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->callbacks.find_debuginfo = libdw_find_local_debuginfo;
	binary->callbacks.section_address = libdw.dwfl_offline_section_address;
	r = report_module(binary, path, name, err);
	if (r < 0) {
		binary_free(binary);
		return r;
	}

	const unsigned char *id;
	GElf_Addr id_address;
	int length = libdw.dwfl_module_build_id(binary->module, &id, &id_address);

	if (length > 0)
		binary->build_id = format_hex(id, (size_t)length);
	*ret = binary;
	return 0;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	libdw.dwfl_end(binary->dwfl);
	vec_release(&binary->symbols);
	free(binary->build_id);
	free(binary);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id;
}

bool binary_has_lines(struct binary *binary)
{
	Dwarf_Addr bias;

	return libdw.dwfl_module_getdwarf(binary->module, &bias);
}

uint64_t binary_address(const struct binary *binary, uint64_t linked)
{
	return linked + binary->bias;
}

void binary_lookup(struct binary *binary, uint64_t address, struct source_places *out)
{
	source_lookup(binary->module, address, out);
}

void binary_list_files(struct binary *binary, struct strv *paths)
{
	const char *debug_file = NULL;

	source_list_files(binary->module, paths);
	libdw.dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
	if (debug_file)
		strv_push(paths, debug_file);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static void read_symbols(struct binary *binary)
{
	int count = binary->symbols.count ? 0 : libdw.dwfl_module_getsymtab(binary->module);

	for (int i = 1; i < count; i++) {
		struct symbol symbol = { 0 };
		GElf_Addr address;
		GElf_Sym entry;

		symbol.name = libdw.dwfl_module_getsym_info(binary->module, i, &entry, &address,
							    &symbol.section, NULL, NULL);
		if (!symbol.name || !symbol.name[0] || symbol.section == SHN_UNDEF ||
		    symbol.section == SHN_ABS)
			continue;
		symbol.address = address;
		symbol.size = entry.st_size;
		symbol.is_function = GELF_ST_TYPE(entry.st_info) == STT_FUNC;
		vec_push(&binary->symbols, symbol);
	}
	if (count)
		vec_sort(&binary->symbols, compare_addresses);
}

/*
 * The kernel prints the distance to the next symbol that kallsyms knows, which includes padding
 * and skips some labels. After the last function of a section, the distance is anyone's guess.
 */
static bool has_printed_size(const struct binary *binary, const struct symbol *symbol,
			     uint64_t size)
{
	const struct symbol *end = binary->symbols.items + binary->symbols.count;

	if (size == 0 || size == symbol->size)
		return true;
	for (const struct symbol *next = symbol + 1; next < end; next++) {
		uint64_t distance = next->address - symbol->address;

		if (distance == 0 || next->section != symbol->section)
			continue;
		if (distance >= size || next->is_function)
			return distance == size;
	}
	return size > symbol->size;
}

enum symbol_match binary_find_symbol(struct binary *binary, const char *name, uint64_t size,
				     uint64_t *ret_address)
{
	const struct symbol *found = NULL;
	bool named = false;

	read_symbols(binary);
	vec_foreach(symbol, &binary->symbols) {
		if (symbol->name[0] != name[0] || strcmp(symbol->name, name) != 0)
			continue;
		named = true;
		if (!has_printed_size(binary, symbol, size))
			continue;
		if (found && found->address != symbol->address)
			return SYMBOL_AMBIGUOUS;
		found = symbol;
	}
	if (!found)
		return named ? SYMBOL_OTHER_SIZE : SYMBOL_MISSING;
	*ret_address = found->address;
	return SYMBOL_FOUND;
}

char *binary_kernel_banner(struct binary *binary)
{
	Dwarf_Addr offset, bias;

	if (binary_find_symbol(binary, "linux_banner", 0, &offset) != SYMBOL_FOUND)
		return NULL;

	Elf_Scn *section = libdw.dwfl_module_address_section(binary->module, &offset, &bias);
	Elf_Data *data = section ? libdw.elf_getdata(section, NULL) : NULL;

	/* A separate debug file has the section, but not its contents. */
	if (!data || !data->d_buf || offset >= data->d_size)
		return NULL;
	return xstrndup((char *)data->d_buf + offset,
			MIN_OF(data->d_size - offset, LONGEST_BANNER));
}
