/* libdw, and the libelf that it brings along. Call libdw_load before any use. */
#pragma once

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#include "base/dynlib.h"

#define LIBDW_FUNCTIONS(F)                                                                         \
	F(dwarf_attr)                                                                              \
	F(dwarf_attr_integrate)                                                                    \
	F(dwarf_child)                                                                             \
	F(dwarf_cu_info)                                                                           \
	F(dwarf_filesrc)                                                                           \
	F(dwarf_formstring)                                                                        \
	F(dwarf_formudata)                                                                         \
	F(dwarf_getfuncs)                                                                          \
	F(dwarf_getsrc_die)                                                                        \
	F(dwarf_getsrcfiles)                                                                       \
	F(dwarf_haspc)                                                                             \
	F(dwarf_linecol)                                                                           \
	F(dwarf_lineno)                                                                            \
	F(dwarf_linesrc)                                                                           \
	F(dwarf_siblingof)                                                                         \
	F(dwarf_tag)                                                                               \
	F(dwfl_addrmodule)                                                                         \
	F(dwfl_begin)                                                                              \
	F(dwfl_end)                                                                                \
	F(dwfl_errmsg)                                                                             \
	F(dwfl_frame_pc)                                                                           \
	F(dwfl_getthread_frames)                                                                   \
	F(dwfl_linux_proc_attach)                                                                  \
	F(dwfl_linux_proc_find_elf)                                                                \
	F(dwfl_linux_proc_report)                                                                  \
	F(dwfl_module_address_section)                                                             \
	F(dwfl_module_addrdie)                                                                     \
	F(dwfl_module_addrinfo)                                                                    \
	F(dwfl_module_build_id)                                                                    \
	F(dwfl_module_getdwarf)                                                                    \
	F(dwfl_module_getelf)                                                                      \
	F(dwfl_module_getsym_info)                                                                 \
	F(dwfl_module_getsymtab)                                                                   \
	F(dwfl_module_info)                                                                        \
	F(dwfl_module_nextcu)                                                                      \
	F(dwfl_offline_section_address)                                                            \
	F(dwfl_report_end)                                                                         \
	F(dwfl_report_offline)                                                                     \
	F(dwfl_standard_find_debuginfo)                                                            \
	F(elf_getdata)

DYNLIB_DECLARE(libdw, LIBDW_FUNCTIONS);

/*
 * For Dwfl_Callbacks.find_debuginfo: libdw's search by build id and debug link, kept to this
 * machine whatever DEBUGINFOD_URLS says.
 */
int libdw_find_local_debuginfo(Dwfl_Module *module, void **userdata, const char *name,
			       Dwarf_Addr base, const char *file_name, const char *debuglink,
			       GElf_Word debuglink_crc, char **ret_path);
