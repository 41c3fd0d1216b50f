#include "capture/stacks/unwind.h"

#include "base/file.h"
#include "base/map.h"

#define MAPS_LIMIT (64 * MIB)

struct walk {
	struct unwinder *unwinder;
	struct call_path *path;
};

/* Unwinding needs only what a module itself holds, and separate debug files are slow to open. */
static int find_no_debuginfo(Dwfl_Module *module, void **userdata, const char *name,
			     Dwarf_Addr base, const char *file_name, const char *debuglink,
			     GElf_Word debuglink_crc, char **ret_path)
{
	(void)module, (void)userdata, (void)name, (void)base;
	(void)file_name, (void)debuglink, (void)debuglink_crc, (void)ret_path;
	return -1;
}

/* Changes when the process maps or unmaps code, and not when its heap grows. */
static uint64_t hash_code_mappings(pid_t tid)
{
	cleanup_free char *path = xasprintf("/proc/%d/maps", tid);
	cleanup_buf struct buf maps = { 0 };
	uint64_t hash = 0;

	file_read(path, MAPS_LIMIT, &maps, NULL);
	for (const char *line = buf_str(&maps), *end; (end = strchr(line, '\n')); line = end + 1)
		if (memmem(line, (size_t)(end - line), " r-xp ", strlen(" r-xp ")))
			hash = hash * 31 + hash_bytes(line, (size_t)(end - line));
	return hash;
}

bool unwinder_select(struct unwinder *unwinder, pid_t process, pid_t tid)
{
	static Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debuginfo };
	uint64_t code_hash = hash_code_mappings(tid);

	if (unwinder->dwfl && unwinder->process == process && unwinder->code_hash == code_hash)
		return true;
	unwinder_release(unwinder);
	callbacks.find_elf = libdw.dwfl_linux_proc_find_elf;
	*unwinder = (struct unwinder){ libdw.dwfl_begin(&callbacks), process, code_hash };
	if (unwinder->dwfl && libdw.dwfl_linux_proc_report(unwinder->dwfl, tid) == 0 &&
	    libdw.dwfl_report_end(unwinder->dwfl, NULL, NULL) == 0 &&
	    libdw.dwfl_linux_proc_attach(unwinder->dwfl, tid, true) == 0)
		return true;
	unwinder_release(unwinder);
	return false;
}

void unwinder_release(struct unwinder *unwinder)
{
	if (unwinder->dwfl)
		libdw.dwfl_end(take_ptr(unwinder->dwfl));
}

static struct call_frame frame_at(struct unwinder *unwinder, uint64_t address)
{
	Dwfl_Module *module = libdw.dwfl_addrmodule(unwinder->dwfl, address);
	struct call_frame frame = { .offset = address, .address = address };
	GElf_Addr bias;
	GElf_Addr note_address;

	if (!module || !libdw.dwfl_module_getelf(module, &bias))
		return frame;
	int length = libdw.dwfl_module_build_id(module, &frame.build_id, &note_address);

	frame.build_id_length = length > 0 ? (size_t)length : 0;
	frame.module = libdw.dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	/* libdw puts the process id into this name. */
	if (strncmp(frame.module, "[vdso", strlen("[vdso")) == 0)
		frame.module = "linux-vdso.so.1";
	frame.offset = address - bias;
	return frame;
}

static int visit_frame(Dwfl_Frame *state, void *context)
{
	struct walk *walk = context;
	struct call_path *path = walk->path;
	Dwarf_Addr address;
	bool exact;

	if (!libdw.dwfl_frame_pc(state, &address, &exact))
		return DWARF_CB_ABORT;
	/* A return address already belongs to whatever follows the call. */
	path->frames[path->depth] = frame_at(walk->unwinder, exact ? address : address - 1);
	path->frames[path->depth].interrupted = exact && path->depth > 0;
	return ++path->depth < CALL_PATH_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void unwinder_walk(struct unwinder *unwinder, pid_t tid, struct call_path *ret)
{
	ret->depth = 0;
	/* An error only says that the walk ended before the outermost frame. */
	libdw.dwfl_getthread_frames(unwinder->dwfl, tid, visit_frame,
				    &(struct walk){ unwinder, ret });
}

void unwinder_locate(struct unwinder *unwinder, uint64_t address, struct call_path *ret)
{
	ret->depth = 0;
	if (address)
		ret->frames[ret->depth++] = frame_at(unwinder, address);
}

const char *unwinder_symbol(struct unwinder *unwinder, uint64_t address)
{
	Dwfl_Module *module = libdw.dwfl_addrmodule(unwinder->dwfl, address);
	GElf_Off offset;
	GElf_Sym symbol;

	if (!module)
		return NULL;
	return libdw.dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
}

void unwinder_source(struct unwinder *unwinder, const struct call_frame *frame,
		     struct source_places *out)
{
	Dwfl_Module *module = libdw.dwfl_addrmodule(unwinder->dwfl, frame->address);
	Dwarf_Addr bias;

	if (module && libdw.dwfl_module_getdwarf(module, &bias))
		source_lookup(module, frame->address, out);
}
