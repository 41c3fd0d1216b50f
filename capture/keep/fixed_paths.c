#include "capture/keep/fixed_paths.h"

#include <ctype.h>
#include <limits.h>

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"

#define MOST_PATHS 256
#define MOST_NAMES 256
#define MOST_VARIABLES 256
#define COMMAND_ENDS "\n;|&(`"
#define WORD_ENDS " \t\r<>)," COMMAND_ENDS

struct reading {
	struct strv variables; /* NAME=/path, for env_get */
	struct strv paths;
	struct strv shared; /* those among them that it does not begin by overwriting */
	bool at_start;	    /* of a command */
	bool command_reads;
	const char *redirection; /* the one before the next word, or NULL */
};

/* The word with a leading $NAME or ${NAME} filled in, if the script has set that to a path. */
static char *expand(const struct strv *variables, const char *word)
{
	const char *start = word + strspn(word, "${");
	const char *rest = start;

	while (isalnum((unsigned char)*rest) || *rest == '_')
		rest++;
	cleanup_free char *name = xstrndup(start, (size_t)(rest - start));
	const char *value = word[0] == '$' ? env_get(variables, name) : NULL;

	if (!value || strlen(value) >= PATH_MAX)
		return xstrdup(word);
	return xasprintf("%s%s", value, rest + (*rest == '}'));
}

/* Its first use decides. */
static void add(struct reading *reading, const char *path, bool may_overwrite)
{
	if (path[0] != '/' || reading->paths.count >= MOST_PATHS ||
	    strv_contains(&reading->paths, path))
		return;
	strv_push(&reading->paths, path);
	if (!may_overwrite)
		strv_push(&reading->shared, path);
}

static void read_word(struct reading *reading, const char *word)
{
	static const char *const preludes[] = { "if",	 "elif",   "then",  "else",	"do", "!",
						"while", "export", "local", "readonly", NULL };
	static const char *const readers[] = { "[",  "[[",    "test", "cat",	"wc",
					       "ls", "flock", ".",    "source", NULL };
	const char *value = env_entry_value(word);
	cleanup_free char *name = env_entry_name(word);
	cleanup_free char *path = expand(&reading->variables, value ? value : word);

	if (reading->at_start && value) {
		if (path[0] == '/' && reading->variables.count < MOST_VARIABLES)
			env_set(&reading->variables, name, path);
		return;
	}
	if (reading->at_start && !str_in(word, preludes)) {
		reading->at_start = false;
		reading->command_reads = str_in(word, readers);
	}
	add(reading, path,
	    reading->redirection ? str_equal(reading->redirection, ">") : !reading->command_reads);
}

static void read_script(struct reading *reading, const char *script)
{
	cleanup_buf struct buf word = { 0 };

	for (const char *at = script;; at++) {
		if (*at && !strchr(WORD_ENDS, *at)) {
			if (*at != '"' && *at != '\'')
				buf_add_char(&word, *at);
			continue;
		}
		if (word.length > 0) {
			read_word(reading, word.data);
			buf_set_length(&word, 0);
			reading->redirection = NULL;
		}
		if (!*at)
			break;
		if (*at == '<' || *at == '>')
			reading->redirection = *at == '<' ? "<" : reading->redirection ? ">>" : ">";
		reading->at_start |= strchr(COMMAND_ENDS, *at) != NULL;
	}
	/* A program that the script starts may find its way there through the variable. */
	strv_foreach(variable, &reading->variables)
		add(reading, env_entry_value(variable), true);
}

/* An empty file is a lock or a flag: neither an input nor evidence. */
static enum origin origin_of_contents(const struct timeline *timeline, const char *path)
{
	cleanup_free char *real = path_resolve(path);
	struct stat status;
	enum origin origin = timeline_origin(timeline, real, &status);

	return origin != ORIGIN_MISSING && S_ISREG(status.st_mode) && status.st_size > 0
		       ? origin
		       : ORIGIN_MISSING;
}

static bool is_output(const struct reading *reading, const struct timeline *timeline,
		      const char *path)
{
	enum origin origin = origin_of_contents(timeline, path);

	return (origin == ORIGIN_CREATED || origin == ORIGIN_CHANGED) &&
	       !strv_contains(&reading->shared, path);
}

static void add_outputs_in(const struct reading *reading, const struct timeline *timeline,
			   const char *folder, struct strv *out)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	/* In a shared folder such as /tmp, they are other people's. */
	if (strv_contains(&reading->shared, folder) || stat(folder, &status) < 0 ||
	    (status.st_mode & S_ISVTX))
		return;
	dir_list(folder, MOST_NAMES, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder, name);

		if (is_output(reading, timeline, path))
			strv_push(out, path);
	}
}

void fixed_paths_find(const char *script, const char *workspace, const struct timeline *timeline,
		      struct strv *out)
{
	struct reading reading = { .at_start = true };

	read_script(&reading, script);
	strv_foreach(path, &reading.paths) {
		if (path_under(path, workspace) || path_is_system(path) || str_equal(path, "/"))
			continue;
		if (origin_of_contents(timeline, path) == ORIGIN_BEFORE ||
		    is_output(&reading, timeline, path))
			strv_push(out, path);
		else
			add_outputs_in(&reading, timeline, path, out);
	}
	strv_release(&reading.variables);
	strv_release(&reading.paths);
	strv_release(&reading.shared);
}
