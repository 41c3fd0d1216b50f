/* The loaded program and libraries, read from their files: the dumpers are not dynamic symbols. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include "replay/experiments/coverage/preload/preload.h"
#include "replay/experiments/coverage/preload/protocol.h"

#define STACK_DEPTH 128

/* For each kind of coverage, the functions that save it, the best first. */
static const char *const dumpers[][4] = {
	{ "__gcov_exit", "gcov_exit", "__gcov_dump", "llvm_writeout_files" },
	{ "__llvm_profile_dump", "__llvm_profile_write_file" },
};

struct image {
	const char *bytes;
	size_t size;
	const ElfW(Shdr) * sections;
	size_t section_count;
	size_t names_index;
};

static const char *module_file(const struct dl_phdr_info *module)
{
	return *module->dlpi_name ? module->dlpi_name : "/proc/self/exe";
}

/* The loader has accepted the file, but it never looks at the section headers. */
static bool image_open(const struct dl_phdr_info *module, struct image *ret)
{
	int fd = open(module_file(module), O_RDONLY | O_CLOEXEC);
	void *bytes = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) == 0 && (size_t)status.st_size >= sizeof(ElfW(Ehdr)))
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;

	const ElfW(Ehdr) *header = bytes;

	*ret = (struct image){ .bytes = bytes, .size = (size_t)status.st_size };
	if (header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) <= ret->size) {
		ret->sections = (const void *)(ret->bytes + header->e_shoff);
		ret->section_count = header->e_shnum;
		ret->names_index = header->e_shstrndx;
	}
	return true;
}

static void image_close(const struct image *image)
{
	munmap((void *)image->bytes, image->size);
}

static bool string_is(const struct image *image, size_t table, size_t offset, const char *text)
{
	if (table >= image->section_count)
		return false;
	size_t start = image->sections[table].sh_offset + offset;

	return start + strlen(text) < image->size && strcmp(image->bytes + start, text) == 0;
}

static const ElfW(Shdr) * find_section(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->section_count; i++)
		if (string_is(image, image->names_index, image->sections[i].sh_name, name))
			return &image->sections[i];
	return NULL;
}

/* The function's address in the file, or 0. */
static ElfW(Addr) find_function(const struct image *image, const char *name)
{
	const ElfW(Shdr) *table = find_section(image, ".symtab");

	if (!table || table->sh_offset + table->sh_size > image->size)
		return 0;
	const ElfW(Sym) *symbols = (const void *)(image->bytes + table->sh_offset);

	for (size_t i = 0; i < table->sh_size / sizeof(*symbols); i++)
		if (symbols[i].st_shndx != SHN_UNDEF &&
		    string_is(image, table->sh_link, symbols[i].st_name, name))
			return symbols[i].st_value;
	return 0;
}

/* One write for a line, so that the lines of several processes do not mix. */
static void write_module_line(int fd, const char *prefix, const struct dl_phdr_info *module)
{
	char path[PATH_MAX];
	char line[PATH_MAX + 32];

	if (!realpath(module_file(module), path))
		return;
	int length = snprintf(line, sizeof(line), "%s%s\n", prefix, path);

	(void)!write(fd, line, (size_t)length);
}

static int list_object(struct dl_phdr_info *module, size_t size, void *context)
{
	struct image image;

	(void)size, (void)context;
	if (!image_open(module, &image))
		return 0;
	int fd = find_section(&image, "__llvm_covmap") ? run_file_open(COVERAGE_OBJECTS_FILE) : -1;

	if (fd >= 0) {
		write_module_line(fd, "", module);
		close(fd);
	}
	image_close(&image);
	return 0;
}

void modules_list_objects(void)
{
	dl_iterate_phdr(list_object, NULL);
}

static int save_counters(struct dl_phdr_info *module, size_t size, void *context)
{
	bool *saved = context;
	struct image image;

	(void)size;
	if (!image_open(module, &image))
		return 0;
	for (size_t kind = 0; kind < sizeof(dumpers) / sizeof(dumpers[0]); kind++) {
		const char *const *names = dumpers[kind];
		ElfW(Addr) address = 0;

		for (size_t i = 0; i < sizeof(dumpers[0]) / sizeof(*names) && !address; i++)
			address = names[i] ? find_function(&image, names[i]) : 0;
		if (address) {
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): a symbol is a number */
			((void (*)(void))(module->dlpi_addr + address))();
			*saved = true;
		}
	}
	image_close(&image);
	return 0;
}

bool modules_save_counters(void)
{
	bool saved = false;

	dl_iterate_phdr(save_counters, &saved);
	return saved;
}

struct stack_writer {
	int fd;
	int depth;
	ElfW(Addr) address;
};

static int write_frame_if_inside(struct dl_phdr_info *module, size_t size, void *context)
{
	const struct stack_writer *writer = context;
	ElfW(Addr) address = writer->address - module->dlpi_addr;
	char prefix[24];

	(void)size;
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz) {
			snprintf(prefix, sizeof(prefix), "%zx ", (size_t)address);
			write_module_line(writer->fd, prefix, module);
			return 1;
		}
	}
	return 0;
}

static _Unwind_Reason_Code write_frame(struct _Unwind_Context *frame, void *context)
{
	struct stack_writer *writer = context;
	int interrupted = 0;

	/* A return address lies past its call, perhaps on the next line. */
	writer->address = _Unwind_GetIPInfo(frame, &interrupted);
	writer->address -= !interrupted;
	dl_iterate_phdr(write_frame_if_inside, writer);
	return ++writer->depth < STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void modules_write_stack(void)
{
	char name[32];

	snprintf(name, sizeof(name), COVERAGE_STACK_PREFIX "%d", (int)getpid());
	struct stack_writer writer = { .fd = run_file_open(name) };

	if (writer.fd < 0)
		return;
	_Unwind_Backtrace(write_frame, &writer);
	close(writer.fd);
}
