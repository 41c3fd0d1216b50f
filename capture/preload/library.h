/* Shared objects that are built into refail, and preloaded into a test. See library.mk. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* gcc's ASan otherwise refuses to start after another library. */
#define ASAN_ALLOW_PRELOAD "verify_asan_link_order=0"

/* How the folder of the library that injects faults begins. It is no input of the run. */
#define PRELOAD_DIR_PREFIX "refail-inject."

struct library {
	const char *name;
	const char *start;
	const char *end;
};

/* Defines `variable` as the library `file`, which the build made. */
#define EMBED_LIBRARY(variable, file)                                                              \
	__asm__(".pushsection .rodata\n" #variable "_start:\n"                                     \
		".incbin \"" file "\"\n" #variable "_end:\n"                                       \
		".popsection");                                                                    \
	extern const char variable##_start[] __attribute__((visibility("hidden")));                \
	extern const char variable##_end[] __attribute__((visibility("hidden")));                  \
	static const struct library variable = { file, variable##_start, variable##_end }

/*
 * Writes the library into a new temporary folder whose name begins with `prefix`: under `wanted`,
 * which may be NULL, if it can be loaded from there. The caller removes *ret_dir, also on failure.
 */
int library_install(const struct library *library, const char *wanted, const char *prefix,
		    char **ret_dir, struct error *err);
/* Sets LD_PRELOAD and ASAN_OPTIONS so that a test loads the library installed in `dir`. */
void library_preload(const struct library *library, const char *dir, struct strv *env);
