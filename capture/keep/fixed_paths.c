#include "capture/keep/fixed_paths.h"

#include <ctype.h>
#include <limits.h>

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

#define MOST_PATHS 1024
#define MOST_VARIABLES 256
#define COMMAND_ENDS "\n;|&(`"
#define WORD_ENDS " \t\r<>)," COMMAND_ENDS

struct reading {
	struct strv variables; /* NAME=/path, for env_get */
	struct map seen;
	bool at_start; /* of a command */
	bool command_reads;
	const char *redirection; /* the one before the next word, or NULL */
	const char *workspace;
	struct named_paths *out;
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
	bool is_new;

	if (path[0] != '/' || path_under(path, reading->workspace) ||
	    reading->seen.count >= MOST_PATHS)
		return;
	map_add(&reading->seen, path, &is_new);
	if (is_new)
		vec_push(reading->out,
			 (struct named_path){ .path = xstrdup(path),
					      .by = may_overwrite ? NAMED_AS_SITES_OUTPUT
								  : NAMED_AS_SITES });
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

void fixed_paths_find(const char *script, const char *workspace, struct named_paths *out)
{
	struct reading reading = { .at_start = true, .workspace = workspace, .out = out };
	cleanup_buf struct buf word = { 0 };

	for (const char *at = script;; at++) {
		if (*at && !strchr(WORD_ENDS, *at)) {
			if (*at != '"' && *at != '\'')
				buf_add_char(&word, *at);
			continue;
		}
		if (word.length > 0) {
			read_word(&reading, word.data);
			buf_set_length(&word, 0);
			reading.redirection = NULL;
		}
		if (!*at)
			break;
		if (*at == '<' || *at == '>')
			reading.redirection = *at == '<' ? "<" : reading.redirection ? ">>" : ">";
		reading.at_start |= strchr(COMMAND_ENDS, *at) != NULL;
	}
	/* A program that the script starts may find its way there through the variable. */
	strv_foreach(variable, &reading.variables)
		add(&reading, env_entry_value(variable), true);
	strv_release(&reading.variables);
	map_release(&reading.seen);
}
