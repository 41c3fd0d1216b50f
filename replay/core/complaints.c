#include "replay/core/complaints.h"

#include "base/path.h"
#include "base/text.h"

#define TAIL_SIZE (256 * KIB)

/* How strerror, shells, loaders and simulators say that a file is not to be had. */
static const char *const phrases[] = {
	"no such file",	   "not found",		"cannot open", "can't open",	 "could not open",
	"unable to open",  "failed to open",	"cannot find", "could not find", "does not exist",
	"no rule to make", "permission denied", "cannot read", "unable to read",
};

struct complaints complaints_of(const struct record *night, const struct record *replayed)
{
	return (struct complaints){ .night = night, .replayed = replayed };
}

static bool tells_of_trouble(const char *line)
{
	array_foreach(phrase, phrases)
		if (strcasestr(line, *phrase))
			return true;
	return false;
}

/* Leaves only the lines that tell of trouble with a file. */
static void read_troubles(const struct record *record, struct buf *troubles)
{
	cleanup_buf struct buf tail = { 0 };

	record_read_console_end(record, TAIL_SIZE, &tail);
	for (size_t at = 0; at < tail.length;) {
		cleanup_free char *line = xstrndup(tail.data + at, strcspn(tail.data + at, "\n"));

		if (tells_of_trouble(line))
			buf_printf(troubles, "%s\n", line);
		at += strlen(line) + 1;
	}
}

bool complaints_name(struct complaints *complaints, const char *path)
{
	const char *name = path_basename(path);

	if (!complaints->replayed->result.failed || !*name)
		return false;
	if (!complaints->is_read) {
		read_troubles(complaints->night, &complaints->night_lines);
		read_troubles(complaints->replayed, &complaints->replayed_lines);
		complaints->is_read = true;
	}
	return text_names_file(buf_str(&complaints->replayed_lines), name) &&
	       !text_names_file(buf_str(&complaints->night_lines), name);
}

void complaints_release(struct complaints *complaints)
{
	buf_release(&complaints->night_lines);
	buf_release(&complaints->replayed_lines);
}
