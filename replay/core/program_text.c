#include "replay/core/program_text.h"

#include "base/file.h"
#include "base/text.h"

#define LARGEST_SEARCHED (256 * MIB)

void program_read(const struct record *record, const char *path, struct buf *out)
{
	cleanup_free char *source = xstrdup_or_null(path);
	bool is_command = str_equal(path, record->program.path);

	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry) &&
		    (is_command ? digest_equal(&entry->digest, &record->program.digest)
				: str_equal(entry->path, path)))
			str_replace(&source, record_kept_path(record, entry));
	if (source && file_is_regular(source))
		file_read(source, LARGEST_SEARCHED, out, NULL);
}

bool program_holds(const struct buf *program, const char *text)
{
	return text && memmem(buf_str(program), program->length, text, strlen(text));
}
