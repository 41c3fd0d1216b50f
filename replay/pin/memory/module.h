/* A program or library on disk, and the functions in it. */
#pragma once

#include <elf.h>

#include "base/vec.h"

/* Addresses are the file's own, before the loader moves it. */
struct function {
	uint64_t start;
	uint64_t size;
	const char *name; /* "" in a stripped file */
	bool is_runtime;  /* part of a C library, a sanitizer or a language's runtime */
};

struct functions {
	VEC_OF(struct function);
};

struct module {
	char *path;
	uint64_t identity; /* tells a rebuilt file from its predecessor */
	const uint8_t *bytes;
	size_t size;
	bool is_system;	 /* it came with the distribution */
	bool is_runtime; /* the C library, the loader or a sanitizer */
	bool has_functions;
	struct functions functions;
};

struct modules {
	VEC_OF(struct module *);
};

/* Opens each file once, and `modules` owns it. NULL unless it is a 64-bit ELF file. */
struct module *modules_open(struct modules *modules, const char *path);

/* The module's own address for the executable mapping that starts at file `offset`. */
bool module_code_address(const struct module *module, uint64_t offset, uint64_t *ret);
/* The file's bytes from `offset`. `size` is cut down to those that exist. */
const uint8_t *module_code(const struct module *module, uint64_t offset, size_t *size);
/* By address, one entry for each. */
const struct functions *module_functions(struct module *module);
const struct function *module_function_at(struct module *module, uint64_t address);
/* Appends the functions whose names begin with one of a NULL-terminated list. */
void module_find_functions(const struct module *module, const char *const *prefixes,
			   struct functions *out);
/* Names an instruction in a way that does not depend on where the module is loaded. */
uint64_t module_place(const struct module *module, uint64_t address);

/* Names a function, in a way that survives a new build unless the file is stripped. */
uint64_t module_function_key(const struct module *module, const struct function *function);

static inline uint64_t place_address(uint64_t place)
{
	return (uint32_t)place;
}
