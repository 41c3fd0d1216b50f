#include "runner/view/pack.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/terminal.h"

static json_int_t size_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_size : 0;
}

static void add_file(json_t *files, const char *path, json_int_t size)
{
	json_append(files, json_pack("{s:o, s:I}", "path", json_text(path), "size", size));
}

/* The record's own files by name, and the kept ones by their recorded paths. */
static json_t *list_files(const struct record *gathered)
{
	cleanup_strv struct strv members = { 0 };
	json_t *files = json_array();

	pack_list_members(gathered->dir, &members, NULL);
	strv_foreach(member, &members) {
		cleanup_free char *path = record_path(gathered, member);

		if (!path_under(member, RECORD_FILES))
			add_file(files, member, size_of(path));
	}
	vec_foreach(entry, &gathered->manifest)
		if (entry_is_kept_file(entry))
			add_file(files, entry->path, (json_int_t)entry->size);
	return files;
}

void view_pack(const char *file, const struct record *gathered, const struct strv *left_out,
	       bool as_json)
{
	cleanup_json json_t *files = list_files(gathered);
	cleanup_json json_t *result =
		json_pack("{s:o, s:I, s:O, s:o}", "pack", json_text(file), "size", size_of(file),
			  "files", files, "left_out", json_texts(left_out));
	cleanup_free char *total = format_size((uint64_t)size_of(file));

	if (as_json) {
		terminal_print_json(result);
		return;
	}
	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *item = json_array_get(files, i);
		cleanup_free char *size = format_size((uint64_t)json_get_integer(item, "size"));

		say(STYLE_DIM, "%10s  ", size);
		say(STYLE_PLAIN, "%s\n", json_get_string(item, "path"));
	}
	strv_foreach(line, left_out)
		say(STYLE_NOTICE, "  left out  %s\n", line);
	say(STYLE_BOLD, "%s: %zu files, %s\n", file, json_array_size(files), total);
}
