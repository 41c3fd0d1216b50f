#include "base/dynlib.h"

#include <dlfcn.h>
#include <stdint.h>

/* The linker gathers the section "dynlibs", and marks its two ends. */
extern const struct dynlib *const first_listed[] __asm__("__start_dynlibs");
extern const struct dynlib *const end_of_listed[] __asm__("__stop_dynlibs");

int dynlib_load(const struct dynlib *library, struct error *err)
{
	void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return error_say(err, ELIBACC, "cannot load %s (%s); install the package %s",
				 library->soname, dlerror(), library->package);
	for (const struct dynlib_symbol *symbol = library->symbols; symbol->name; symbol++) {
		void *address = dlsym(handle, symbol->name);

		if (!address)
			return error_say(err, ELIBBAD, "%s lacks %s; install a newer %s",
					 library->soname, symbol->name, library->package);
		memcpy((char *)library->table + symbol->offset, &address, sizeof(address));
	}
	return 0;
}

const struct dynlib *const *dynlib_list(size_t *ret_count)
{
	*ret_count = ((uintptr_t)end_of_listed - (uintptr_t)first_listed) / sizeof(void *);
	return first_listed;
}

/*
 * For the sanitized build. With glibc 2.25 or later, ASan can misjudge where the thread-local data
 * of a loaded library lies, and its leak check then crashes.
 */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "intercept_tls_get_addr=0";
}
