#include "analyze/reports/coverage/gcov_notes.h"

#include "analyze/reports/coverage/gcov_file.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define ARC_ON_TREE 1

struct notes_reader {
	struct catalog *catalog;
	struct gcov_notes *notes;
	size_t file_size;
	const char *built_at;
	const char *compiled_in; /* the compiler's directory, if the notes tell */

	struct gcov_function *function; /* NULL within one that the compiler made up */
	const char *file_name;
	uint32_t file;
};

/* clang's notes, and those before gcc 9, do not say what their paths are relative to. */
static char *guess_compiler_dir(const char *built_at, const char *name)
{
	for (char *dir = path_dirname(built_at);; str_replace(&dir, path_dirname(dir))) {
		cleanup_free char *path = path_join(dir, name);

		if (file_is_regular(path))
			return dir;
		if (strlen(dir) <= 1) {
			free(dir);
			return path_dirname(built_at);
		}
	}
}

static void select_file(struct notes_reader *reader, const char *name)
{
	if (str_equal(name, reader->file_name))
		return;
	cleanup_free char *dir = *reader->compiled_in == '/'
					 ? xstrdup(reader->compiled_in)
					 : guess_compiler_dir(reader->built_at, name);

	reader->file = catalog_add_file(reader->catalog, dir, name);
	reader->file_name = name;
}

static bool read_function(struct notes_reader *reader, struct gcov_cursor *body)
{
	struct gcov_function function = { .ident = gcov_word(body) };

	gcov_counter(body); /* two checksums */
	const char *name = gcov_string(body);
	bool artificial = body->major >= 8 && gcov_word(body);
	const char *file = gcov_string(body);
	uint32_t first_line = gcov_word(body);
	uint32_t last_line = 0;

	if (body->major >= 8) {
		gcov_word(body); /* the first column */
		last_line = gcov_word(body);
	}
	reader->function = NULL;
	if (artificial || body->overrun)
		return true;
	select_file(reader, file);
	function.function =
		catalog_add_function(reader->catalog, reader->file, name, first_line, last_line);
	reader->function = vec_push(reader->notes, function);
	return true;
}

static bool read_blocks(struct notes_reader *reader, struct gcov_cursor *body)
{
	size_t count = body->major >= 8 ? gcov_word(body) : body->left / sizeof(uint32_t);

	if (reader->function->block_count || count > reader->file_size)
		return false;
	reader->function->block_count = (uint32_t)count;
	return true;
}

static bool read_arcs(struct notes_reader *reader, struct gcov_cursor *body)
{
	struct gcov_function *function = reader->function;
	uint32_t from = gcov_word(body);

	while (body->left) {
		uint32_t to = gcov_word(body);
		bool counted = !(gcov_word(body) & ARC_ON_TREE);

		if (from >= function->block_count || to >= function->block_count)
			return false;
		vec_push(&function->arcs, (struct gcov_arc){ from, to, counted });
	}
	return true;
}

static bool read_lines(struct notes_reader *reader, struct gcov_cursor *body)
{
	uint32_t block = gcov_word(body);

	if (block >= reader->function->block_count)
		return false;
	while (body->left) {
		uint32_t number = gcov_word(body);

		if (number == 0) {
			const char *name = gcov_string(body);

			if (!*name)
				break;
			select_file(reader, name);
			continue;
		}
		uint32_t line = catalog_add_line(reader->catalog, reader->file, number);

		if (line != NO_ID)
			vec_push(&reader->function->lines, (struct gcov_line){ block, line });
	}
	return true;
}

/* False if the record makes no sense. Those of other kinds are passed over. */
static bool read_record(struct notes_reader *reader, uint32_t tag, struct gcov_cursor *body)
{
	if (tag == GCOV_TAG_FUNCTION)
		return read_function(reader, body);
	if (!reader->function)
		return true;
	switch (tag) {
	case GCOV_TAG_BLOCKS:
		return read_blocks(reader, body);
	case GCOV_TAG_ARCS:
		return read_arcs(reader, body);
	case GCOV_TAG_LINES:
		return read_lines(reader, body);
	default:
		return true;
	}
}

int gcov_notes_read(const char *path, const char *built_at, uint32_t stamp, struct catalog *catalog,
		    struct gcov_notes *notes, struct error *err)
{
	cleanup_gcov_file struct gcov_file file = { 0 };
	int r = gcov_file_read(path, GCOV_NOTES_MAGIC, &file, err);

	if (r < 0)
		return r;
	if (file.stamp != stamp)
		return error_say(err, ESTALE, "%s belongs to another build", built_at);

	struct notes_reader reader = {
		.catalog = catalog,
		.notes = notes,
		.file_size = file.bytes.length,
		.built_at = built_at,
		.compiled_in = file.rest.major >= 9 ? gcov_string(&file.rest) : "",
	};
	struct gcov_cursor body;
	uint32_t tag;
	bool sound = true;

	if (file.rest.major >= 8)
		gcov_word(&file.rest); /* whether gcov may mark partly executed lines */
	while (sound && gcov_next_record(&file.rest, &tag, &body))
		sound = read_record(&reader, tag, &body) && !body.overrun;
	if (!sound || file.rest.overrun) {
		gcov_notes_release(notes);
		return error_say(err, EBADMSG, "%s is damaged; compile it again", built_at);
	}
	notes->stamp = stamp;
	return 0;
}

const struct gcov_function *gcov_notes_find(const struct gcov_notes *notes, uint32_t ident,
					    size_t *hint)
{
	for (size_t step = 0; step < notes->count; step++) {
		size_t index = (*hint + step) % notes->count;

		if (notes->items[index].ident == ident) {
			*hint = index;
			return &notes->items[index];
		}
	}
	return NULL;
}

void gcov_notes_release(struct gcov_notes *notes)
{
	vec_foreach(function, notes) {
		vec_release(&function->arcs);
		vec_release(&function->lines);
	}
	vec_release(notes);
}
