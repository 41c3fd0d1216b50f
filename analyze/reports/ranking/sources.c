#include "analyze/reports/ranking/sources.h"

#include "base/file.h"
#include "base/text.h"

static void split_lines(struct source *source)
{
	char *end = source->text.data + source->text.length;
	char *at = source->text.data + utf8_bom_length(source->text.data, source->text.length);

	while (at < end) {
		char *newline = memchr(at, '\n', (size_t)(end - at)) ?: end;

		*newline = '\0';
		if (newline > at && newline[-1] == '\r')
			newline[-1] = '\0';
		vec_push(source, at);
		at = newline + 1;
	}
}

const struct source *sources_load(struct sources *sources, const char *path, const char *copy)
{
	struct map_entry *entry = map_add(&sources->by_path, path, NULL);

	if (!entry->pointer) {
		struct source *source = entry->pointer = xcalloc(1, sizeof(*source));

		if (file_read(copy, SOURCE_FILE_LIMIT, &source->text, NULL) == 0 &&
		    source->text.length)
			split_lines(source);
	}
	return entry->pointer;
}

const struct source *sources_find(const struct sources *sources, const char *path)
{
	const struct map_entry *entry = map_find(&sources->by_path, path);

	return entry ? entry->pointer : NULL;
}

const char *sources_line(const struct sources *sources, const char *path, size_t number)
{
	const struct source *source = sources_find(sources, path);

	return source && number >= 1 && number <= source->count ? source->items[number - 1] : NULL;
}

void sources_release(struct sources *sources)
{
	map_foreach(entry, &sources->by_path) {
		struct source *source = entry->pointer;

		vec_release(source);
		buf_release(&source->text);
		free(source);
	}
	map_release(&sources->by_path);
}
