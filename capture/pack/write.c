/* Writing a pack. Declared in pack.h. */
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
#include "capture/record/record.h"

#define CHUNK (256 * KIB)

int pack_list_members(const char *dir, struct strv *members, struct error *err)
{
	static const char *const files[] = { RECORD_ARGS,  RECORD_ENV,	    RECORD_LOG,
					     RECORD_JSON,  RECORD_MANIFEST, RECORD_STATUS,
					     RECORD_STDIN, RECORD_CONFIG,   RECORD_STABILITY,
					     RECORD_BISECT };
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

static int write_sums(const char *dir, const struct strv *members, struct error *err)
{
	cleanup_free char *sums_path = path_join(dir, PACK_SUMS);
	cleanup_buf struct buf sums = { 0 };
	uint64_t bytes = 0;

	strv_foreach(member, members) {
		cleanup_free char *path = path_join(dir, member);
		struct digest digest;
		struct stat status;

		bytes += stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
		if (bytes > PACK_MOST_BYTES || members->count >= PACK_MOST_FILES)
			return error_say(
				err, EFBIG,
				"a pack holds at most 8 GiB in %d files; record with a smaller --budget",
				PACK_MOST_FILES);
		int r = digest_of_file(path, &digest, err);

		if (r < 0)
			return r;
		buf_printf(&sums, "%s  %s\n", digest.hex, member);
	}
	return file_write(sums_path, sums.data, sums.length, err);
}

static int add_member(struct archive *archive, const char *path, const char *name,
		      struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);
	cleanup_free char *chunk = xmalloc(CHUNK);
	struct stat status;
	ssize_t got = 0;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fd < 0 ? fd : error_set(err, errno, "cannot read %s", path);
	struct archive_entry *entry = libarchive.archive_entry_new();

	if (!entry)
		alloc_fail();
	libarchive.archive_entry_set_pathname(entry, name);
	libarchive.archive_entry_set_filetype(entry, AE_IFREG);
	libarchive.archive_entry_set_perm(entry, (status.st_mode & 0644) | 0600);
	libarchive.archive_entry_set_size(entry, status.st_size);
	libarchive.archive_entry_set_mtime(entry, status.st_mtime, 0);
	bool good = libarchive.archive_write_header(archive, entry) >= ARCHIVE_WARN;

	libarchive.archive_entry_free(entry);
	while (good && !interrupt_pending() && (got = fd_read(fd, chunk, CHUNK)) > 0)
		good = libarchive.archive_write_data(archive, chunk, (size_t)got) == got;
	if (interrupt_pending())
		return error_say(err, EINTR, "interrupted");
	if (got < 0)
		return error_set(err, (int)-got, "cannot read %s", path);
	return good ? 0 : error_say(err, EIO, "%s", archive_trouble(archive));
}

static int write_archive(int fd, const char *dir, const char *name, const struct strv *members,
			 struct error *err)
{
	struct archive *archive = libarchive.archive_write_new();
	int r = 0;

	if (!archive)
		alloc_fail();
	if (libarchive.archive_write_add_filter_zstd(archive) != ARCHIVE_OK ||
	    libarchive.archive_write_set_format_pax_restricted(archive) != ARCHIVE_OK ||
	    libarchive.archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
	    libarchive.archive_write_open_fd(archive, fd) != ARCHIVE_OK)
		r = error_say(err, EIO, "%s", archive_trouble(archive));
	for (size_t i = 0; r == 0 && i < members->count; i++) {
		cleanup_free char *path = path_join(dir, members->items[i]);
		cleanup_free char *member = path_join(name, members->items[i]);

		r = add_member(archive, path, member, err);
	}
	if (r == 0 && libarchive.archive_write_close(archive) != ARCHIVE_OK)
		r = error_say(err, EIO, "%s", archive_trouble(archive));
	libarchive.archive_write_free(archive);
	return r;
}

/* A pack is no more readable than the most private file in it. */
static mode_t pack_mode(const char *dir, const struct strv *members)
{
	mode_t mode = 0666;

	strv_foreach(member, members) {
		cleanup_free char *path = path_join(dir, member);
		struct stat status;

		if (stat(path, &status) == 0 && !(status.st_mode & S_IROTH))
			mode = 0600;
	}
	return mode;
}

int pack_write(const char *dir, const char *name, const char *file, struct error *err)
{
	cleanup_free char *parent = path_dirname(file);
	cleanup_tree char *scratch = NULL;
	cleanup_strv struct strv members = { 0 };
	int r = libarchive_load(err);

	if (r == 0)
		r = pack_list_members(dir, &members, err);
	if (r == 0)
		r = write_sums(dir, &members, err);
	if (r < 0)
		return r;
	/* First, so that a pack cut between two files is known to lack some. */
	strv_insert(&members, 0, PACK_SUMS);
	r = temporary_create_folder(parent, ".refail-pack.", &scratch);
	if (r < 0)
		return error_set(err, -r, "cannot write %s", file);
	cleanup_free char *temporary = path_join(scratch, "pack");
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, pack_mode(dir, &members));

	if (fd < 0)
		return error_set(err, errno, "cannot write %s", file);
	r = write_archive(fd, dir, name, &members, err);
	if ((close(fd) < 0 || (r == 0 && rename(temporary, file) < 0)) && r == 0)
		r = error_say(err, errno, "%s", strerror(errno));
	return r < 0 ? error_wrap(err, r, "cannot write %s", file) : 0;
}
