/* Secrets that the text around them gives away: "password=…", a header, a URL with a login. */
#pragma once

#include "capture/secret/shapes.h"

/* Between the words of an argv that is searched as one text. A value after it is a whole word. */
#define ARGUMENT_SEPARATOR "\x1f"

/* The same words are less and less likely to mean a secret in these places. */
enum text_source {
	TEXT_OF_COMMAND, /* an argument, or the value of a variable */
	TEXT_OF_LOG,
	TEXT_OF_FILE,
};

#define CARRIED_KIND "password"

/* The first carried secret from `from` on. The bytes before that still count as its context. */
bool secret_find_carried(const char *bytes, size_t length, size_t from, enum text_source source,
			 struct span *ret);
/* The first secret that is carried, or is a token. Returns its kind, or NULL. */
const char *secret_find_any(const char *bytes, size_t length, enum text_source source,
			    struct span *ret);
