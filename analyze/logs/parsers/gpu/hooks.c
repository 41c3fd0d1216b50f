#include "analyze/logs/parsers/gpu/hooks.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "capture/elf/demangle.h"

/* Roughly the memory for names and places. Instructions get half, to leave room for kernels. */
#define BYTES_LIMIT (6 * MIB)
#define BYTES_PER_PLACE 128
#define AMBIGUOUS SIZE_MAX
#define ANY_PROCESS UINT_MAX
#define PLACE_SIZE 64

const char *hook_record(const char *line)
{
	const char *marker = strstr(line, HOOK_MARKER);

	return marker ? marker + strlen(HOOK_MARKER) : NULL;
}

static const char *find_field(const char *record, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = record; (at = strstr(at, key)); at += length)
		if (at > record && at[-1] == ' ' && at[length] == '=')
			return at + length + 1;
	return NULL;
}

char *hook_field(const char *record, const char *key)
{
	const char *value = find_field(record, key);
	size_t length = value ? strcspn(value, " ") : 0;

	return length ? xstrndup(value, length) : NULL;
}

bool hook_number(const char *record, const char *key, uint64_t *ret)
{
	const char *value = find_field(record, key);

	if (!value || !isdigit((unsigned char)*value))
		return false;
	*ret = strtoull(value, NULL, str_starts(value, "0x") ? 16 : 10);
	return true;
}

/* Without an offset, the place is the whole code object. */
static void write_place(char place[PLACE_SIZE], struct reader reader, const uint64_t *offset)
{
	snprintf(place, PLACE_SIZE, "%u %" PRIx64 " %c%" PRIx64, reader.process, reader.handle,
		 offset ? '+' : '*', offset ? *offset : 0);
}

static void add_name(struct kernel_names *names, struct reader reader, const uint64_t *offset,
		     const char *name)
{
	char place[PLACE_SIZE];
	bool is_new;

	write_place(place, reader, offset);

	struct map_entry *entry = map_add(&names->by_place, place, &is_new);

	if (!is_new) {
		if (entry->index != AMBIGUOUS && !str_equal(names->names.items[entry->index], name))
			entry->index = AMBIGUOUS;
		return;
	}
	names->bytes += BYTES_PER_PLACE;
	if (!names->names.count || !str_equal(names->names.items[names->names.count - 1], name)) {
		strv_push(&names->names, name);
		names->bytes += strlen(name);
	}
	entry->index = names->names.count - 1;
}

void kernel_names_read(struct kernel_names *names, const char *record, struct scan *scan)
{
	bool is_site = str_starts(record, "coverage_site ");
	uint64_t handle, offset = 0;

	names->process += str_starts(record, "analysis verdict ");
	if (!(is_site || str_starts(record, "kernel ")) ||
	    !hook_number(record, "reader", &handle) ||
	    (is_site && !hook_number(record, "text", &offset)))
		return;
	if (names->bytes >= (is_site ? BYTES_LIMIT / 2 : BYTES_LIMIT)) {
		scan_warn(scan,
			  "ConSan lists too many kernels and instructions, so some may go unnamed");
		return;
	}

	cleanup_free char *name = hook_field(record, is_site ? "container" : "name");

	if (!name)
		return;
	add_name(names, (struct reader){ handle, names->process }, is_site ? &offset : NULL, name);
	add_name(names, (struct reader){ handle, ANY_PROCESS }, is_site ? &offset : NULL, name);
}

static const char *find_name(const struct kernel_names *names, struct reader reader,
			     const uint64_t *offset)
{
	char place[PLACE_SIZE];

	write_place(place, reader, offset);

	const struct map_entry *entry = map_find(&names->by_place, place);

	return entry && entry->index != AMBIGUOUS ? names->names.items[entry->index] : NULL;
}

const char *kernel_names_find(const struct kernel_names *names, struct reader reader,
			      const uint64_t *offset)
{
	struct reader anywhere = { reader.handle, ANY_PROCESS };

	return find_name(names, reader, NULL)	?:
		       find_name(names, reader, offset) ?:
		       find_name(names, anywhere, NULL) ?:
							  find_name(names, anywhere, offset);
}

void kernel_names_release(struct kernel_names *names)
{
	map_release(&names->by_place);
	strv_release(&names->names);
}

static void add_instruction(struct finding *finding, const struct instruction *instruction,
			    const char *name, const char *object)
{
	struct frame frame = { 0 };

	/* The offset counts from the section, so it is no address for the symbolizer. */
	frame.symbol = xstrdup(".text");
	/* With its parameters: overloads in two code objects may well have equal offsets. */
	frame.function = xstrdup_or_null(name);
	frame.symbol_offset = name ? instruction->offset : 0;
	if (object || !name) {
		frame.module = xstrdup(object ?: "code object");
		frame.module_offset = instruction->offset;
	}
	stack_add_frame(finding_add_stack(finding, instruction->role, true), &frame);
}

void hook_describe(struct finding *finding, const char *what, const char *kernel,
		   const char *object, const struct instruction pair[2])
{
	cleanup_free char *name = kernel ? demangle(kernel) : NULL;
	cleanup_buf struct buf title = { 0 };
	cleanup_buf struct buf check = { 0 };
	json_t *offsets = json_array();
	size_t lower = pair[1].offset < pair[0].offset;

	buf_add_str(&check, what);
	buf_printf(&title, "%s in %s", what, name ?: object ?: "an unnamed kernel");
	for (size_t i = 0; i < 2; i++) {
		const struct instruction *instruction = &pair[i ^ lower];

		if (!instruction->known)
			continue;
		buf_printf(&title, "%s %s at 0x%" PRIx64, json_array_size(offsets) ? "," : ":",
			   instruction->role, instruction->offset);
		/* In decimal, which is not masked as an address would be. */
		buf_printf(&check, ", %s at byte %" PRIu64, instruction->role, instruction->offset);
		json_append(offsets, json_sprintf("0x%" PRIx64, instruction->offset));
		add_instruction(finding, instruction, name, object);
	}
	finding->function = xstrdup_or_null(kernel);
	finding->check = buf_take(&check);
	finding->title = buf_take(&title);
	finding->match = MATCH_UNORDERED | MATCH_OFFSET;
	finding_set_detail(finding, "offsets", offsets);
	finding_set_detail(finding, "kernel", json_text(name));
	finding_set_detail(finding, "code_object", json_text(object));
}
