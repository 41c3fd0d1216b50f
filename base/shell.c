/* Quoting and splitting words as a shell does. Declared in text.h. */
#include <ctype.h>

#include "base/text.h"

static bool needs_no_quotes(const char *word)
{
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_-+=:,./@%", *at))
			return false;
	return *word;
}

char *shell_quote(const char *word)
{
	if (needs_no_quotes(word))
		return xstrdup(word);

	cleanup_free char *printable = text_printable(word);

	if (str_equal(printable, word)) {
		cleanup_free char *inner = str_substitute(word, "'", "'\\''");

		return xasprintf("'%s'", inner);
	}
	cleanup_free char *doubled = str_substitute(word, "\\", "\\\\");
	cleanup_free char *guarded = str_substitute(doubled, "'", "\\'");
	cleanup_free char *escaped = text_printable(guarded);

	return xasprintf("$'%s'", escaped);
}

char *shell_join(const struct strv *words)
{
	cleanup_strv struct strv quoted = { 0 };

	strv_foreach(word, words)
		strv_push_owned(&quoted, shell_quote(word));
	return strv_join(&quoted, " ");
}

int shell_split(const char *command, struct strv *words, struct error *err)
{
	cleanup_buf struct buf word = { 0 };
	bool in_word = false;
	char quote = 0;

	for (const char *at = command; *at; at++) {
		if (!quote && isspace((unsigned char)*at)) {
			if (in_word)
				strv_push_owned(words, buf_take(&word));
			in_word = false;
			continue;
		}
		in_word = true;
		if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (*at == '\\' && at[1] &&
			 (!quote || (quote == '"' && strchr("\"\\$", at[1]))))
			buf_add_char(&word, *++at);
		else
			buf_add_char(&word, *at);
	}
	if (quote)
		return error_say(err, EINVAL, "the quote %c is never closed in: %s", quote,
				 command);
	if (in_word)
		strv_push_owned(words, buf_take(&word));
	return 0;
}
