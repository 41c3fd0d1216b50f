#include "analyze/logs/symbols/excerpt.h"

#include <sys/utsname.h>

#include "analyze/logs/symbols/files.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"

#define LARGEST_SOURCE (8 * MIB)

bool path_is_source(const char *path)
{
	static const char *const extensions[] = {
		".c",  ".h",   ".cc", ".cpp", ".cxx", ".hh",   ".hpp",	".hxx",	 ".inc", ".ipp",
		".cu", ".hip", ".S",  ".s",   ".rs",  ".go",   ".py",	".java", ".js",	 ".ts",
		".v",  ".vh",  ".sv", ".svh", ".vhd", ".vhdl", ".bats", NULL,
	};

	return str_in(strrchr(path_basename(path), '.') ?: "", extensions);
}

/* For a file that the record does not list: only this machine's clock can vouch for it. */
static bool predates_run(const struct record *record, const char *path)
{
	struct utsname host;
	struct stat status;

	return uname(&host) == 0 &&
	       str_equal(host.nodename, conditions_get(record->conditions, "host.name")) &&
	       stat(path, &status) == 0 && stamp_predates_run(status.st_ctim, record);
}

/* Where the file's recorded contents can be read, or NULL. */
static char *find_contents(const struct record *record, const char *dir, const char *file)
{
	cleanup_free char *joined = path_join(dir, file);
	cleanup_free char *path = path_resolve(joined);
	const struct entry *entry = manifest_find(&record->manifest, path);

	if (!path_is_source(path))
		return NULL;
	if (entry && entry_is_kept_file(entry))
		return record_kept_path(record, entry);
	if (!record->workspace || !path_under(path, record->workspace))
		return NULL;
	if (entry && (str_equal(entry->reason, "holds a secret") ||
		      str_equal(entry->reason, "private") || str_equal(entry->reason, "excluded")))
		return NULL;
	return (entry ? entry_is_unchanged(entry) : predates_run(record, path)) ? take_ptr(path)
										: NULL;
}

long excerpt_read(const struct record *record, const struct frame *frame, long context,
		  struct strv *lines)
{
	if (!frame->file || frame->line < 1 || frame->line > (long)LARGEST_SOURCE || !record->cwd)
		return 0;

	cleanup_free char *path = find_contents(record, record->cwd, frame->file);
	cleanup_buf struct buf source = { 0 };
	long first = MAX_OF(frame->line - context, 1), number = 1;

	if (!path && record->workspace)
		path = find_contents(record, record->workspace, frame->file);
	if (!path || file_read(path, LARGEST_SOURCE, &source, NULL) < 0)
		return 0;
	for (const char *at = buf_str(&source); *at && number <= frame->line + context; number++) {
		size_t length = strcspn(at, "\n");

		if (number >= first)
			strv_push_owned(lines,
					xstrndup(at, length - (length && at[length - 1] == '\r')));
		at += length + (at[length] == '\n');
	}
	return number > frame->line ? first : 0;
}
