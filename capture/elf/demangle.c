#include "capture/elf/demangle.h"

#include "base/text.h"

/* From libiberty's demangle.h, which each distribution puts in another folder, or leaves out. */
#define DMGL_NO_OPTS 0
#define DMGL_PARAMS 1
#define DMGL_ANSI 2
char *rust_demangle(const char *mangled, int options);
char *cplus_demangle_v3(const char *mangled, int options);

/*
 * Older demanglers, as on RHEL 8, call these two. Without ours the linker would take libiberty's,
 * which come with a second xmalloc.
 */
void *xrealloc(void *memory, size_t size);
void xmalloc_failed(size_t size);

void *xrealloc(void *memory, size_t size)
{
	return xreallocarray(memory, 1, size);
}

void xmalloc_failed(size_t size)
{
	(void)size;
	alloc_fail();
}

/* The demanglers recurse, and names come from logs. */
#define LONGEST_SYMBOL 4096

char *demangle(const char *symbol)
{
	const char *mangled = str_starts(symbol, "__Z") ? symbol + 1 : symbol; /* Mach-O */

	if (mangled[0] != '_' || strlen(mangled) > LONGEST_SYMBOL)
		return xstrdup(symbol);

	/* Rust first: its older names are valid C++ names too. */
	char *name = rust_demangle(mangled, DMGL_NO_OPTS);

	if (!name && mangled[1] == 'Z')
		name = cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI);
	return name ? name : xstrdup(symbol);
}
