/* From a code address to functions and source lines, by a module's DWARF or its symbol table. */
#pragma once

#include "base/strv.h"
#include "capture/elf/libdw.h"

struct source_place {
	char *function; /* demangled; NULL if unknown */
	char *file;	/* NULL if unknown, and then `line` is 0 */
	int line;
	int column;
};

/* The innermost inlined function comes first, and the function that owns the code comes last. */
struct source_places {
	VEC_OF(struct source_place);
};

#define cleanup_source_places cleanup(source_places_release)

/*
 * Appends nothing if nothing is known. `address` lies in the address space of the module's Dwfl.
 * For a return address, pass one less: the call may be the last instruction of its line.
 */
void source_lookup(Dwfl_Module *module, Dwarf_Addr address, struct source_places *out);
/* Appends the files that the module's DWARF names: sources, headers and split debug files. */
void source_list_files(Dwfl_Module *module, struct strv *paths);
void source_places_release(struct source_places *places);
