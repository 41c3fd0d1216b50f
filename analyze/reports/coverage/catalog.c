#include "analyze/reports/coverage/catalog.h"

#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/demangle.h"

void ids_extend(struct ids *ids, size_t count, uint32_t fill)
{
	if (ids->count >= count)
		return;
	ids->items = vec_grow(ids->items, &ids->capacity, count, sizeof(ids->items[0]));
	while (ids->count < count)
		ids->items[ids->count++] = fill;
}

void ids_release(struct ids *ids)
{
	vec_release(ids);
}

uint32_t catalog_add_file(struct catalog *catalog, const char *dir, const char *path)
{
	cleanup_free char *joined = path_join(dir, path);
	cleanup_free char *normal = path_normalize(joined);
	bool is_new;
	struct map_entry *entry = map_add(&catalog->file_ids, normal, &is_new);

	if (is_new) {
		entry->index = catalog->files.count;
		vec_push(&catalog->files, (struct catalog_file){ .path = take_ptr(normal) });
	}
	return (uint32_t)entry->index;
}

uint32_t catalog_add_line(struct catalog *catalog, uint32_t file, uint64_t number)
{
	struct ids *lines = &catalog->files.items[file].lines;

	if (number == 0)
		return NO_ID;
	size_t growth = number < lines->count ? 0 : number + 1 - lines->count;

	if (number > SOURCE_LINE_LIMIT || growth > CATALOG_LINE_LIMIT - catalog->length) {
		catalog->is_cut = true;
		return NO_ID;
	}
	catalog->length += growth;
	ids_extend(lines, number + 1, NO_ID);
	if (lines->items[number] == NO_ID) {
		lines->items[number] = (uint32_t)catalog->lines.count;
		vec_push(&catalog->lines, (struct catalog_line){ file, (uint32_t)number, NO_ID });
	}
	return lines->items[number];
}

static char *readable_name(const char *symbol)
{
	cleanup_free char *demangled = demangle(symbol);

	return function_name_clean(demangled, strlen(demangled)) ?: xstrdup(symbol);
}

uint32_t catalog_add_function(struct catalog *catalog, uint32_t file, const char *symbol,
			      uint32_t first_line, uint32_t last_line)
{
	cleanup_free char *key = xasprintf("%u:%u", file, first_line);
	bool is_new;
	struct map_entry *entry = map_add(&catalog->function_ids, key, &is_new);

	if (is_new) {
		entry->index = catalog->functions.count;
		vec_push(&catalog->functions,
			 (struct catalog_function){ readable_name(symbol), file, first_line,
						    last_line });
		vec_push(&catalog->files.items[file].functions, (uint32_t)entry->index);
	}
	return (uint32_t)entry->index;
}

static int by_first_line(const void *a, const void *b, void *context)
{
	const struct catalog_function *functions = context;
	uint32_t first = functions[*(const uint32_t *)a].first_line;
	uint32_t second = functions[*(const uint32_t *)b].first_line;

	return (first > second) - (first < second);
}

/* Functions are taken in order of their start, so a nested one overwrites its parent. */
static void assign_in_file(struct catalog *catalog, struct catalog_file *file)
{
	const struct ids *order = &file->functions;

	if (order->count > 1)
		qsort_r(order->items, order->count, sizeof(order->items[0]), by_first_line,
			catalog->functions.items);
	for (size_t i = 0; i < order->count; i++) {
		const struct catalog_function *function =
			&catalog->functions.items[order->items[i]];
		size_t end = file->lines.count;

		if (function->last_line)
			end = MIN_OF(end, (size_t)function->last_line + 1);
		else if (i + 1 < order->count)
			end = MIN_OF(end, catalog->functions.items[order->items[i + 1]].first_line);
		for (size_t number = function->first_line; number < end; number++)
			if (file->lines.items[number] != NO_ID)
				catalog->lines.items[file->lines.items[number]].function =
					order->items[i];
	}
}

void catalog_assign_functions(struct catalog *catalog)
{
	vec_foreach(file, &catalog->files)
		assign_in_file(catalog, file);
}

bool source_path_matches(const char *path, const char *spelled)
{
	if (!str_equal(path_basename(path), path_basename(spelled)))
		return false;
	cleanup_free char *normal = path_normalize(spelled);
	const char *tail = normal;

	if (*tail == '/')
		return str_equal(path, tail);
	while (str_starts(tail, "../"))
		tail += strlen("../");
	size_t length = strlen(path);
	size_t tail_length = strlen(tail);

	return length > tail_length && str_ends(path, tail) &&
	       path[length - tail_length - 1] == '/';
}

uint32_t catalog_find_file(const struct catalog *catalog, const char *spelled)
{
	uint32_t found = NO_ID;

	for (uint32_t id = 0; id < catalog->files.count; id++) {
		if (!source_path_matches(catalog->files.items[id].path, spelled))
			continue;
		if (found != NO_ID)
			return NO_ID;
		found = id;
	}
	return found;
}

uint32_t catalog_find_line(const struct catalog *catalog, uint32_t file, uint64_t number)
{
	if (file == NO_ID || number >= catalog->files.items[file].lines.count)
		return NO_ID;
	return catalog->files.items[file].lines.items[number];
}

uint32_t catalog_next_line(const struct catalog *catalog, uint32_t line)
{
	const struct catalog_line *entry = &catalog->lines.items[line];
	const struct ids *lines = &catalog->files.items[entry->file].lines;

	for (size_t number = entry->number + 1; number < lines->count; number++)
		if (lines->items[number] != NO_ID)
			return lines->items[number];
	return NO_ID;
}

const char *catalog_function_name(const struct catalog *catalog, uint32_t function)
{
	return function == NO_ID ? NULL : catalog->functions.items[function].name;
}

void catalog_release(struct catalog *catalog)
{
	vec_foreach(file, &catalog->files) {
		free(file->path);
		ids_release(&file->lines);
		ids_release(&file->functions);
	}
	vec_foreach(function, &catalog->functions)
		free(function->name);
	vec_release(&catalog->files);
	vec_release(&catalog->functions);
	vec_release(&catalog->lines);
	map_release(&catalog->file_ids);
	map_release(&catalog->function_ids);
}
