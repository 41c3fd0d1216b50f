/* Writing a pack. Declared in pack.h. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/temporary.h"
#include "base/text.h"
#include "capture/pack/libarchive.h"
#include "capture/pack/pack.h"
#include "capture/pack/sums.h"
#include "capture/record/record.h"

#define CHUNK (256 * KIB)

/* What goes into the archive. */
struct contents {
	const char *dir;
	struct strv members;
	struct map first_alike; /* from a member that is a link to the index of its target */
	mode_t mode;		/* a pack is no more readable than the most private file in it */
};

static void contents_release(struct contents *contents)
{
	strv_release(&contents->members);
	map_release(&contents->first_alike);
}

bool pack_name_is_reserved(const char *name)
{
	return str_in(name, (const char *[]){ RECORD_FILES, RECORD_LOGS, RECORD_REPLAYS, PACK_SUMS,
					      RECORD_ARGS, RECORD_ENV, "work", "root", "elsewhere",
					      NULL });
}

char *pack_folder_name(const char *path)
{
	cleanup_free char *resolved = path_resolve(path);
	char *name = str_substitute(path_basename(resolved), PACK_SUFFIX, "");

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !strchr("._-", *at)))
			*at = '_';
	if (!*name || pack_name_is_reserved(name))
		str_replace(&name, xstrdup("record"));
	return name;
}

int pack_list_members(const char *dir, struct strv *members, struct error *err)
{
	static const char *const files[] = { RECORD_ARGS,   RECORD_ENV,	     RECORD_LOG,
					     RECORD_JSON,   RECORD_MANIFEST, RECORD_STATUS,
					     RECORD_STDIN,  RECORD_CONFIG,   RECORD_STABILITY,
					     RECORD_BISECT, RECORD_PIN };
	static const char *const folders[] = { RECORD_LOGS, RECORD_FILES };

	array_foreach(name, files) {
		cleanup_free char *path = path_join(dir, *name);

		if (file_is_regular(path))
			strv_push(members, *name);
	}
	array_foreach(folder, folders) {
		cleanup_free char *path = path_join(dir, *folder);
		cleanup_strv struct strv names = { 0 };
		int r = file_is_directory(path) ? dir_list(path, SIZE_MAX, &names, err) : 0;

		if (r < 0)
			return r;
		strv_foreach(name, &names)
			strv_push_owned(members, path_join(*folder, name));
	}
	return 0;
}

static int list_contents(struct contents *contents, struct error *err)
{
	cleanup_strv struct strv records = { 0 };
	int r = record_find_all(contents->dir, &records, err);

	for (size_t i = 0; r == 0 && i < records.count; i++) {
		const char *name = path_under(records.items[i], contents->dir);
		cleanup_strv struct strv members = { 0 };

		r = pack_list_members(records.items[i], &members, err);
		strv_foreach(member, &members)
			strv_push_owned(&contents->members,
					*name ? path_join(name, member) : xstrdup(member));
	}
	return r;
}

/* Only kept contents become links, since any other file may be edited once it is unpacked. */
static bool note_if_repeated(struct contents *contents, struct map *seen, size_t index,
			     const struct digest *digest, mode_t mode)
{
	const char *member = contents->members.items[index];
	bool is_new;

	if (!str_equal(path_basename(member), digest->hex))
		return false;
	cleanup_free char *key = xasprintf("%s %o", digest->hex, mode & 0044);
	struct map_entry *first = map_add(seen, key, &is_new);

	if (is_new)
		first->index = index;
	else
		map_add(&contents->first_alike, member, NULL)->index = first->index;
	return !is_new;
}

/* The sums are the first member, so that a pack cut between two files is known to lack some. */
static int write_sums(struct contents *contents, struct error *err)
{
	cleanup_free char *sums_path = path_join(contents->dir, PACK_SUMS);
	cleanup_buf struct buf text = { 0 };
	cleanup_sums struct sums sums = { 0 };
	cleanup_map struct map seen = { 0 };
	uint64_t bytes = 0;

	strv_insert(&contents->members, 0, PACK_SUMS);
	for (size_t i = 1; i < contents->members.count; i++) {
		cleanup_free char *path = path_join(contents->dir, contents->members.items[i]);
		struct digest digest;
		struct stat status;
		int r = sums_get(&sums, path, &status, &digest, err);

		if (r < 0)
			return r;
		if (!note_if_repeated(contents, &seen, i, &digest, status.st_mode))
			bytes += (uint64_t)status.st_size;
		if (bytes + text.length > PACK_MOST_BYTES ||
		    contents->members.count > PACK_MOST_FILES)
			return error_say(
				err, EFBIG,
				"a pack holds at most 8 GiB in %d files; make the records lean with 'refail verify', or pack fewer",
				PACK_MOST_FILES);
		if (!(status.st_mode & S_IROTH))
			contents->mode = 0600;
		buf_printf(&text, "%s  %s\n", digest.hex, contents->members.items[i]);
	}
	return file_write(sums_path, text.data, text.length, err);
}

