/*
 * The names of the installed locales. glibc finds one as a folder of /usr/lib/locale, or in the
 * archive there. A replay can hide those that the recorded machine lacked, and add none.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/machine/facts.h"

#define ARCHIVE "locale-archive"
#define ARCHIVE_MAGIC 0xde020109
#define CATEGORIES 13

/* The archive's layout, in the machine's byte order. Offsets count from the start of the file. */
struct archive_table {
	uint32_t offset;
	uint32_t used;
	uint32_t size;
};

struct archive_header {
	uint32_t magic;
	uint32_t serial;
	struct archive_table slots; /* a hash table of names; its `size` counts slots */
	struct archive_table strings;
	struct archive_table locales;
	struct archive_table checksums; /* the last table: the locales' data follows */
};

struct archive_slot {
	uint32_t hash;
	uint32_t name;
	uint32_t locale; /* 0 for an empty slot, or a locale that was removed */
};

struct archive_locale {
	uint32_t references;
	struct {
		uint32_t offset;
		uint32_t length;
	} categories[CATEGORIES];
};

/* A private mapping, so that slots can be changed in it. */
struct archive {
	char *bytes;
	size_t size;
	const struct archive_header *header;
	struct archive_slot *slots;
	size_t slot_count;
};

/* NULL if that range is not in the file. */
static void *archive_at(const struct archive *archive, uint64_t offset, uint64_t length)
{
	return offset + length <= archive->size ? archive->bytes + offset : NULL;
}

/* A missing or damaged archive has no slots. */
static struct archive archive_open(const char *folder)
{
	cleanup_free char *path = path_join(folder, ARCHIVE);
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return (struct archive){ 0 };
	struct archive archive = { .size = (size_t)status.st_size };

	archive.bytes = mmap(NULL, archive.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (archive.bytes == MAP_FAILED)
		return (struct archive){ 0 };
	archive.header = archive_at(&archive, 0, sizeof(*archive.header));
	if (!archive.header || archive.header->magic != ARCHIVE_MAGIC)
		return archive;
	archive.slots = archive_at(&archive, archive.header->slots.offset,
				   (uint64_t)archive.header->slots.size * sizeof(*archive.slots));
	archive.slot_count = archive.slots ? archive.header->slots.size : 0;
	return archive;
}

static void archive_close(struct archive *archive)
{
	if (archive->bytes)
		munmap(archive->bytes, archive->size);
}

/* NULL if the slot holds no locale. */
static const char *slot_name(const struct archive *archive, const struct archive_slot *slot)
{
	const char *name = slot->locale ? archive_at(archive, slot->name, 1) : NULL;

	return name && memchr(name, '\0', archive->size - slot->name) ? name : NULL;
}

char *locales_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup(archive_close) struct archive archive = archive_open(fact->source);
	cleanup_strv struct strv children = { 0 };
	cleanup_strv struct strv names = { 0 };

	(void)run;
	dir_list(fact->source, SIZE_MAX, &children, NULL);
	strv_foreach(child, &children)
		if (!str_starts(child, ARCHIVE))
			strv_push(&names, child);
	for (size_t i = 0; i < archive.slot_count; i++)
		if (slot_name(&archive, &archive.slots[i]))
			strv_push_unique(&names, slot_name(&archive, &archive.slots[i]));
	strv_sort(&names);
	return strv_join(&names, " ");
}

static int copy_range(const struct archive *archive, uint32_t offset, uint32_t length, int to)
{
	const void *bytes = archive_at(archive, offset, length);

	if (!bytes)
		return -EBADMSG;
	return lseek(to, offset, SEEK_SET) < 0 ? -errno : fd_write_all(to, bytes, length);
}

/* Writes the tables, and the data of only those locales that are left. The rest stays a hole. */
static int archive_write(const struct archive *archive, const char *path)
{
	cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0 || ftruncate(fd, (off_t)archive->size) < 0)
		return -errno;
	int r = copy_range(archive, 0, archive->header->checksums.offset, fd);

	for (size_t i = 0; r == 0 && i < archive->slot_count; i++) {
		uint32_t offset = archive->slots[i].locale;
		const struct archive_locale *locale =
			offset ? archive_at(archive, offset, sizeof(*locale)) : NULL;

		for (size_t c = 0; r == 0 && locale && c < CATEGORIES; c++)
			r = copy_range(archive, locale->categories[c].offset,
				       locale->categories[c].length, fd);
	}
	return r;
}

static int show_again(const char *old_folder, const char *folder, const char *name)
{
	cleanup_free char *source = path_join(old_folder, name);
	cleanup_free char *target = path_join(folder, name);
	int r = file_is_directory(source) ? mkdir(target, 0755) : mknod(target, S_IFREG, 0);

	return r < 0 || mount(source, target, NULL, MS_BIND | MS_REC, NULL) < 0 ? -errno : 0;
}

static int restore_archive(const char *old_folder, const char *folder, const struct strv *wanted)
{
	cleanup(archive_close) struct archive archive = archive_open(old_folder);
	cleanup_free char *path = path_join(folder, ARCHIVE);
	size_t kept = 0;
	size_t hidden = 0;

	for (size_t i = 0; i < archive.slot_count; i++) {
		const char *name = slot_name(&archive, &archive.slots[i]);

		if (name && strv_contains(wanted, name)) {
			kept++;
		} else if (name) {
			archive.slots[i].locale = 0;
			hidden++;
		}
	}
	if (kept == 0)
		return 0;
	return hidden > 0 ? archive_write(&archive, path) : show_again(old_folder, folder, ARCHIVE);
}

int locales_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	cleanup_fd int old = open(fact->source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_free char *old_folder = xasprintf("/proc/self/fd/%d", old);
	cleanup_strv struct strv children = { 0 };
	cleanup_strv struct strv names = { 0 };

	strv_split(&names, wanted.text, " ");
	dir_list(fact->source, SIZE_MAX, &children, NULL);
	if (old < 0 || mount("refail", fact->source, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0)
		return error_set(err, errno, "cannot mount a tmpfs on %s", fact->source);
	int r = restore_archive(old_folder, fact->source, &names);

	strv_foreach(child, &children)
		if (r == 0 && strv_contains(&names, child))
			r = show_again(old_folder, fact->source, child);
	if (r == 0)
		return 0;
	umount2(fact->source, MNT_DETACH);
	return error_set(err, -r, "cannot hide locales in %s", fact->source);
}
