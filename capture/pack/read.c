/*
 * Opening a pack. Declared in pack.h. libarchive only decodes: every file is created here, under a
 * name that has been checked, so no symbolic link, device, owner or mode of the archive ever
 * reaches the disk. A hard link can only lead to a file that was created here before.
 */
#include <fcntl.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/libarchive.h"
#include "capture/pack/pack.h"
#include "capture/pack/sums.h"
#include "capture/record/record.h"

#define CHUNK (256 * KIB)
#define SUMS_LIMIT (512 * MIB)

struct unpacking {
	struct archive *archive;
	const char *dir;
	char *top; /* the archive's one folder, once known */
	uint64_t bytes;
	size_t files;
};

static int open_archive(int fd, struct archive **ret, struct error *err)
{
	int r = archive_library_load(err);

	if (r < 0)
		return r;
	*ret = libarchive.archive_read_new();
	/* A libarchive without zstd of its own would start a program for it, and warns. */
	if (libarchive.archive_read_support_filter_zstd(*ret) != ARCHIVE_OK ||
	    libarchive.archive_read_support_format_tar(*ret) != ARCHIVE_OK ||
	    libarchive.archive_read_open_fd(*ret, fd, CHUNK) != ARCHIVE_OK)
		return error_say(err, EBADMSG, "it is damaged, or no pack at all (%s)",
				 archive_trouble(*ret));
	return 0;
}

static void close_archive(struct archive **archive)
{
	if (*archive)
		libarchive.archive_read_free(take_ptr(*archive));
}

bool pack_is_file(const char *file)
{
	cleanup_fd int fd = file_open_regular(file, NULL);
	cleanup(close_archive) struct archive *archive = NULL;
	struct archive_entry *entry;
	char magic[4];

	if (fd < 0 || str_ends(file, PACK_SUFFIX))
		return fd >= 0;
	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       memcmp(magic, "\x28\xb5\x2f\xfd", sizeof(magic)) == 0 &&
	       open_archive(fd, &archive, NULL) == 0 &&
	       libarchive.archive_read_next_header(archive, &entry) == ARCHIVE_OK;
}

static bool is_folder_of_record(const char *name)
{
	return str_equal(name, RECORD_FILES) || str_equal(name, RECORD_LOGS);
}

/* Whether the parts from `first` on name one of a record's files. */
static bool is_part_of_record(const struct strv *parts, size_t first)
{
	return parts->count == first + 1 ||
	       (parts->count == first + 2 && is_folder_of_record(parts->items[first]));
}

/* Sets `ret` to the member's path within the folder, or leaves it NULL for one to pass over. */
static int place_member(struct unpacking *unpacking, const char *name, char **ret,
			struct error *err)
{
	cleanup_strv struct strv parts = { 0 };

	strv_split(&parts, name, "/");
	if (name[0] == '/' || strv_contains(&parts, ".."))
		return error_say(err, EBADMSG,
				 "its member '%s' would land outside the pack's folder", name);
	while (parts.count > 0 && str_equal(parts.items[0], "."))
		strv_remove(&parts, 0);
	if (parts.count == 0)
		return 0;
	bool is_bare = is_part_of_record(&parts, 0);

	if (!unpacking->top)
		unpacking->top = xstrdup(is_bare ? "" : parts.items[0]);
	if (*unpacking->top && !str_equal(parts.items[0], unpacking->top))
		return error_say(err, EBADMSG, "it holds more than one folder:  '%s' and '%s'",
				 unpacking->top, name);
	if (*unpacking->top)
		strv_remove(&parts, 0);
	if (is_part_of_record(&parts, 0) ||
	    (is_part_of_record(&parts, 1) && !pack_name_is_reserved(parts.items[0])))
		*ret = strv_join(&parts, "/");
	return 0;
}

static int write_member(struct unpacking *unpacking, const char *member, struct error *err)
{
	cleanup_free char *path = path_join(unpacking->dir, member);
	cleanup_free char *chunk = xmalloc(CHUNK);
	int r = dir_create_parent(path, err);
	int fd = r < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	ssize_t got = 0;

	if (fd < 0)
		return r < 0 ? r : error_set(err, errno, "cannot unpack %s", member);
	while (r == 0 && (got = libarchive.archive_read_data(unpacking->archive, chunk, CHUNK)) > 0)
		r = interrupt_pending() ? -EINTR : fd_write_all(fd, chunk, (size_t)got);
	if (close(fd) < 0 && r == 0)
		r = -errno;
	if (got < 0)
		return error_say(err, EBADMSG, "it is damaged or cut off in %s (%s)", member,
				 archive_trouble(unpacking->archive));
	return r < 0 ? error_set(err, -r, "cannot unpack %s", member) : 0;
}

