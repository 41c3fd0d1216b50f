#include "analyze/logs/symbols/files.h"

#include <fts.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"

#define FOLDER_ENTRY_LIMIT 500000

static struct candidate *add_candidate(struct candidates *list, const char *path, const char *name)
{
	struct candidate *candidate = xcalloc(1, sizeof(*candidate));

	candidate->path = xstrdup(path);
	candidate->name = xstrdup(name);
	return *vec_push(list, candidate);
}

int symbol_files_add_paths(struct symbol_files *files, const struct strv *paths, struct error *err)
{
	strv_foreach(path, paths) {
		if (file_is_directory(path)) {
			strv_push(&files->folders, path);
			continue;
		}

		cleanup_fd int fd = file_open_regular(path, err);

		if (fd < 0)
			return error_wrap(err, fd, "--symbols");
		if (!binary_is_elf(path))
			return error_say(
				err, ENOEXEC,
				"--symbols: %s is not an ELF file; give vmlinux, an "
				"uncompressed module, a program, a debug file or their folder",
				path);
		add_candidate(&files->given, path, path)->named = true;
	}
	return 0;
}

/* By its name and mode alone, since a kernel tree holds a hundred thousand other files. */
static bool may_hold_symbols(const FTSENT *entry)
{
	const char *name = entry->fts_name;

	if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
		return false;
	if (str_ends(name, ".o") || str_ends(name, ".cmd") || name[0] == '.')
		return false;
	return !strchr(name, '.') || str_starts(name, "vmlinux") || str_ends(name, ".ko") ||
	       str_ends(name, ".debug") || str_ends(name, ".dbg") || strstr(name, ".so") ||
	       (entry->fts_statp->st_mode & S_IXUSR);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void search_folder(struct symbol_files *files, char *folder)
{
	char *roots[] = { folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	size_t seen = 0;

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (++seen > FOLDER_ENTRY_LIMIT) {
			symbol_files_warn(files,
					  "only the first %d files in %s were searched for symbols",
					  FOLDER_ENTRY_LIMIT, folder);
			break;
		}
		if (entry->fts_info == FTS_D && entry->fts_level &&
		    str_equal(entry->fts_name, ".git"))
			fts_set(walk, entry, FTS_SKIP);
		else if (may_hold_symbols(entry) && binary_is_elf(entry->fts_path))
			add_candidate(&files->given, entry->fts_path, entry->fts_path);
	}
	if (walk)
		fts_close(walk);
}

const struct candidates *symbol_files_given(struct symbol_files *files)
{
	vec_foreach(folder, &files->folders)
		search_folder(files, *folder);
	strv_release(&files->folders);
	return &files->given;
}

static struct candidate *add_found(struct symbol_files *files, const char *path, const char *name)
{
	vec_foreach(known, &files->found)
		if (str_equal((*known)->path, path))
			return *known;
	return binary_is_elf(path) ? add_candidate(&files->found, path, name) : NULL;
}

struct candidate *symbol_files_local(struct symbol_files *files, const char *path)
{
	return add_found(files, path, path);
}

bool entry_is_unchanged(const struct entry *entry)
{
	struct digest digest;
	struct stat status;

	if (entry->type != ENTRY_FILE || entry->role == ROLE_ABSENT ||
	    entry->role == ROLE_UNKNOWN || stat(entry->path, &status) < 0 ||
	    (uint64_t)status.st_size != entry->size)
		return false;
	if (!digest_known(&entry->digest))
		return timespec_to_ns(status.st_mtim) == entry->mtime_ns;
	return digest_of_file(entry->path, &digest, NULL) == 0 &&
	       digest_equal(&digest, &entry->digest);
}

struct candidate *symbol_files_recorded(struct symbol_files *files, const struct entry *entry)
{
	if (entry_is_kept_file(entry)) {
		cleanup_free char *kept = record_kept_path(files->record, entry);

		if (file_exists(kept))
			return add_found(files, kept, entry->path);
	}
	return entry_is_unchanged(entry) ? symbol_files_local(files, entry->path) : NULL;
}

struct binary *symbol_files_open(struct symbol_files *files, struct candidate *candidate)
{
	struct error err;

	if (!candidate)
		return NULL;
	if (!candidate->tried &&
	    binary_open(candidate->path, candidate->name, &candidate->binary, &err) < 0)
		symbol_files_warn(files, "%s", err.message);
	candidate->tried = true;
	return candidate->binary;
}

const char *candidate_build_id(struct candidate *candidate)
{
	if (!candidate->has_read_id) {
		cleanup_fd int fd = file_open_regular(candidate->path, NULL);
		cleanup_image struct image image = image_read(fd);

		candidate->build_id = take_ptr(image.build_id);
		candidate->has_read_id = true;
	}
	return candidate->build_id;
}

void symbol_files_warn(struct symbol_files *files, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *text = xvasprintf(format, arguments);
	va_end(arguments);
	strv_push_unique(files->warnings, text);
}

static void candidates_release(struct candidates *list)
{
	vec_foreach(candidate, list) {
		binary_free((*candidate)->binary);
		free((*candidate)->path);
		free((*candidate)->name);
		free((*candidate)->build_id);
		free(*candidate);
	}
	vec_release(list);
}

void symbol_files_release(struct symbol_files *files)
{
	candidates_release(&files->given);
	candidates_release(&files->found);
	strv_release(&files->folders);
}
