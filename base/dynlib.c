#include "base/dynlib.h"

#include <dlfcn.h>

int dynlib_load(const char *soname, const char *package, const struct dynlib_symbol *symbols,
		void *table, struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return error_say(err, ELIBACC, "cannot load %s (%s); install the package %s",
				 soname, dlerror(), package);
	for (; symbols->name; symbols++) {
		void *address = dlsym(library, symbols->name);

		if (!address)
			return error_say(err, ELIBBAD, "%s lacks %s; install a newer %s", soname,
					 symbols->name, package);
		memcpy((char *)table + symbols->offset, &address, sizeof(address));
	}
	return 0;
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
