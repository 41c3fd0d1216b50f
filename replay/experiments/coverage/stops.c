#include "replay/experiments/coverage/stops.h"

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/symbols/binary.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/experiments/coverage/preload/protocol.h"

#define STOP_LIMIT 16
#define FOLDER_LIMIT 1000000

struct resolver {
	const struct replay_files *files;
	struct map binaries; /* by path; NULL for one that is not the user's or cannot be read */
};

static struct binary *find_binary(struct resolver *resolver, char *module)
{
	bool is_new;
	struct map_entry *entry = map_add(&resolver->binaries, module, &is_new);
	struct binary *binary = NULL;

	if (is_new && frame_is_user(&(struct frame){ .module = module }) &&
	    !str_starts(path_basename(module), "librefail-")) {
		cleanup_free char *path = replay_files_recorded_path(resolver->files, module);
		cleanup_free char *copy = replay_files_find(resolver->files, path);

		if (binary_open(copy, path, &binary, NULL) == 0)
			entry->pointer = binary;
	}
	return entry->pointer;
}

static void add_frames(struct resolver *resolver, char *line, struct stack *stack)
{
	cleanup_source_places struct source_places places = { 0 };
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	struct binary *binary = *rest == ' ' ? find_binary(resolver, rest + 1) : NULL;

	if (binary)
		binary_lookup(binary, binary_address(binary, address), &places);
	vec_foreach(place, &places) {
		const char *name = place->function;
		struct frame frame = {
			.function = name ? function_name_clean(name, strlen(name)) : NULL,
			.file = take_ptr(place->file),
			.line = place->line,
		};

		stack_add_frame(stack, &frame);
	}
}

static void read_stack(struct resolver *resolver, const char *path, struct coverage *coverage)
{
	cleanup(stack_release) struct stack stack = { 0 };
	cleanup_buf struct buf text = { 0 };

	if (file_read(path, MIB, &text, NULL) < 0)
		return;
	for (char *rest = text.data; rest;)
		add_frames(resolver, strsep(&rest, "\n"), &stack);
	if (stack_user_frame(&stack))
		coverage_add_stop(coverage, &stack);
}

void stops_read(const char *dir, const struct replay_files *files, struct coverage *coverage)
{
	struct resolver resolver = { .files = files };
	cleanup_strv struct strv names = { 0 };

	dir_list(dir, FOLDER_LIMIT, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(dir, name);

		if (str_starts(name, COVERAGE_STACK_PREFIX) && coverage->stops.count < STOP_LIMIT)
			read_stack(&resolver, path, coverage);
	}
	map_foreach(entry, &resolver.binaries)
		if (entry->pointer)
			binary_free(entry->pointer);
	map_release(&resolver.binaries);
}
