#include "capture/record/manifest.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define MANIFEST_LIMIT (256 * MIB)
#define FIRST_LINE "{\"entries\": ["
#define LAST_LINE "]}"
#define PIECE MIB

static const char *const type_names[] = {
	[ENTRY_FILE] = "file",
	[ENTRY_DIRECTORY] = "directory",
	[ENTRY_LINK] = "link",
	[ENTRY_OTHER] = "other",
	NULL,
};

static const char *const role_names[] = {
	[ROLE_INPUT] = "input",	  [ROLE_IDENTITY] = "identity", [ROLE_OUTPUT] = "output",
	[ROLE_ABSENT] = "absent", [ROLE_UNKNOWN] = "unknown",	NULL,
};

static const struct flag {
	const char *key;
	size_t offset;
} flags[] = {
	{ "needed", offsetof(struct entry, needed) },
	{ "library", offsetof(struct entry, library) },
	{ "system", offsetof(struct entry, system) },
	{ "listed", offsetof(struct entry, listed) },
	{ "written", offsetof(struct entry, written) },
	{ "fifo", offsetof(struct entry, fifo) },
	{ "name_only", offsetof(struct entry, name_only) },
	{ "read_only", offsetof(struct entry, read_only) },
	{ "no_exec", offsetof(struct entry, no_exec) },
	{ "disk_full", offsetof(struct entry, disk_full) },
};

static uint32_t *find_slot(const struct manifest *manifest, const char *path)
{
	for (size_t i = hash_bytes(path, strlen(path));; i++) {
		uint32_t *slot = &manifest->slots[i & (manifest->slot_count - 1)];

		if (!*slot || strcmp(manifest->items[*slot - 1].path, path) == 0)
			return slot;
	}
}

static void grow_slots(struct manifest *manifest)
{
	free(manifest->slots);
	manifest->slot_count = MAX_OF(64, 2 * manifest->slot_count);
	manifest->slots = xcalloc(manifest->slot_count, sizeof(*manifest->slots));
	for (size_t i = 0; i < manifest->count; i++)
		*find_slot(manifest, manifest->items[i].path) = (uint32_t)i + 1;
}

struct entry *manifest_find(const struct manifest *manifest, const char *path)
{
	uint32_t position = manifest->count > 0 ? *find_slot(manifest, path) : 0;

	return position ? &manifest->items[position - 1] : NULL;
}

struct entry *manifest_add(struct manifest *manifest, const char *path, bool *ret_is_new)
{
	if (2 * manifest->count >= manifest->slot_count)
		grow_slots(manifest);
	uint32_t *slot = find_slot(manifest, path);

	if (ret_is_new)
		*ret_is_new = !*slot;
	if (*slot)
		return &manifest->items[*slot - 1];
	*slot = (uint32_t)manifest->count + 1;
	return vec_push(manifest, (struct entry){ .path = xstrdup(path) });
}

static void entry_release(struct entry *entry)
{
	free(entry->path);
	free(entry->target);
	free(entry->reason);
	free(entry->source);
}

struct entry *manifest_put(struct manifest *manifest, const struct entry *entry)
{
	struct entry copy = *entry;

	copy.path = xstrdup(entry->path);
	copy.target = xstrdup_or_null(entry->target);
	copy.reason = xstrdup_or_null(entry->reason);
	copy.source = xstrdup_or_null(entry->source);

	struct entry *slot = manifest_add(manifest, copy.path, NULL);

	entry_release(slot);
	*slot = copy;
	return slot;
}

void manifest_copy(struct manifest *to, const struct manifest *from)
{
	vec_foreach(entry, from)
		manifest_put(to, entry);
}

void manifest_release(struct manifest *manifest)
{
	vec_foreach(entry, manifest)
		entry_release(entry);
	vec_release(manifest);
	free(manifest->slots);
	*manifest = (struct manifest){ 0 };
}

