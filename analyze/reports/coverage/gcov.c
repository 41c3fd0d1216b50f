#include "analyze/reports/coverage/gcov.h"

#include "analyze/reports/coverage/gcov_flow.h"
#include "base/file.h"

static int load_notes(struct gcov_reader *reader, const char *built_at, const struct strv *copies,
		      uint32_t stamp, struct gcov_notes *notes, struct error *err)
{
	int r = error_say(err, ESTALE, "%s, which the compiler wrote, is gone", built_at);

	strv_foreach(copy, copies)
		if (r < 0 && file_is_regular(copy))
			r = gcov_notes_read(copy, built_at, stamp, reader->catalog, notes, err);
	return r;
}

static int find_notes(struct gcov_reader *reader, const char *built_at, const struct strv *copies,
		      uint32_t stamp, const struct gcov_notes **ret, struct error *err)
{
	const struct map_entry *known = map_find(&reader->notes, built_at);

	if (known && ((const struct gcov_notes *)known->pointer)->stamp == stamp) {
		*ret = known->pointer;
		return 0;
	}
	cleanup_free struct gcov_notes *notes = xcalloc(1, sizeof(*notes));
	int r = known ? error_say(err, ESTALE, "%s differs from one run's build to another's",
				  built_at)
		      : load_notes(reader, built_at, copies, stamp, notes, err);

	if (r < 0)
		return r;
	*ret = notes;
	map_add(&reader->notes, built_at, NULL)->pointer = take_ptr(notes);
	return 0;
}

int gcov_read(struct gcov_reader *reader, const char *data, const char *built_at,
	      const struct strv *copies, struct coverage *coverage, struct error *err)
{
	cleanup_gcov_file struct gcov_file file = { 0 };
	const struct gcov_notes *notes = NULL;
	int r = gcov_file_read(data, GCOV_DATA_MAGIC, &file, err);

	if (r == 0)
		r = find_notes(reader, built_at, copies, file.stamp, &notes, err);
	if (r < 0)
		return r;

	const struct gcov_function *function = NULL;
	struct gcov_cursor body;
	size_t hint = 0;
	uint32_t tag;

	while (gcov_next_record(&file.rest, &tag, &body)) {
		if (tag == GCOV_TAG_FUNCTION)
			function =
				body.left ? gcov_notes_find(notes, gcov_word(&body), &hint) : NULL;
		else if (tag == GCOV_TAG_ARC_COUNTS && function)
			gcov_flow_add_lines(function, body, reader->catalog, coverage);
	}
	if (file.rest.overrun)
		return error_say(err, EBADMSG, "the counters for %s are cut short", built_at);
	return 0;
}

void gcov_reader_release(struct gcov_reader *reader)
{
	map_foreach(entry, &reader->notes) {
		gcov_notes_release(entry->pointer);
		free(entry->pointer);
	}
	map_release(&reader->notes);
}
