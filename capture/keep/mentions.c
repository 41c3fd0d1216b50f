#include "capture/keep/mentions.h"

#include <limits.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/fixed_paths.h"
#include "capture/keep/program.h"

#define MOST_MENTIONS 4096
#define MOST_COMMAND_WORDS 500
#define MOST_NEIGHBOURS 500
#define MOST_WORDS_IN_SETTING 3
#define SEPARATORS "=,:+@ \t\r\n\"'`<>;|&()"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static void add(struct named_paths *out, const char *folder, const char *name, enum naming by)
{
	if (out->count < MOST_MENTIONS && strlen(name) < PATH_MAX)
		vec_push(out, (struct named_path){ .path = path_join(folder, name), .by = by });
}

static void add_programs(const struct record *record, const struct strv *words, enum naming by,
			 struct named_paths *out)
{
	struct map seen = { 0 };
	size_t sought = 0;

	strv_foreach(word, words) {
		bool is_new;

		map_add(&seen, word, &is_new);
		if (!is_new || strpbrk(word, "/$") || word[0] == '-' ||
		    sought++ >= MOST_COMMAND_WORDS)
			continue;
		cleanup_free char *program = program_find(word, &record->env, record->cwd);

		if (program && !path_is_system(program))
			add(out, "/", program, by);
	}
	map_release(&seen);
}

void mentions_in_command(const struct record *record, struct named_paths *out)
{
	cleanup_strv struct strv words = { 0 };

	for (size_t i = 1; i < record->argv.count; i++)
		strv_split(&words, record->argv.items[i], SEPARATORS);
	add_programs(record, &words, NAMED_BY_ARGUMENT, out);
}

/* "$NAME/rest" or "${NAME}/rest" with the recorded value of NAME, or NULL. */
static char *expand(const struct record *record, const char *word)
{
	bool has_braces = word[1] == '{';
	const char *start = word + 1 + has_braces;
	size_t length = strspn(start, NAME_CHARACTERS);
	cleanup_free char *name = xstrndup(start, length);
	const char *value = env_get(&record->env, name);
	const char *rest = start + length + (has_braces && start[length] == '}');

	return value && *value && rest[0] == '/' ? xasprintf("%s%s", value, rest) : NULL;
}

static void add_word(const struct record *record, const char *folder, const char *word,
		     bool is_script, struct named_paths *out)
{
	cleanup_free char *spelt =
		str_starts(word, "~/") ? xasprintf("$HOME%s", word + 1) : xstrdup(word);
	cleanup_free char *expanded = spelt[0] == '$' ? expand(record, spelt) : NULL;
	const char *text = expanded ? expanded : word[0] == '-' && word[1] ? word + 2 : word;
	/* See fixed_paths.h. */
	bool is_the_sites =
		is_script && !expanded && text[0] == '/' && !path_under(text, record->workspace);

	if (!strpbrk(text, "/.") || strpbrk(text, "$*") || str_starts(text, "//") || is_the_sites)
		return;
	add(out, record->cwd, text, NAMED_BY_FILE);
	if (text[0] != '/' && !str_equal(folder, record->cwd))
		add(out, folder, text, NAMED_BY_FILE);
}

/* The ending of a script in a language that imports its neighbours by name, or NULL. */
static const char *module_ending(const char *path)
{
	static const char *const endings[] = { ".py", ".tcl", ".pl", ".rb", ".lua", ".sh", NULL };
	const char *ending = strrchr(path, '.');

	return ending && str_in(ending, endings) ? ending : NULL;
}

static void add_neighbours(const char *folder, const char *ending, struct named_paths *out)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	/* In a shared folder such as /tmp, they are other people's. */
	if (stat(folder, &status) < 0 || (status.st_mode & S_ISVTX))
		return;
	dir_list(folder, MOST_NEIGHBOURS, &names, NULL);
	strv_foreach(name, &names)
		if (str_ends(name, ending))
			add(out, folder, name, NAMED_AS_NEIGHBOUR);
}

/* A line of a file list or of settings is short, or mostly paths and options. Prose is neither. */
static void add_listed_words(const char *text, struct strv *out)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, text, "\n");
	strv_foreach(line, &lines) {
		cleanup_strv struct strv words = { 0 };
		size_t telling = 0;

		strv_split(&words, line, SEPARATORS);
		strv_foreach(word, &words)
			telling += word[0] == '-' || strpbrk(word, "/.");
		if (words.count <= MOST_WORDS_IN_SETTING || 2 * telling >= words.count)
			strv_extend(out, &words);
	}
}

void mentions_in_file(const struct record *record, const struct timeline *timeline,
		      const char *path, struct named_paths *out, struct strv *sites)
{
	cleanup_free char *folder = path_dirname(path);
	cleanup_strv struct strv words = { 0 };
	cleanup_buf struct buf text = { 0 };
	const char *ending = module_ending(path);

	if (file_read(path, LARGEST_READ_FOR_MENTIONS, &text, NULL) < 0 ||
	    strlen(buf_str(&text)) != text.length)
		return;
	bool is_script = ending || str_starts(buf_str(&text), "#!") || str_ends(path, "akefile");

	if (is_script)
		strv_split(&words, buf_str(&text), SEPARATORS);
	else
		add_listed_words(buf_str(&text), &words);
	strv_foreach(word, &words)
		add_word(record, folder, word, is_script, out);
	if (is_script) {
		add_programs(record, &words, NAMED_BY_FILE, out);
		fixed_paths_find(buf_str(&text), record->workspace, timeline, sites);
	}
	if (ending)
		add_neighbours(folder, ending, out);
}
