#include "capture/secret/pieces.h"

#include <nettle/base64.h>

#include "base/text.h"
#include "capture/secret/carriers.h"
#include "capture/secret/names.h"

#define SHORTEST_ENCODED 12
#define LONGEST_ENCODED 256

/* "-----BEGIN KEY-----", "[default]" and "kind: Config" stand in many files that are no secret. */
static bool is_own_line(const char *line)
{
	const char *structure = strpbrk(line, ":={[#<");

	if (str_starts(line, "-----"))
		return false;
	return !structure || !structure[strspn(structure, "=")] ||
	       (strlen(structure) > 8 && strpbrk(structure, "0123456789"));
}

static void add_lines(const char *value, struct strv *pieces)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, value, "\r\n");
	strv_foreach(line, &lines) {
		cleanup_free char *trimmed = str_trimmed(line);

		if (is_own_line(trimmed))
			strv_push_unique(pieces, trimmed);
	}
}

/* The password in a connection string, the key in a JSON file, the token after "user:". */
static void add_inner_secrets(const char *value, struct strv *pieces)
{
	cleanup_strv struct strv words = { 0 };
	struct span span;

	for (const char *at = value; secret_find_any(at, strlen(at), TEXT_OF_COMMAND, &span);
	     at += span.start + span.length) {
		cleanup_free char *part = xstrndup(at + span.start, span.length);

		strv_push_unique(pieces, part);
	}
	cleanup_free char *unescaped = str_substitute(value, "\\n", "\n");

	strv_split(&words, unescaped, " \t\r\n:;,=\"'\\");
	strv_foreach(word, &words)
		if (value_looks_random(word, strlen(word)))
			strv_push_unique(pieces, word);
}

/*
 * Base64 encodes three bytes at a time, so a value inside a longer text, as in a Basic header, has
 * one of three encodings. Each lacks the few characters that depend on the bytes around it.
 */
static void add_base64(const char *value, struct strv *pieces)
{
	size_t length = strlen(value);

	for (size_t skip = 0; skip < 3 && length >= SHORTEST_ENCODED; skip++) {
		size_t whole = MIN_OF(length - skip, LONGEST_ENCODED) / 3 * 3;
		char *encoded = xcalloc(BASE64_ENCODE_RAW_LENGTH(whole) + 1, 1);

		base64_encode_raw(encoded, whole, (const uint8_t *)value + skip);
		strv_push_owned(pieces, encoded);
	}
}

void secret_pieces(const char *value, struct strv *pieces)
{
	bool has_lines = strchr(value, '\n');

	strv_push(pieces, value);
	if (has_lines)
		add_lines(value, pieces);
	else
		add_base64(value, pieces);
	add_inner_secrets(value, pieces);
}
