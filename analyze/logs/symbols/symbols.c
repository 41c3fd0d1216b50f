/* Gathers the places that frames name, looks each up once, and then fills in the frames. */
#include "analyze/logs/symbols/symbols.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/symbols/module.h"
#include "base/text.h"

struct wanted {
	VEC_OF(struct module);
	struct map modules; /* by module_key, to an index in `items` */
	struct map sites;   /* by site_key, to an index in its module */
};

static bool is_in_kernel(const struct frame *frame)
{
	return frame->symbol && frame->symbol_size;
}

static bool is_wanted(const struct frame *frame)
{
	if (frame->line || frame->unreliable)
		return false;
	if (is_in_kernel(frame))
		return true;
	if (!frame->module || frame->symbol)
		return false;
	/* Every sanitizer report ends in named frames of libc, which are not worth loading libdw.
	 */
	if (frame->function)
		return frame_is_user(frame) && (frame->module_offset || frame->symbol_offset);
	return frame->module_offset;
}

static char *module_key(const struct frame *frame)
{
	return xasprintf("%d %s %s", is_in_kernel(frame), frame->build_id ?: "",
			 frame->module ?: "");
}

static char *site_key(const struct frame *frame, size_t module)
{
	return xasprintf("%zu %d %" PRIx64 " %" PRIx64 " %" PRIx64 " %s", module, frame->returns,
			 frame->module_offset, frame->symbol_offset, frame->symbol_size,
			 frame->symbol ?: frame->function ?: "");
}

/* The frame's site, which is added if it is new. */
static struct site *site_of(struct wanted *wanted, const struct finding *finding,
			    const struct frame *frame)
{
	cleanup_free char *key = module_key(frame);
	bool is_new;
	struct map_entry *entry = map_add(&wanted->modules, key, &is_new);

	if (is_new) {
		entry->index = wanted->count;
		vec_push(wanted, (struct module){ .name = frame->module,
						  .build_id = frame->build_id,
						  .in_kernel = is_in_kernel(frame) });
	}

	struct module *module = &wanted->items[entry->index];

	if (module->in_kernel && !module->name) {
		module->release = module->release ?: json_get_string(finding->details, "kernel");
		module->build_id =
			module->build_id ?: json_get_string(finding->details, "kernel_build_id");
	}
	str_replace(&key, site_key(frame, entry->index));
	entry = map_add(&wanted->sites, key, &is_new);
	if (is_new) {
		entry->index = module->count;
		vec_push(module, (struct site){ .frame = frame });
	}
	return &module->items[entry->index];
}

static void look_up(struct binary *binary, struct site *site)
{
	const struct frame *frame = site->frame;
	uint64_t offset = frame->module_offset ?: frame->symbol_offset;
	uint64_t base = binary_address(binary, 0);

	if (!frame->module_offset && binary_find_symbol(binary, frame->symbol ?: frame->function,
							frame->symbol_size, &base) != SYMBOL_FOUND)
		return;
	binary_lookup(binary, base + offset - (frame->returns && offset), &site->places);
}

static void set_place(struct frame *frame, const struct source_place *place)
{
	if (!frame->function && place->function)
		frame->function = function_name_clean(place->function, strlen(place->function));
	if (place->file) {
		str_replace(&frame->file, xstrdup(place->file));
		frame->line = place->line;
		frame->column = place->column;
	}
}

/* Appends the functions that are inlined at the frame, and then the frame itself. */
static void add_resolved(struct stack *out, struct frame *frame, const struct source_places *places)
{
	for (size_t i = 0; i + 1 < places->count; i++) {
		struct frame inlined = {
			.address = frame->address,
			.module = xstrdup_or_null(frame->module),
			.module_offset = frame->module_offset,
			.build_id = xstrdup_or_null(frame->build_id),
			.inlined = true,
			.library = frame->library,
			.aside = is_in_kernel(frame),
		};

		set_place(&inlined, &places->items[i]);
		vec_push(out, inlined);
	}
	if (places->count)
		set_place(frame, &places->items[places->count - 1]);
	vec_push(out, *frame);
}

static void fill_stack(struct wanted *wanted, const struct finding *finding, struct stack *stack)
{
	static const struct source_places nothing;
	struct stack filled = *stack;

	filled.items = NULL;
	filled.count = filled.capacity = 0;
	vec_foreach(frame, stack)
		add_resolved(&filled, frame,
			     is_wanted(frame) ? &site_of(wanted, finding, frame)->places
					      : &nothing);
	vec_release(stack);
	*stack = filled;
}

/* A file that fits no module has caused no warning, yet its owner wonders why it did not help. */
static void warn_of_unused(const struct wanted *wanted, struct symbol_files *files)
{
	const struct candidate *unused = NULL;

	vec_foreach(candidate, &files->given) {
		if ((*candidate)->tried)
			return;
		unused = !unused && (*candidate)->named ? *candidate : unused;
	}
	vec_foreach(module, wanted) {
		const struct site *site = module->items;

		if (!unused || module->in_kernel || site->places.count ||
		    !frame_is_user(site->frame))
			continue;
		symbol_files_warn(files,
				  "%s was not used: the log needs %s, and --symbols goes by %s",
				  unused->name, module->name,
				  module->build_id ? "its build id" : "that file's name");
		return;
	}
}

static void wanted_release(struct wanted *wanted)
{
	vec_foreach(module, wanted) {
		vec_foreach(site, module)
			source_places_release(&site->places);
		vec_release(module);
	}
	vec_release(wanted);
	map_release(&wanted->modules);
	map_release(&wanted->sites);
}

int symbols_resolve(struct findings *findings, const struct symbol_sources *sources,
		    struct strv *warnings, struct error *err)
{
	cleanup_symbol_files struct symbol_files files = { .record = sources->record,
							   .warnings = warnings };
	cleanup(wanted_release) struct wanted wanted = { 0 };
	size_t earlier_warnings = warnings->count;
	int r = sources->paths ? symbol_files_add_paths(&files, sources->paths, err) : 0;

	if (r < 0)
		return r;
	vec_foreach(finding, findings)
		vec_foreach(stack, &finding->stacks)
			vec_foreach(frame, stack)
				if (is_wanted(frame))
					site_of(&wanted, finding, frame);
	vec_foreach(module, &wanted) {
		struct binary *binary = module->in_kernel
						? module_find_in_kernel(module, &files)
						: module_find_in_user_space(module, &files);

		for (size_t i = 0; binary && i < module->count; i++)
			look_up(binary, &module->items[i]);
	}
	if (warnings->count == earlier_warnings)
		warn_of_unused(&wanted, &files);
	if (!wanted.count)
		return 0;
	vec_foreach(finding, findings)
		vec_foreach(stack, &finding->stacks)
			fill_stack(&wanted, finding, stack);
	return 0;
}