void entry_set_status(struct entry *entry, const struct stat *status)
{
	entry->type = S_ISREG(status->st_mode)	 ? ENTRY_FILE
		      : S_ISDIR(status->st_mode) ? ENTRY_DIRECTORY
		      : S_ISLNK(status->st_mode) ? ENTRY_LINK
						 : ENTRY_OTHER;
	entry->fifo = S_ISFIFO(status->st_mode);
	entry->mode = status->st_mode & 07777;
	entry->size = entry->type == ENTRY_FILE ? (uint64_t)status->st_size : 0;
	entry->mtime_ns = timespec_to_ns(status->st_mtim);
	entry->inode = status->st_ino;
}

char *entry_folder(const struct entry *entry)
{
	return entry->type == ENTRY_DIRECTORY && entry->role == ROLE_INPUT
		       ? xstrdup(entry->path)
		       : path_dirname(entry->path);
}

bool entry_had_no_room(const struct entry *entry)
{
	return str_equal(entry->reason, REASON_OVER_BUDGET) ||
	       str_equal(entry->reason, REASON_OVER_QUOTA);
}

bool entry_is_left_out(const struct entry *entry)
{
	return entry->needed && !entry->system && entry->type == ENTRY_FILE &&
	       entry_existed(entry) && !entry_is_kept_file(entry);
}

char *entry_describe_left_out(const struct entry *entry)
{
	cleanup_free char *size = format_size(entry->size);

	return xasprintf("%s (%s, %s)", entry->path, size, entry->reason ?: "not kept");
}

static bool needs_no_escape(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			return false;
	return true;
}

/* `start` is the punctuation and the key before the value. */
static void format_bytes(const char *start, const char *bytes, struct buf *out)
{
	if (!bytes)
		return;
	buf_add_str(out, start);
	if (needs_no_escape(bytes)) {
		buf_add_char(out, '"');
		buf_add_str(out, bytes);
		buf_add_char(out, '"');
		return;
	}
	cleanup_json json_t *json = json_bytes(bytes);
	cleanup_free char *text = json_format(json, JSON_COMPACT);

	buf_add_str(out, text);
}

/* Without jansson's objects, which would cost every failure more than describing its files. */
static void format_entry(const struct entry *entry, struct buf *out)
{
	format_bytes("{\"path\":", entry->path, out);
	format_bytes(",\"role\":", role_names[entry->role], out);
	if (entry->role != ROLE_ABSENT)
		buf_printf(out,
			   ",\"type\":\"%s\",\"mode\":\"%04o\",\"size\":%" PRId64
			   ",\"mtime_ns\":%" PRId64 ",\"inode\":%" PRId64,
			   type_names[entry->type], entry->mode, (int64_t)entry->size,
			   entry->mtime_ns, (int64_t)entry->inode);
	format_bytes(",\"sha256\":", digest_known(&entry->digest) ? entry->digest.hex : NULL, out);
	format_bytes(",\"target\":", entry->target, out);
	format_bytes(",\"reason\":", entry->reason, out);
	array_foreach(flag, flags)
		if (*(const bool *)((const char *)entry + flag->offset))
			buf_printf(out, ",\"%s\":true", flag->key);
	buf_add_char(out, '}');
}

json_t *entry_to_json(const struct entry *entry)
{
	cleanup_buf struct buf text = { 0 };

	format_entry(entry, &text);
	return json_loadb(text.data, text.length, 0, NULL);
}

/* One entry a line, and a piece at a time. */
static int write_entries(int fd, const void *data)
{
	const struct manifest *manifest = data;
	cleanup_buf struct buf text = { 0 };

	buf_add_str(&text, FIRST_LINE);
	vec_foreach(entry, manifest) {
		int r = text.length < PIECE ? 0 : fd_write_all(fd, text.data, text.length);

		if (r < 0)
			return r;
		if (text.length >= PIECE)
			buf_release(&text);
		buf_add_str(&text, entry == manifest->items ? "\n" : ",\n");
		format_entry(entry, &text);
	}
	buf_add_str(&text, "\n" LAST_LINE "\n");
	return fd_write_all(fd, text.data, text.length);
}

int manifest_write(const struct manifest *manifest, const char *path, struct error *err)
{
	return file_publish_by(path, write_entries, manifest, err);
}

static int index_of(const char *name, const char *const *names, int otherwise)
{
	for (int i = 0; names[i]; i++)
		if (str_equal(name, names[i]))
			return i;
	return otherwise;
}

