/* The format is described in lcov's geninfo(1). Only files, functions and lines are read. */
#include "analyze/reports/coverage/lcov.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"

struct line_count {
	uint32_t number;
	double count;
};

/* One source file's part of a tracefile. */
struct section {
	struct catalog *catalog;
	struct coverage *coverage;
	const char *dir;
	uint32_t file; /* NO_ID between sections */
	struct ids function_starts;
	struct {
		VEC_OF(struct line_count);
	} counts;
	/* lcov 2.2 gives a function's lines in one entry, and its name in the next. */
	uint32_t leader_first;
	uint32_t leader_last;
};

/* Takes "123," off the front of `*text`; at the end of the text, the comma may be missing. */
static bool take_number(const char **text, uint32_t *ret)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	unsigned long long number = strtoull(*text, &end, 10);

	if (*end && *end != ',')
		return false;
	*ret = (uint32_t)MIN_OF(number, UINT32_MAX - 1);
	*text = end + (*end == ',');
	return true;
}

/*
 * A count belongs to a whole stretch of code, so the lines after a crash get the count of those
 * before it. If the function was entered once, the lines that follow both the crash and the last
 * line that ran twice (which closes any loop) cannot have run.
 */
static void drop_lines_after(struct section *section, uint32_t stop)
{
	uint32_t first = 0;
	uint32_t end = UINT32_MAX;

	vec_foreach(start, &section->function_starts) {
		if (*start <= stop)
			first = MAX_OF(first, *start);
		else
			end = MIN_OF(end, *start);
	}
	bool entered_once = false;
	uint32_t last_run = stop;

	vec_foreach(line, &section->counts) {
		entered_once |= line->number == first && line->count == 1;
		if (line->number < end && line->count > 1)
			last_run = MAX_OF(last_run, line->number);
	}
	vec_foreach(line, &section->counts)
		if (entered_once && line->number > last_run && line->number < end)
			line->count = 0;
}

static void end_section(struct section *section)
{
	if (section->file == NO_ID)
		return;
	const char *path = section->catalog->files.items[section->file].path;

	vec_foreach(stop, &section->coverage->stops) {
		vec_foreach(frame, stop)
			if (frame->file && frame->line && source_path_matches(path, frame->file))
				drop_lines_after(section, (uint32_t)frame->line);
	}
	vec_foreach(line, &section->counts) {
		uint32_t id = catalog_add_line(section->catalog, section->file, line->number);

		if (line->count > 0)
			coverage_add(section->coverage, id, (uint64_t)MAX_OF(line->count, 1));
	}
	vec_release(&section->counts);
	ids_release(&section->function_starts);
	section->file = NO_ID;
}

static bool read_source_file(struct section *section, const char *text)
{
	end_section(section);
	if (*text)
		section->file = catalog_add_file(section->catalog, section->dir, text);
	return *text;
}

static bool add_function(struct section *section, const char *name, uint32_t first, uint32_t last)
{
	/* llvm-cov puts its file's name and a colon or a semicolon before a static function. */
	size_t prefix = strcspn(name, ":;");

	if (name[prefix] && name[prefix + 1] != ':' && memchr(name, '.', prefix))
		name += prefix + 1;
	catalog_add_function(section->catalog, section->file, name, first, last);
	vec_push(&section->function_starts, first);
	return *name;
}

/* FIRST[,LAST],NAME */
static bool read_function(struct section *section, const char *text)
{
	uint32_t first;
	uint32_t last = 0;

	if (!take_number(&text, &first))
		return false;
	take_number(&text, &last);
	return add_function(section, text, first, last);
}

/* INDEX,FIRST[,LAST] */
static bool read_function_leader(struct section *section, const char *text)
{
	uint32_t index;

	section->leader_last = 0;
	return take_number(&text, &index) && take_number(&text, &section->leader_first) &&
	       (!*text || take_number(&text, &section->leader_last));
}

/* INDEX,COUNT,NAME */
static bool read_function_alias(struct section *section, const char *text)
{
	uint32_t index;
	uint32_t count;

	return take_number(&text, &index) && take_number(&text, &count) &&
	       add_function(section, text, section->leader_first, section->leader_last);
}

/* LINE,COUNT[,CHECKSUM] */
static bool read_line(struct section *section, const char *text)
{
	struct line_count line;
	char *end;

	if (!take_number(&text, &line.number))
		return false;
	line.count = strtod(text, &end);
	/* A count that was derived by subtraction can go below zero, and be printed unsigned. */
	if (line.count >= (double)INT64_MAX)
		line.count = 0;
	vec_push(&section->counts, line);
	return end > text && (!*end || *end == ',');
}

static const struct entry_kind {
	const char *prefix;
	bool (*read)(struct section *section, const char *text);
} entry_kinds[] = {
	{ "DA:", read_line },
	{ "SF:", read_source_file },
	{ "FN:", read_function },
	{ "FNL:", read_function_leader },
	{ "FNA:", read_function_alias },
};

static bool read_entry(struct section *section, char *entry)
{
	for (size_t length = strlen(entry); length && isspace((unsigned char)entry[length - 1]);)
		entry[--length] = '\0';
	array_foreach(kind, entry_kinds) {
		const char *text = str_after(entry, kind->prefix);

		if (text)
			return (section->file != NO_ID || kind->read == read_source_file) &&
			       kind->read(section, text);
	}
	if (str_equal(entry, "end_of_record"))
		end_section(section);
	return true;
}

int lcov_read_text(char *text, const char *dir, struct catalog *catalog, struct coverage *coverage,
		   struct error *err)
{
	struct section section = {
		.catalog = catalog, .coverage = coverage, .dir = dir, .file = NO_ID
	};
	int r = 0;

	text += utf8_bom_length(text, strlen(text));
	for (size_t number = 1; text && r == 0; number++) {
		char *entry = strsep(&text, "\n");

		if (!read_entry(&section, entry))
			r = error_say(err, EBADMSG,
				      "line %zu is not valid in an lcov tracefile: %.60s", number,
				      entry);
	}
	end_section(&section);
	return r;
}

int lcov_read_file(const char *path, const char *dir, struct catalog *catalog,
		   struct coverage *coverage, struct error *err)
{
	cleanup_buf struct buf text = { 0 };
	int r = file_read(path, LCOV_FILE_LIMIT, &text, err);

	if (r < 0)
		return r;
	if (!strstr(buf_str(&text), "SF:"))
		return error_say(err, EBADMSG, "%s is not an lcov tracefile: it has no SF: line",
				 path);
	r = lcov_read_text(text.data, dir, catalog, coverage, err);
	return r < 0 ? error_wrap(err, r, "%s", path) : 0;
}
