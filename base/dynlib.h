/*
 * Shared libraries that are loaded on first use, so that recording never pays for them.
 *
 * In a header, list the functions and declare the library:
 *
 *	#define ZSTD_FUNCTIONS(F) F(ZSTD_createDStream) F(ZSTD_freeDStream)
 *	DYNLIB_DECLARE(zstd, ZSTD_FUNCTIONS);
 *
 * In one source file, name it and the Debian package that holds it:
 *
 *	DYNLIB_DEFINE(zstd, ZSTD_FUNCTIONS, "libzstd.so.1", "libzstd1")
 *
 * After zstd_load(err) succeeds, zstd.ZSTD_createDStream() has the type that its own header gives.
 */
#pragma once

#include "base/error.h"

struct dynlib_symbol {
	const char *name;
	size_t offset;
};

struct dynlib {
	const char *soname;
	const char *package;
	const struct dynlib_symbol *symbols;
	void *table;
};

int dynlib_load(const struct dynlib *library, struct error *err);
/*
 * For a library that crashes or exits when malloc fails, and takes no allocator from its caller.
 * Makes the one that holds `address` allocate as base/alloc.h does, which never returns NULL.
 */
void dynlib_check_allocations(uintptr_t address);
/* Every library that this program may load, for those who package it. */
const struct dynlib *const *dynlib_list(size_t *ret_count);

#define DYNLIB_MEMBER(function) __typeof__(function) *function;
#define DYNLIB_SYMBOL(function) { #function, offsetof(dynlib_table, function) },

#define DYNLIB_DECLARE(name, FUNCTIONS)                                                            \
	struct name##_functions {                                                                  \
		FUNCTIONS(DYNLIB_MEMBER)                                                           \
	};                                                                                         \
	int name##_load(struct error *err);                                                        \
	extern struct name##_functions name

#define DYNLIB_DEFINE(name, FUNCTIONS, soname, package)                                            \
	struct name##_functions name;                                                              \
	int name##_load(struct error *err)                                                         \
	{                                                                                          \
		typedef struct name##_functions dynlib_table;                                      \
		static const struct dynlib_symbol symbols[] = { FUNCTIONS(DYNLIB_SYMBOL){ 0 } };   \
		static const struct dynlib library = { soname, package, symbols, &name };          \
		static const struct dynlib *listed __attribute__((used, section("dynlibs"))) =     \
			&library;                                                                  \
		static bool loaded;                                                                \
		int r = loaded ? 0 : dynlib_load(listed, err);                                     \
		loaded = r == 0;                                                                   \
		return r;                                                                          \
	}