/* With `first`, it is a link to that member. */
static int add_member(struct archive *archive, const char *path, const char *name,
		      const char *first, struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);
	cleanup_free char *chunk = xmalloc(CHUNK);
	struct stat status;
	ssize_t got = 0;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fd < 0 ? fd : error_set(err, errno, "cannot read %s", path);
	struct archive_entry *entry = libarchive.archive_entry_new();

	libarchive.archive_entry_set_pathname(entry, name);
	libarchive.archive_entry_set_filetype(entry, AE_IFREG);
	libarchive.archive_entry_set_perm(entry, (status.st_mode & 0644) | 0600);
	libarchive.archive_entry_set_size(entry, first ? 0 : status.st_size);
	if (first)
		libarchive.archive_entry_set_hardlink(entry, first);
	libarchive.archive_entry_set_mtime(entry, status.st_mtime, 0);
	bool good = libarchive.archive_write_header(archive, entry) >= ARCHIVE_WARN;

	libarchive.archive_entry_free(entry);
	while (good && !first && !interrupt_pending() && (got = fd_read(fd, chunk, CHUNK)) > 0)
		good = libarchive.archive_write_data(archive, chunk, (size_t)got) == got;
	if (interrupt_pending())
		return error_say(err, EINTR, "interrupted");
	if (got < 0)
		return error_set(err, (int)-got, "cannot read %s", path);
	return good ? 0 : error_say(err, EIO, "%s", archive_trouble(archive));
}

static int write_archive(int fd, const struct contents *contents, const char *name,
			 struct error *err)
{
	const struct strv *members = &contents->members;
	struct archive *archive = libarchive.archive_write_new();
	int r = 0;
	int filter = libarchive.archive_write_add_filter_zstd(archive);

	/* zstd found no memory, and libarchive 3.6 would now free the filter twice. */
	if (filter == ARCHIVE_FATAL)
		alloc_fail();
	if (filter != ARCHIVE_OK ||
	    libarchive.archive_write_set_format_pax_restricted(archive) != ARCHIVE_OK ||
	    libarchive.archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
	    libarchive.archive_write_open_fd(archive, fd) != ARCHIVE_OK)
		r = error_say(err, EIO, "%s", archive_trouble(archive));
	for (size_t i = 0; r == 0 && i < members->count; i++) {
		const struct map_entry *alike = map_find(&contents->first_alike, members->items[i]);
		cleanup_free char *path = path_join(contents->dir, members->items[i]);
		cleanup_free char *member = path_join(name, members->items[i]);
		cleanup_free char *first =
			alike ? path_join(name, members->items[alike->index]) : NULL;

		r = add_member(archive, path, member, first, err);
	}
	if (r == 0 && libarchive.archive_write_close(archive) != ARCHIVE_OK)
		r = error_say(err, EIO, "%s", archive_trouble(archive));
	libarchive.archive_write_free(archive);
	return r;
}

int pack_write(const char *dir, const char *name, const char *file, struct error *err)
{
	cleanup_free char *parent = path_dirname(file);
	cleanup_tree char *scratch = NULL;
	cleanup(contents_release) struct contents contents = { .dir = dir, .mode = 0666 };
	int r = archive_library_load(err);

	if (r == 0)
		r = list_contents(&contents, err);
	if (r == 0)
		r = write_sums(&contents, err);
	if (r < 0)
		return r;
	r = temporary_create_folder(parent, ".refail-pack.", &scratch);
	if (r < 0)
		return error_set(err, -r, "cannot write %s", file);
	cleanup_free char *temporary = path_join(scratch, "pack");
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, contents.mode);

	if (fd < 0)
		return error_set(err, errno, "cannot write %s", file);
	r = write_archive(fd, &contents, name, err);
	if ((close(fd) < 0 || (r == 0 && rename(temporary, file) < 0)) && r == 0)
		r = error_say(err, errno, "%s", strerror(errno));
	return r < 0 ? error_wrap(err, r, "cannot write %s", file) : 0;
}
