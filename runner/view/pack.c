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

static bool is_new(struct pack_listing *listing, const char *kind, const char *text)
{
	cleanup_free char *key = xasprintf("%s %s", kind, text);
	bool result;

	map_add(&listing->seen, key, &result);
	return result;
}

static void append(json_t **array, json_t *item)
{
	*array = *array ?: json_array();
	json_append(*array, item);
}

static void add_file(struct pack_listing *listing, const char *path, json_int_t size)
{
	append(&listing->files, json_pack("{s:o, s:I}", "path", json_text(path), "size", size));
}

/* A lone record's own files are listed by name, and the kept ones by their recorded paths. */
void pack_listing_add_record(struct pack_listing *listing, const struct record *gathered,
			     const char *name, const struct strv *left_out)
{
	cleanup_strv struct strv members = { 0 };

	if (name)
		strv_push(&listing->records, name);
	else
		pack_list_members(gathered->dir, &members, NULL);
	strv_foreach(member, &members) {
		cleanup_free char *path = record_path(gathered, member);

		if (!path_under(member, RECORD_FILES))
			add_file(listing, member, size_of(path));
	}
	vec_foreach(entry, &gathered->manifest)
		if (entry_is_kept_file(entry) && is_new(listing, entry->digest.hex, entry->path))
			add_file(listing, entry->path, (json_int_t)entry->size);
	strv_foreach(line, left_out)
		if (is_new(listing, "left out", line))
			strv_push(&listing->left_out, line);
}

void pack_listing_add_values(struct pack_listing *listing, const struct random_values *values,
			     bool withholds)
{
	vec_foreach(value, values)
		if (is_new(listing, value->use ? "used" : "unused", value->name))
			append(&listing->values,
			       json_pack("{s:o, s:b, s:o}", "name", json_text(value->name),
					 "withheld", withholds && !value->use, "use",
					 json_text(value->use)));
}

void pack_listing_release(struct pack_listing *listing)
{
	strv_release(&listing->records);
	json_decref(listing->files);
	json_decref(listing->values);
	strv_release(&listing->left_out);
	map_release(&listing->seen);
}

static void print_values(const json_t *values)
{
	for (size_t i = 0; i < json_array_size(values); i++) {
		const json_t *value = json_array_get(values, i);

		if (json_get_bool(value, "withheld"))
			say(STYLE_NOTICE,
			    "  withheld  %s: it looks random, and nothing in the pack names it\n",
			    json_get_string(value, "name"));
	}
}

static void warn_of_values(const json_t *values)
{
	for (size_t i = 0; i < json_array_size(values); i++) {
		const json_t *value = json_array_get(values, i);

		if (!json_get_bool(value, "withheld"))
			terminal_warn(
				"%s looks random and is in the pack (%s); if it is a secret, see 'refail scrub --help'",
				json_get_string(value, "name"),
				json_get_string(value, "use") ?: "--allow-secrets");
	}
}

void view_pack(const char *file, const struct pack_listing *listing, bool as_json)
{
	const json_t *files = listing->files;
	cleanup_json json_t *result = json_pack(
		"{s:o, s:I, s:o, s:o, s:o, s:o}", "pack", json_text(file), "size", size_of(file),
		"files", json_incref(listing->files) ?: json_array(), "left_out",
		json_texts(&listing->left_out), "records", json_texts(&listing->records),
		"random_values", json_incref(listing->values) ?: json_array());
	cleanup_free char *total = format_size((uint64_t)size_of(file));

	warn_of_values(listing->values);
	if (as_json) {
		terminal_print_json(result);
		return;
	}
	strv_foreach(name, &listing->records) {
		say(STYLE_DIM, "%10s  ", "record");
		say(STYLE_PLAIN, "%s/%s\n", file, name);
	}
	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *item = json_array_get(files, i);
		cleanup_free char *size = format_size((uint64_t)json_get_integer(item, "size"));

		say(STYLE_DIM, "%10s  ", size);
		say(STYLE_PLAIN, "%s\n", json_get_string(item, "path"));
	}
	strv_foreach(line, &listing->left_out)
		say(STYLE_NOTICE, "  left out  %s\n", line);
	print_values(listing->values);
	say(STYLE_BOLD, "%s: ", file);
	if (listing->records.count > 0)
		say(STYLE_BOLD, "%zu record%s, ", listing->records.count,
		    plural(listing->records.count));
	say(STYLE_BOLD, "%zu files, %s\n", json_array_size(files), total);
}
