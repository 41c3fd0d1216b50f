#include "capture/elf/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again */
#include <libiberty/demangle.h>

#include "base/text.h"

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
