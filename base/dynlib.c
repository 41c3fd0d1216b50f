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