static int add_size(struct unpacking *unpacking, uint64_t size, struct error *err)
{
	if (size > PACK_MOST_BYTES - unpacking->bytes)
		return error_say(err, EFBIG, "it unpacks to more than the limit of 8 GiB");
	unpacking->bytes += size;
	return 0;
}

static int link_member(struct unpacking *unpacking, const char *member, const char *first_name,
		       struct error *err)
{
	cleanup_free char *first = NULL;
	int r = place_member(unpacking, first_name, &first, err);

	if (r < 0)
		return r;
	cleanup_free char *from = path_join(unpacking->dir, first ?: "");
	cleanup_free char *to = path_join(unpacking->dir, member);
	struct stat status;

	if (lstat(from, &status) < 0 || !S_ISREG(status.st_mode))
		return error_say(err, EBADMSG, "its member '%s' is a link to nothing in it",
				 member);
	r = dir_create_parent(to, err);
	if (r < 0 || link(from, to) == 0)
		return r;
	/* The file system has no links, or no more for this file. */
	r = add_size(unpacking, (uint64_t)status.st_size, err);
	return r < 0 ? r : file_copy(from, to, 0666, err);
}

static int take_member(struct unpacking *unpacking, struct archive_entry *entry, struct error *err)
{
	const char *name = libarchive.archive_entry_pathname(entry);
	uint64_t size = (uint64_t)libarchive.archive_entry_size(entry);
	mode_t type = libarchive.archive_entry_filetype(entry);
	cleanup_free char *member = NULL;

	if (++unpacking->files > PACK_MOST_FILES)
		return error_say(err, EFBIG, "it holds more than the limit of %d files",
				 PACK_MOST_FILES);
	int r = add_size(unpacking, size, err);

	if (r < 0)
		return r;
	if (!name || type == AE_IFDIR)
		return name ? 0 : error_say(err, EBADMSG, "it has a member without a name");
	r = place_member(unpacking, name, &member, err);
	if (r < 0 || !member)
		return r;
	if (libarchive.archive_entry_hardlink(entry))
		return link_member(unpacking, member, libarchive.archive_entry_hardlink(entry),
				   err);
	if (type != AE_IFREG)
		return error_say(err, EBADMSG, "its member '%s' is a link or a device", name);
	return write_member(unpacking, member, err);
}

static int check_sums(const char *dir, struct error *err)
{
	cleanup_free char *sums_path = path_join(dir, PACK_SUMS);
	cleanup_buf struct buf sums = { 0 };
	cleanup_strv struct strv lines = { 0 };
	cleanup_strv struct strv records = { 0 };
	cleanup_sums struct sums known = { 0 };

	if (record_find_all(dir, &records, NULL) < 0 || records.count == 0)
		return error_say(err, EBADMSG, "it holds no record");
	/* A record that was archived by hand has no sums. */
	file_read(sums_path, SUMS_LIMIT, &sums, NULL);
	strv_split(&lines, buf_str(&sums), "\n");
	strv_foreach(line, &lines) {
		const char *member =
			strlen(line) > SHA256_HEX_LENGTH + 2 ? line + SHA256_HEX_LENGTH + 2 : "";
		cleanup_free char *path = xasprintf("%s/%s", dir, member);
		struct digest digest;
		struct stat status;

		if (!path_is_clean(path) || sums_get(&known, path, &status, &digest, NULL) < 0 ||
		    !str_starts(line, digest.hex))
			return error_say(
				err, EBADMSG,
				"it is damaged: '%s' is missing or does not match its checksum",
				member);
	}
	return 0;
}

static int unpack(int fd, const char *dir, struct error *err)
{
	struct unpacking unpacking = { .dir = dir };
	struct archive_entry *entry;
	int r = open_archive(fd, &unpacking.archive, err);

	while (r == 0) {
		int status = libarchive.archive_read_next_header(unpacking.archive, &entry);

		if (status == ARCHIVE_EOF)
			break;
		if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
			r = take_member(&unpacking, entry, err);
		else
			r = error_say(err, EBADMSG, "it is damaged or cut off (%s)",
				      archive_trouble(unpacking.archive));
	}
	close_archive(&unpacking.archive);
	free(unpacking.top);
	return r < 0 ? r : check_sums(dir, err);
}

int pack_extract(const char *file, const char *dir, struct error *err)
{
	cleanup_fd int fd = file_open_regular(file, err);
	struct error cause;

	if (fd < 0)
		return fd;
	int r = unpack(fd, dir, &cause);

	return r < 0 ? error_say(err, -r, "cannot open the pack %s: %s%s", file, cause.message,
				 r == -EBADMSG
					 ? "; copy it again, or make it anew with 'refail pack'"
					 : "")
		     : 0;
}
