/*
 * The secrets of one run. Wherever a record would hold one, it holds "<secret:NAME>" instead.
 * NAME is the variable's, with ".password" or ".token" if the secret is only part of its value, and
 * with ".file" if it is the contents of the file that the variable names. A secret found in argv
 * alone is REFAIL_SECRET_1, and so on.
 */
#pragma once

#include <sys/stat.h>

#include "base/buf.h"
#include "base/strv.h"
#include "capture/secret/shapes.h"

/* A shorter value is hidden in its own variable only: elsewhere it is likely a coincidence. */
#define SHORTEST_SOUGHT_SECRET 6
#define SECRET_FILE_SUFFIX ".file"

struct secret {
	char *name;
	char *value;	 /* without blanks and line ends around it */
	char *untrimmed; /* what its own variable holds */
	char *placeholder;
};

/* A text that gives a secret away: its value, or a line or a part of that. */
struct secret_piece {
	char *text;
	size_t secret; /* index */
};

struct secret_file {
	char *name;
	dev_t device;
	ino_t inode;
};

struct secrets {
	VEC_OF(struct secret);
	struct {
		VEC_OF(struct secret_piece); /* the longest first, so that it is hidden whole */
	} pieces;
	uint8_t *starts; /* a bit for each pair of bytes with which a piece can start */
	struct {
		VEC_OF(struct secret_file);
	} files;
};

#define cleanup_secrets cleanup(secrets_release)

/* Does nothing if it has this name with this value already. */
void secrets_add(struct secrets *secrets, const char *name, const char *value, size_t length);
/* Adds the values of `more`, but not its files. */
void secrets_add_all(struct secrets *secrets, const struct secrets *more);
/* Adds those that `names` lacks. */
void secrets_list_names(const struct secrets *secrets, struct strv *names);
/* Adds to `names` those that the placeholders in `text` stand for. */
void secrets_named_in(const char *text, struct strv *names);
/* Equal for equal sets of values, and never 0. It must not leave the machine. */
uint64_t secrets_fingerprint(const struct secrets *secrets);
void secrets_release(struct secrets *secrets);

ALLOCATES char *secrets_hide(const struct secrets *secrets, const char *text);
/* Appends each string with its secrets hidden. It knows NAME=value entries for what they are. */
void secrets_hide_all(const struct secrets *secrets, const struct strv *texts, struct strv *out);
void secrets_reveal_all(const struct secrets *secrets, const struct strv *texts, struct strv *out);
void secrets_reveal_bytes(const struct secrets *secrets, struct buf *bytes);

/* The first secret that these bytes give away, or NULL. */
const struct secret *secrets_find_in(const struct secrets *secrets, const char *bytes,
				     size_t length);
/* The first place where one is quoted or only in part, so that its placeholder cannot restore it.
 */
bool secrets_find_altered(const struct secrets *secrets, const char *text, struct span *ret);
/* The name under which the file with this status is secret, or NULL. */
const char *secrets_name_of_file(const struct secrets *secrets, const struct stat *status);

/*
 * For a stream: appends `pending` to `out` with its secrets hidden. Unless `is_last`, a tail that
 * could be the start of a secret stays in `pending` for the next call. Returns whether revealing
 * them would give back the same bytes.
 */
bool secrets_hide_stream(const struct secrets *secrets, struct buf *pending, bool is_last,
			 struct buf *out);