static int entry_from_json(const json_t *json, struct manifest *manifest, struct error *err)
{
	cleanup_free char *path = json_get_bytes(json, "path");
	const char *mode = json_get_string(json, "mode");
	bool is_new;

	if (!path || !path_is_clean(path))
		return error_say(err, EBADMSG, "'%s' is not a plain absolute path",
				 path ? path : "");
	struct entry *entry = manifest_add(manifest, path, &is_new);

	if (!is_new)
		return error_say(err, EBADMSG, "%s is listed twice", path);
	entry->type = index_of(json_get_string(json, "type"), type_names, ENTRY_OTHER);
	entry->role = index_of(json_get_string(json, "role"), role_names, ROLE_UNKNOWN);
	entry->mode = mode ? (mode_t)strtoul(mode, NULL, 8) & 07777 : 0644;
	entry->size = (uint64_t)json_get_integer(json, "size");
	entry->mtime_ns = json_get_integer(json, "mtime_ns");
	entry->inode = (uint64_t)json_get_integer(json, "inode");
	entry->target = json_get_bytes(json, "target");
	entry->reason = json_get_bytes(json, "reason");
	digest_parse(json_get_string(json, "sha256"), &entry->digest);
	array_foreach(flag, flags)
		*(bool *)((char *)entry + flag->offset) = json_get_bool(json, flag->key);

	if (entry_is_kept_file(entry) && !digest_known(&entry->digest))
		return error_say(err, EBADMSG, "%s has no valid sha256", path);
	if (entry->type == ENTRY_LINK && entry->role == ROLE_INPUT && !entry->target)
		return error_say(err, EBADMSG, "the link %s has no target", path);
	return 0;
}

/* Staging an entry that lies behind a link would write wherever the link leads. */
static int check_folders(const struct manifest *manifest, const struct entry *entry,
			 struct error *err)
{
	cleanup_free char *folder = xstrdup(entry->path);

	for (char *slash; entry_existed(entry) && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		const struct entry *above = manifest_find(manifest, folder);

		if (above && above->role == ROLE_INPUT && above->type == ENTRY_LINK)
			return error_say(err, EBADMSG, "%s lies behind the link %s", entry->path,
					 folder);
	}
	return 0;
}

/*
 * As one JSON value, a manifest takes ten times its size in memory. So one that is laid out as we
 * write it is read line by line. Returns false for any other, and for one that is damaged.
 */
static bool read_by_lines(const char *path, struct manifest *manifest)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || (uint64_t)status.st_size > MANIFEST_LIMIT)
		return false;
	FILE *file = fdopen(fd, "r");
	cleanup_free char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	fd = -1;
	bool is_good = getline(&line, &size, file) > 0 && str_equal(line, FIRST_LINE "\n");

	for (bool has_more = true; is_good && has_more;) {
		ssize_t length = getline(&line, &size, file);

		has_more = length > 2 && line[length - 2] == ',';
		cleanup_json json_t *json =
			length > 2 ? json_loadb(line, (size_t)length - (has_more ? 2 : 0), 0, NULL)
				   : NULL;

		is_good = json && entry_from_json(json, manifest, NULL) == 0;
	}
	is_good = is_good && getline(&line, &size, file) > 0 && str_equal(line, LAST_LINE "\n") &&
		  getc(file) == EOF;
	fclose(file);
	return is_good;
}

static int read_whole(const char *path, struct manifest *manifest, struct error *err)
{
	cleanup_json json_t *json = NULL;
	int r = json_read_file(path, MANIFEST_LIMIT, &json, err);
	const json_t *entries = json_object_get(json, "entries");

	if (r == 0 && !json_is_array(entries))
		return error_say(err, EBADMSG, "it has no list of entries");
	for (size_t i = 0; r == 0 && i < json_array_size(entries); i++)
		r = entry_from_json(json_array_get(entries, i), manifest, err);
	return r;
}

int manifest_read(const char *path, struct manifest *manifest, struct error *err)
{
	int r = 0;

	if (!read_by_lines(path, manifest)) {
		manifest_release(manifest);
		r = read_whole(path, manifest, err);
	}
	for (size_t i = 0; r == 0 && i < manifest->count; i++)
		r = check_folders(manifest, &manifest->items[i], err);
	return r;
}
