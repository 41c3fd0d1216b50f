#include "replay/pin/memory/space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

#define MAPS_LIMIT (64 * MIB)

struct space *space_open(pid_t tid, const struct space *forked_from)
{
	cleanup_free char *path = xasprintf("/proc/%d/mem", tid);
	struct space *space = xcalloc(1, sizeof(*space));

	space->users = 1;
	space->memory_fd = open(path, O_RDWR | O_CLOEXEC);
	if (!forked_from)
		return space;
	space->wants_sites = forked_from->wants_sites;
	buf_add(&space->auxv, buf_str(&forked_from->auxv), forked_from->auxv.length);
	vec_foreach(mapping, &forked_from->mappings)
		vec_push(&space->mappings, *mapping);
	vec_foreach(breakpoint, &forked_from->breakpoints) {
		vec_push(&space->breakpoints, *breakpoint);
		*word_map_at(&space->by_address, breakpoint->address) = space->breakpoints.count;
	}
	return space;
}

struct space *space_share(struct space *space)
{
	space->users++;
	return space;
}

void space_drop(struct space **space)
{
	struct space *dropped = take_ptr(*space);

	if (!dropped || --dropped->users > 0)
		return;
	fd_close(&dropped->memory_fd);
	buf_release(&dropped->auxv);
	vec_release(&dropped->mappings);
	vec_release(&dropped->breakpoints);
	word_map_release(&dropped->by_address);
	vec_release(&dropped->uses);
	word_map_release(&dropped->use_by_address);
	free(dropped);
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t length)
{
	return pread(space->memory_fd, bytes, length, (off_t)address) == (ssize_t)length;
}

bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t length)
{
	return pwrite(space->memory_fd, bytes, length, (off_t)address) == (ssize_t)length;
}

size_t space_read_code(const struct space *space, uint64_t address, uint8_t *bytes, size_t length)
{
	ssize_t got = pread(space->memory_fd, bytes, length, (off_t)address);

	for (ssize_t i = 0; i < got; i++) {
		const struct breakpoint *breakpoint = bytes[i] == cpu_breakpoint.bytes[0]
							      ? space_breakpoint(space, address + i)
							      : NULL;

		if (breakpoint && breakpoint->roles)
			memcpy(bytes + i, breakpoint->original.bytes,
			       MIN_OF(breakpoint->original.length, (size_t)(got - i)));
	}
	return got < 0 ? 0 : (size_t)got;
}

void space_find_mappings(struct space *space, pid_t tid, struct modules *modules)
{
	cleanup_free char *path = xasprintf("/proc/%d/maps", tid);
	cleanup_buf struct buf maps = { 0 };
	char *rest = NULL;

	if (file_read(path, MAPS_LIMIT, &maps, NULL) < 0 || !maps.data)
		return;
	for (char *line = strtok_r(maps.data, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		const char *file = strchr(line, '/');
		struct mapping mapping = { 0 };
		uint64_t own_address;

		if (!file ||
		    sscanf(line, "%" SCNx64 "-%" SCNx64 " r-xp %" SCNx64, &mapping.start,
			   &mapping.end, &mapping.offset) != 3 ||
		    space_mapping_at(space, mapping.start))
			continue;
		mapping.module = modules_open(modules, file);
		if (!mapping.module ||
		    !module_code_address(mapping.module, mapping.offset, &own_address))
			continue;
		mapping.bias = mapping.start - own_address;
		vec_push(&space->mappings, mapping);
	}
}

void space_forget(struct space *space, uint64_t start, uint64_t length)
{
	size_t kept = 0;

	vec_foreach(mapping, &space->mappings)
		if (mapping->end <= start || mapping->start >= start + length)
			space->mappings.items[kept++] = *mapping;
	if (kept == space->mappings.count)
		return;
	space->mappings.count = kept;
	vec_foreach(breakpoint, &space->breakpoints)
		if (breakpoint->address - start < length)
			*breakpoint = (struct breakpoint){ .address = breakpoint->address };
}

const struct mapping *space_mapping_at(const struct space *space, uint64_t address)
{
	vec_foreach(mapping, &space->mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

struct breakpoint *space_breakpoint(const struct space *space, uint64_t address)
{
	size_t position = word_map_get(&space->by_address, address);

	return position ? &space->breakpoints.items[position - 1] : NULL;
}

struct breakpoint *space_add_role(struct space *space, uint64_t address, enum breakpoint_role role)
{
	struct breakpoint *breakpoint = space_breakpoint(space, address);

	if (!address)
		return NULL;
	if (!breakpoint) {
		breakpoint =
			vec_push(&space->breakpoints, (struct breakpoint){ .address = address });
		*word_map_at(&space->by_address, address) = space->breakpoints.count;
	}
	if (!breakpoint->roles) {
		const struct mapping *mapping = space_mapping_at(space, address);

		breakpoint->place =
			mapping ? module_place(mapping->module, address - mapping->bias) : address;
		breakpoint->original.length = cpu_breakpoint.length;
		if (!space_read(space, address, breakpoint->original.bytes,
				cpu_breakpoint.length) ||
		    !space_write(space, address, cpu_breakpoint.bytes, cpu_breakpoint.length))
			return NULL;
	}
	breakpoint->roles |= role;
	return breakpoint;
}

void space_remove_roles(struct space *space, struct breakpoint *breakpoint, unsigned roles)
{
	if (breakpoint->roles && !(breakpoint->roles & ~roles))
		space_lift(space, breakpoint, true);
	breakpoint->roles &= ~roles;
}

void space_lift(const struct space *space, const struct breakpoint *breakpoint, bool is_lifted)
{
	const struct code *code = is_lifted ? &breakpoint->original : &cpu_breakpoint;

	space_write(space, breakpoint->address, code->bytes, code->length);
}
