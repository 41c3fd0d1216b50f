#include "capture/keep/fixed_paths.h"

#include <ctype.h>
#include <limits.h>

#include "base/map.h"
#include "base/text.h"

#define MOST_VARIABLES 256
#define COMMAND_ENDS "\n;|&(`"
#define WORD_ENDS " \t\r<>)," COMMAND_ENDS

struct reading {
	struct strv variables; /* NAME=/path, for env_get */
	struct map seen;
	bool at_start; /* of a command */
	bool command_reads;
	const char *redirection; /* the one before the next word, or NULL */
	struct strv *out;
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

static void read_word(struct reading *reading, const char *word)
{
	static const char *const preludes[] = { "if",	 "elif",   "then",  "else",	"do", "!",
						"while", "export", "local", "readonly", NULL };
	static const char *const readers[] = { "[",  "[[",    "test", "cat",	"wc",
					       "ls", "flock", ".",    "source", NULL };
	const char *value = env_entry_value(word);
	cleanup_free char *name = env_entry_name(word);
	cleanup_free char *path = expand(&reading->variables, value ? value : word);
	bool is_new;

	if (reading->at_start && value) {
		if (path[0] == '/' && reading->variables.count < MOST_VARIABLES)
			env_set(&reading->variables, name, path);
		return;
	}
	if (reading->at_start && !str_in(word, preludes)) {
		reading->at_start = false;
		reading->command_reads = str_in(word, readers);
	}
	if (path[0] != '/')
		return;
	map_add(&reading->seen, path, &is_new);
	if (is_new &&
	    (reading->redirection ? str_equal(reading->redirection, ">") : !reading->command_reads))
		strv_push(reading->out, path);
}

void fixed_paths_overwritten(const char *script, struct strv *out)
{
	struct reading reading = { .at_start = true, .out = out };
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
		if (!map_find(&reading.seen, env_entry_value(variable)))
			strv_push(out, env_entry_value(variable));
	strv_release(&reading.variables);
	map_release(&reading.seen);
}
