#include "capture/elf/image.h"

#include <elf.h>
#include <limits.h>

#include "base/path.h"
#include "base/text.h"
#include "base/tool.h"

#define HEAD_SIZE 4096
#define LOADER_SECONDS 10
#define OWN_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

/* A file and its first page, which nearly always holds all that is wanted. */
struct reader {
	int fd;
	size_t length;
	char head[HEAD_SIZE + 1];
};

static bool read_at(const struct reader *reader, uint64_t offset, void *out, size_t size)
{
	if (offset > reader->length || size > reader->length - offset)
		return offset < INT64_MAX &&
		       pread(reader->fd, out, size, (off_t)offset) == (ssize_t)size;
	memcpy(out, reader->head + offset, size);
	return true;
}

static char *find_build_id(const struct reader *reader, const Elf64_Phdr *segment)
{
	size_t align = segment->p_align == 8 ? 8 : 4;
	size_t size = MIN_OF(segment->p_filesz, HEAD_SIZE);
	char notes[HEAD_SIZE];
	Elf64_Nhdr note;

	if (!read_at(reader, segment->p_offset, notes, size))
		return NULL;
	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));
		size_t name = at + sizeof(note);
		size_t body = (name + MIN_OF(note.n_namesz, size) + align - 1) / align * align;

		if (body > size || note.n_descsz > size - body)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp(notes + name, "GNU", 4) == 0)
			return format_hex(notes + body, note.n_descsz);
		at = (body + note.n_descsz + align - 1) / align * align;
	}
	return NULL;
}

/* Reads a program header of either class. Returns false after the last. */
static bool read_segment(const struct reader *reader, size_t index, Elf64_Phdr *ret)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;
	Elf32_Phdr segment;

	if (reader->head[EI_CLASS] == ELFCLASS64)
		return read_at(reader, 0, &wide, sizeof(wide)) && index < wide.e_phnum &&
		       read_at(reader, wide.e_phoff + index * sizeof(*ret), ret, sizeof(*ret));
	if (!read_at(reader, 0, &narrow, sizeof(narrow)) || index >= narrow.e_phnum ||
	    !read_at(reader, narrow.e_phoff + index * sizeof(segment), &segment, sizeof(segment)))
		return false;
	*ret = (Elf64_Phdr){ .p_type = segment.p_type,
			     .p_offset = segment.p_offset,
			     .p_filesz = segment.p_filesz,
			     .p_align = segment.p_align };
	return true;
}

static void read_elf(const struct reader *reader, struct image *image)
{
	Elf64_Phdr segment;
	char path[PATH_MAX];

	for (size_t i = 0; read_segment(reader, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && !image->build_id)
			image->build_id = find_build_id(reader, &segment);
		if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof(path) &&
		    read_at(reader, segment.p_offset, path, segment.p_filesz))
			str_replace(&image->interpreter, xstrndup(path, segment.p_filesz));
	}
}

static void read_script(const char *line, struct image *image)
{
	line += strspn(line, " \t");
	size_t length = strcspn(line, " \t\n");
	cleanup_free char *rest = xstrndup(line + length, strcspn(line + length, "\n"));

	image->interpreter = length > 0 ? xstrndup(line, length) : NULL;
	image->argument = rest[strspn(rest, " \t")] ? str_trimmed(rest) : NULL;
}

struct image image_read(int fd)
{
	struct reader reader = { .fd = fd };
	struct image image = { 0 };
	ssize_t got = pread(fd, reader.head, HEAD_SIZE, 0);

	reader.length = got > 0 ? (size_t)got : 0;
	image.is_elf = str_starts(reader.head, ELFMAG);
	if (image.is_elf && reader.head[EI_DATA] == OWN_BYTE_ORDER)
		read_elf(&reader, &image);
	else if (str_starts(reader.head, "#!"))
		read_script(reader.head + 2, &image);
	return image;
}

void image_release(struct image *image)
{
	free(image->interpreter);
	free(image->argument);
	free(image->build_id);
}

void image_list_libraries(const struct image *image, const char *program, const struct strv *env,
			  const char *cwd, struct strv *paths)
{
	cleanup_strv struct strv loader_env = { 0 };
	cleanup_strv struct strv lines = { 0 };
	cleanup_buf struct buf output = { 0 };

	if (!image->is_elf || !image->interpreter ||
	    !str_starts(path_basename(image->interpreter), "ld"))
		return;
	strv_foreach(entry, env)
		if (str_starts(entry, "LD_LIBRARY_PATH=") || str_starts(entry, "LD_PRELOAD="))
			strv_push(&loader_env, entry);
	tool_run(&(struct tool){ .argv = TOOL_ARGV(image->interpreter, "--list", program),
				 .env = strv_array(&loader_env),
				 .cwd = cwd,
				 .output = &output,
				 .timeout = LOADER_SECONDS },
		 NULL);

	/* "\tlibm.so.6 => /lib/libm.so.6 (0x7f…)", or "\t./preloaded.so (0x7f…)" */
	strv_split(&lines, buf_str(&output), "\n");
	strv_foreach(line, &lines) {
		const char *arrow = strstr(line, " => ");
		const char *start = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
		const char *end = strrchr(start, '(');

		if (!end || end == start)
			continue;
		cleanup_free char *path = xstrndup(start, (size_t)(end - start) - 1);

		if (arrow || strchr(path, '/'))
			strv_push_owned(paths, path_join(cwd, path));
	}
}
