/*
 * The secrets of one run. Wherever a record would hold one, it holds "<secret:NAME>" instead.
 * NAME is the variable's, with ".password" or ".token" if the secret is only part of its value.
 * A secret found in argv alone is REFAIL_SECRET_1, and so on.
 */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* A shorter value is hidden in its own variable only: elsewhere it is likely a coincidence. */
#define SHORTEST_SOUGHT_SECRET 6

struct secret {
	char *name;
	char *value;
	char *placeholder;
};

/* The longest value first, so that one which contains another is hidden whole. */
struct secrets {
	VEC_OF(struct secret);
};

#define cleanup_secrets cleanup(secrets_release)

/* `plain` and `withheld` name variables that are not, and that are, secret whatever they hold. */
void secrets_find(const struct strv *argv, const struct strv *env, const struct strv *plain,
		  const struct strv *withheld, struct secrets *out);
/* Takes the values for a record's list of names from `env`, and appends those it lacks to
 * `missing`. */
void secrets_recover(const struct strv *names, const struct strv *env, struct secrets *out,
		     struct strv *missing);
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
/* The first secret that these bytes contain, or NULL. */
const struct secret *secrets_find_in(const struct secrets *secrets, const char *bytes,
				     size_t length);

/*
 * For a stream: appends `pending` to `out` with its secrets hidden. Unless `is_last`, a tail that
 * could be the start of a secret stays in `pending` for the next call.
 */
void secrets_hide_stream(const struct secrets *secrets, struct buf *pending, bool is_last,
			 struct buf *out);
