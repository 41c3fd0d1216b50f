#include "capture/inject/caller.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/stacks/hold.h"
#include "capture/stacks/task.h"

#define SYMBOL_READER_DEPTH 6

static const char *const sanitizer_libraries[] = {
	"libasan.so", "libclang_rt.", "libhwasan.so", "liblsan.so", "libtsan.so", "libubsan.so",
};

void callers_release(struct callers *callers)
{
	unwinder_release(&callers->unwinder);
	map_release(&callers->is_sanitizer);
}

static bool is_sanitizer_library(const char *module)
{
	array_foreach(library, sanitizer_libraries)
		if (module && str_starts(path_basename(module), *library))
			return true;
	return false;
}

/* The exception to the rule below: gcc's sanitizers read symbols with libbacktrace, through libc.
 */
static bool reads_symbols(struct unwinder *unwinder, const struct call_path *path)
{
	for (size_t i = 0; i < MIN_OF(path->depth, SYMBOL_READER_DEPTH); i++) {
		const struct call_frame *frame = &path->frames[i];
		const char *symbol = is_sanitizer_library(frame->module)
					     ? unwinder_symbol(unwinder, frame->address)
					     : NULL;

		if (symbol && strstr(symbol, "san_backtrace_"))
			return true;
	}
	return false;
}

/* A sanitizer makes its own system calls itself; those of the program go through libc. */
static bool comes_from_sanitizer(struct unwinder *unwinder, const struct trap *trap)
{
	struct call_path place;
	struct task task;

	if (!task_read(trap->tid, &task))
		return false;
	if (program_is_exempt(task.name))
		return true;
	if (!unwinder_select(unwinder, task.process, trap->tid))
		return false;
	unwinder_locate(unwinder, trap->address, &place);
	if (place.depth == 0 || !place.frames[0].module)
		return false;
	if (is_sanitizer_library(place.frames[0].module))
		return true;
	const char *symbol = unwinder_symbol(unwinder, trap->address);

	return symbol && strstr(symbol, "__sanitizer");
}

bool caller_is_sanitizer(struct callers *callers, const struct trap *trap)
{
	char key[48];
	bool is_new;

	snprintf(key, sizeof(key), "%d %" PRIx64, trap->tid, trap->address);
	struct map_entry *entry = map_add(&callers->is_sanitizer, key, &is_new);

	if (is_new)
		entry->index = comes_from_sanitizer(&callers->unwinder, trap);
	return entry->index;
}

void caller_take_path(struct callers *callers, struct trap *trap, struct attempt *attempt)
{
	struct task task;
	struct hold hold;

	attempt->path.depth = 0;
	attempt->in_side_thread = attempt->for_sanitizer = false;
	if (!task_read(trap->tid, &task) ||
	    !unwinder_select(&callers->unwinder, task.process, trap->tid) || !trap_is_live(trap))
		return;
	attempt->in_side_thread = task.process != trap->tid;
	unwinder_locate(&callers->unwinder, trap->address, &attempt->path);
	if (!hold_request(trap->tid, &hold))
		return;
	trap_restart(trap);
	if (hold_wait(&hold))
		unwinder_walk(&callers->unwinder, trap->tid, &attempt->path);
	hold_release(&hold);
	attempt->for_sanitizer = reads_symbols(&callers->unwinder, &attempt->path);
}
