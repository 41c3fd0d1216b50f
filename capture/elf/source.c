#include "capture/elf/source.h"

#include <dwarf.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/elf/demangle.h"

#define DEEPEST_SCOPE 128

/* A function and the calls inlined into it that cover one address, outermost first. */
struct scopes {
	Dwarf_Addr pc;
	Dwarf_Die items[DEEPEST_SCOPE];
	size_t count;
};

static const char *attribute_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return libdw.dwarf_formstring(libdw.dwarf_attr_integrate(die, name, &attribute));
}

static bool attribute_number(Dwarf_Die *die, unsigned name, Dwarf_Word *ret)
{
	Dwarf_Attribute attribute;

	return libdw.dwarf_formudata(libdw.dwarf_attr(die, name, &attribute), ret) == 0;
}

static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *ret_bias)
{
	Dwarf_Die *unit = libdw.dwfl_module_addrdie(module, address, ret_bias);

	if (unit && libdw.dwarf_haspc(unit, address - *ret_bias) > 0)
		return unit;
	/* clang leaves its units out of .debug_aranges, and libdw then names a neighbour. */
	for (unit = NULL; (unit = libdw.dwfl_module_nextcu(module, unit, ret_bias));)
		if (libdw.dwarf_haspc(unit, address - *ret_bias) > 0)
			return unit;
	return NULL;
}

static int visit_function(Dwarf_Die *function, void *argument)
{
	struct scopes *scopes = argument;

	if (libdw.dwarf_haspc(function, scopes->pc) <= 0)
		return DWARF_CB_OK;
	scopes->items[scopes->count++] = *function;
	return DWARF_CB_ABORT;
}

/* Moves `die` to its child that covers `pc`. */
static bool descend(Dwarf_Die *die, Dwarf_Addr pc)
{
	if (libdw.dwarf_child(die, die) != 0)
		return false;
	while (libdw.dwarf_haspc(die, pc) <= 0)
		if (libdw.dwarf_siblingof(die, die) != 0)
			return false;
	return true;
}

/* dwarf_getscopes would miss lambdas, which gcc nests in a function that does not cover them. */
static void find_scopes(Dwarf_Die *unit, struct scopes *scopes)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	libdw.dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	libdw.dwarf_getfuncs(type == DW_UT_skeleton && split.addr ? &split : unit, visit_function,
			     scopes, 0);
	if (!scopes->count)
		return;
	for (Dwarf_Die die = scopes->items[0];
	     scopes->count < DEEPEST_SCOPE && descend(&die, scopes->pc);)
		if (libdw.dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			scopes->items[scopes->count++] = die;
}

static char *source_path(Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;

	const char *dir = attribute_text(unit, DW_AT_comp_dir);
	cleanup_free char *path = dir && dir[0] == '/' ? path_join(dir, file) : xstrdup(file);

	return path_normalize(path);
}

static struct source_place place_of_instruction(Dwarf_Die *unit, Dwarf_Addr pc)
{
	struct source_place place = { 0 };
	Dwarf_Line *line = libdw.dwarf_getsrc_die(unit, pc);

	if (line && libdw.dwarf_lineno(line, &place.line) == 0 && place.line > 0) {
		libdw.dwarf_linecol(line, &place.column);
		place.file = source_path(unit, libdw.dwarf_linesrc(line, NULL, NULL));
	}
	return place;
}

static struct source_place place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Word file, line, column = 0;
	Dwarf_Files *files;

	if (!attribute_number(inlined, DW_AT_call_file, &file) ||
	    !attribute_number(inlined, DW_AT_call_line, &line) ||
	    libdw.dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return (struct source_place){ 0 };
	attribute_number(inlined, DW_AT_call_column, &column);

	char *path = source_path(unit, libdw.dwarf_filesrc(files, file, NULL, NULL));

	return (struct source_place){ NULL, path, path ? (int)line : 0, path ? (int)column : 0 };
}

/* The symbol that covers `address`. A stripped file's nearest export is no answer. */
static const char *covering_symbol(Dwfl_Module *module, Dwarf_Addr address, bool has_line)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name =
		libdw.dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);

	return name && name[0] && (offset < symbol.st_size || has_line) ? name : NULL;
}

/* Without a symbol version, or a compiler's suffix such as ".cold" or ".isra.0". */
static char *symbol_function(const char *symbol)
{
	size_t length = strcspn(symbol, strchr(symbol, '$') ? "@" : "@.");
	cleanup_free char *plain = xstrndup(symbol, length ? length : strlen(symbol));

	return demangle(plain);
}

static char *scope_function(Dwarf_Die *scope, const char *symbol)
{
	const char *linkage = attribute_text(scope, DW_AT_linkage_name);
	const char *name = attribute_text(scope, DW_AT_name);

	if (!linkage)
		linkage = attribute_text(scope, DW_AT_MIPS_linkage_name);
	if (linkage && (!name || str_starts(linkage, "_Z") || str_starts(linkage, "_R")))
		return demangle(linkage);
	/* gcc gives a static C++ function no linkage name, but its symbol has the namespaces. */
	if (symbol && (!name || str_starts(symbol, "_Z")))
		return symbol_function(symbol);
	return xstrdup_or_null(name);
}

void source_lookup(Dwfl_Module *module, Dwarf_Addr address, struct source_places *out)
{
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = find_unit(module, address, &bias);
	struct scopes scopes = { .pc = address - bias };
	struct source_place place = { 0 };

	if (unit) {
		place = place_of_instruction(unit, scopes.pc);
		find_scopes(unit, &scopes);
	}
	for (; scopes.count > 1; scopes.count--) {
		Dwarf_Die *inlined = &scopes.items[scopes.count - 1];

		place.function = scope_function(inlined, NULL);
		vec_push(out, place);
		place = place_of_call(unit, inlined);
	}

	const char *symbol = covering_symbol(module, address, place.file);

	if (scopes.count)
		place.function = scope_function(&scopes.items[0], symbol);
	else if (symbol)
		place.function = symbol_function(symbol);
	if (place.function || place.file)
		vec_push(out, place);
}

void source_list_files(Dwfl_Module *module, struct strv *paths)
{
	Dwarf_Addr bias;

	for (Dwarf_Die *unit = NULL; (unit = libdw.dwfl_module_nextcu(module, unit, &bias));) {
		const char *split = attribute_text(unit, DW_AT_dwo_name)
					    ?: attribute_text(unit, DW_AT_GNU_dwo_name);
		Dwarf_Files *files = NULL;
		size_t count = 0;

		if (split)
			strv_push_owned(paths, source_path(unit, split));
		if (libdw.dwarf_getsrcfiles(unit, &files, &count) != 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			char *path = source_path(unit, libdw.dwarf_filesrc(files, i, NULL, NULL));

			if (path)
				strv_push_owned(paths, path);
		}
	}
}

void source_places_release(struct source_places *places)
{
	vec_foreach(place, places) {
		free(place->function);
		free(place->file);
	}
	vec_release(places);
}
