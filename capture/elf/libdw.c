#include "capture/elf/libdw.h"

DYNLIB_DEFINE(libdw, LIBDW_FUNCTIONS, "libdw.so.1", "libdw1")

int libdw_find_local_debuginfo(Dwfl_Module *module, void **userdata, const char *name,
			       Dwarf_Addr base, const char *file_name, const char *debuglink,
			       GElf_Word debuglink_crc, char **ret_path)
{
	/* Hidden rather than unset: tests inherit this environment, in its order. */
	char *nothing[] = { NULL };
	char **saved = environ;

	environ = nothing;
	int fd = libdw.dwfl_standard_find_debuginfo(module, userdata, name, base, file_name,
						    debuglink, debuglink_crc, ret_path);
	environ = saved;
	return fd;
}
