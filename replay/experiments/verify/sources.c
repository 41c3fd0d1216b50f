#include "replay/experiments/verify/sources.h"

#include <sys/mman.h>

#include "analyze/logs/symbols/binary.h"
#include "analyze/logs/symbols/excerpt.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/*
 * Files are matched by their last name. The folders in debug information may be relative, remapped
 * by the compiler or behind links, and a namesake that is kept in vain costs little.
 */
struct wanted {
	struct map names;
	bool all_sources; /* a program does not say which are its own */
};

static void want(struct wanted *wanted, const char *path)
{
	if (path)
		map_add(&wanted->names, path_basename(path), NULL);
}

/* A program built with --coverage holds the path of each of its counter files. */
static bool want_coverage_notes(struct wanted *wanted, const char *program, size_t size)
{
	static const char ending[] = ".gcda";
	static const char llvm_section[] = "__llvm_covmap";
	cleanup_fd int fd = file_open_regular(program, NULL);
	const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return false;
	bool has_coverage = memmem(bytes, size, llvm_section, strlen(llvm_section));

	for (const char *at = bytes;
	     (at = memmem(at, size - (size_t)(at - bytes), ending, sizeof(ending))); at++) {
		const char *start = at;

		while (start > bytes && start[-1] && start[-1] != '/')
			start--;
		cleanup_free char *notes = xasprintf("%.*s.gcno", (int)(at - start), start);

		want(wanted, notes);
		has_coverage = true;
	}
	munmap((void *)bytes, size);
	return has_coverage;
}

static void want_files_of_program(struct wanted *wanted, const struct record *record,
				  const struct entry *entry)
{
	cleanup_free char *kept = record_kept_path(record, entry);

	cleanup_free char *package = xasprintf("%s.dwp", entry->path);
	cleanup_strv struct strv files = { 0 };
	struct binary *binary = NULL;
	struct stat status;

	if (!binary_is_elf(kept) || stat(kept, &status) < 0)
		return;
	bool is_open = binary_open(kept, entry->path, &binary, NULL) == 0;

	if (is_open)
		binary_list_files(binary, &files);
	binary_free(binary);
	strv_foreach(file, &files)
		want(wanted, file);

	want(wanted, package);
	bool has_coverage = want_coverage_notes(wanted, kept, (size_t)status.st_size);

	wanted->all_sources |= !is_open || (has_coverage && files.count == 0);
}

static void want_files_of_findings(struct wanted *wanted, const struct findings *findings)
{
	vec_foreach(finding, findings) {
		want(wanted, finding->file);
		vec_foreach(stack, &finding->stacks)
			vec_foreach(frame, stack)
				want(wanted, frame->file);
	}
}

void find_debugging_files(const struct loaded_record *loaded, const struct manifest *used,
			  struct map *paths)
{
	const struct manifest *manifest = &loaded->record.manifest;
	struct wanted wanted = { 0 };

	want_files_of_findings(&wanted, &loaded->analysis.findings);
	vec_foreach(use, used) {
		const struct entry *entry = manifest_find(manifest, use->path);

		/* The compiler's object files are ELF too, but nobody debugs those. */
		if (use->needed && entry && entry_is_kept_file(entry) && !str_ends(use->path, ".o"))
			want_files_of_program(&wanted, &loaded->record, entry);
	}
	vec_foreach(entry, manifest)
		if (map_find(&wanted.names, path_basename(entry->path)) ||
		    (wanted.all_sources && path_is_source(entry->path)))
			map_add(paths, entry->path, NULL);
	map_release(&wanted.names);
}
