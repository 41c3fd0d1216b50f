#include "capture/secret/secrets.h"

#include <ctype.h>

#include "base/map.h"
#include "base/text.h"
#include "capture/secret/carriers.h"
#include "capture/secret/pieces.h"
#include "capture/secret/spelling.h"

#define BYTE_PAIRS 65536

/* Where a secret stands in some bytes. Without `secret`, where one may be starting. */
struct sighting {
	const struct secret *secret;
	struct span span;
};

static unsigned pair_of(unsigned char first, unsigned char second)
{
	return (unsigned)first << 8 | second;
}

static void allow_start(struct secrets *secrets, unsigned char first, unsigned char second)
{
	secrets->starts[pair_of(first, second) / 8] |= (uint8_t)(1U << second % 8);
}

static void note_starts(struct secrets *secrets, const char *text)
{
	if (!secrets->starts)
		secrets->starts = xcalloc(BYTE_PAIRS / 8, 1);
	allow_start(secrets, text[0], text[1]);
	allow_start(secrets, text[0], '\r');
	for (const char *lead = SPELLING_LEADS; *lead; lead++)
		allow_start(secrets, text[0], *lead);
	for (unsigned second = 0; !isalnum((unsigned char)text[0]) && second < 256; second++) {
		allow_start(secrets, text[0], second);
		for (const char *lead = SPELLING_LEADS; *lead; lead++)
			allow_start(secrets, *lead, second);
	}
}

static void add_piece(struct secrets *secrets, const char *text)
{
	struct secret_piece piece = { xstrdup(text), secrets->count - 1 };
	struct secret_piece *slot = vec_push(&secrets->pieces, piece);
	size_t length = strlen(text);
	/* Of two equal texts, the one that is a whole value can be revealed again. */
	bool is_whole = str_equal(text, secrets->items[piece.secret].value);

	for (; slot > secrets->pieces.items; slot--) {
		bool other_is_whole =
			str_equal(slot[-1].text, secrets->items[slot[-1].secret].value);

		if (strlen(slot[-1].text) >= length + (is_whole && !other_is_whole))
			break;
		*slot = slot[-1];
	}
	*slot = piece;
	note_starts(secrets, text);
}

void secrets_add(struct secrets *secrets, const char *name, const char *value, size_t length)
{
	cleanup_free char *untrimmed = xstrndup(value, length);
	cleanup_strv struct strv pieces = { 0 };

	vec_foreach(secret, secrets)
		if (str_equal(secret->name, name) && str_equal(secret->untrimmed, untrimmed))
			return;
	struct secret *secret =
		vec_push(secrets, { .name = xstrdup(name),
				    .value = str_trimmed(untrimmed),
				    .placeholder = xasprintf("<secret:%s>", name) });

	secret->untrimmed = take_ptr(untrimmed);
	secret_pieces(secret->value, &pieces);
	strv_foreach(piece, &pieces)
		if (strlen(piece) >= SHORTEST_SOUGHT_SECRET)
			add_piece(secrets, piece);
}

void secrets_add_all(struct secrets *secrets, const struct secrets *more)
{
	vec_foreach(secret, more)
		secrets_add(secrets, secret->name, secret->untrimmed, strlen(secret->untrimmed));
}

void secrets_list_names(const struct secrets *secrets, struct strv *names)
{
	vec_foreach(secret, secrets)
		strv_push_unique(names, secret->name);
}

void secrets_named_in(const char *text, struct strv *names)
{
	for (const char *at = text; (at = strstr(at, "<secret:"));) {
		at = strchr(at, ':') + 1;
		cleanup_free char *name = xstrndup(at, strcspn(at, ">"));

		strv_push_unique(names, name);
	}
}

uint64_t secrets_fingerprint(const struct secrets *secrets)
{
	uint64_t sum = 0;

	vec_foreach(secret, secrets)
		sum += hash_bytes(secret->value, strlen(secret->value));
	vec_foreach(file, &secrets->files)
		sum += hash_bytes(&file->inode, sizeof(file->inode));
	return sum | 1;
}

void secrets_release(struct secrets *secrets)
{
	vec_foreach(secret, secrets) {
		free(secret->name);
		free(secret->value);
		free(secret->untrimmed);
		free(secret->placeholder);
	}
	vec_foreach(piece, &secrets->pieces)
		free(piece->text);
	vec_foreach(file, &secrets->files)
		free(file->name);
	vec_release(secrets);
	vec_release(&secrets->pieces);
	vec_release(&secrets->files);
	free(take_ptr(secrets->starts));
}

const char *secrets_name_of_file(const struct secrets *secrets, const struct stat *status)
{
	vec_foreach(file, &secrets->files)
		if (file->device == status->st_dev && file->inode == status->st_ino)
			return file->name;
	return NULL;
}

static bool may_start(const struct secrets *secrets, const char *at)
{
	unsigned pair = pair_of(at[0], at[1]);

	return secrets->starts[pair / 8] & 1U << pair % 8;
}

/* Looks from `from` on. Unless `is_last`, it also stops where the bytes may end within a secret. */
static bool find_next(const struct secrets *secrets, const char *bytes, size_t length, size_t from,
		      bool is_last, struct sighting *ret)
{
	for (size_t at = from; at < length && secrets->starts; at++) {
		if (at + 1 < length && !may_start(secrets, bytes + at))
			continue;
		vec_foreach(piece, &secrets->pieces) {
			if (piece->text[0] != bytes[at] && isalnum((unsigned char)piece->text[0]))
				continue;
			enum spelling_result result = spelling_match(
				piece->text, bytes + at, length - at, is_last, &ret->span.length);

			if (result == SPELLING_DIFFERS)
				continue;
			ret->secret =
				result == SPELLING_MATCHES ? &secrets->items[piece->secret] : NULL;
			ret->span.start = at;
			return true;
		}
	}
	return false;
}

static bool is_exact(const struct sighting *sighting, const char *bytes)
{
	const char *value = sighting->secret->value;

	return sighting->span.length == strlen(value) &&
	       memcmp(bytes + sighting->span.start, value, sighting->span.length) == 0;
}

const struct secret *secrets_find_in(const struct secrets *secrets, const char *bytes,
				     size_t length)
{
	struct sighting sighting;

	return find_next(secrets, bytes, length, 0, true, &sighting) ? sighting.secret : NULL;
}

bool secrets_find_altered(const struct secrets *secrets, const char *text, struct span *ret)
{
	struct sighting sighting;

	for (size_t at = 0; find_next(secrets, text, strlen(text), at, true, &sighting);
	     at = sighting.span.start + sighting.span.length) {
		*ret = sighting.span;
		if (sighting.secret && !is_exact(&sighting, text))
			return true;
	}
	return false;
}

bool secrets_hide_stream(const struct secrets *secrets, struct buf *pending, bool is_last,
			 struct buf *out)
{
	const char *bytes = buf_str(pending);
	size_t decided = pending->length;
	bool is_reversible = true;
	struct sighting sighting;
	size_t at = 0;

	while (find_next(secrets, bytes, pending->length, at, is_last, &sighting)) {
		if (!sighting.secret) {
			decided = sighting.span.start;
			break;
		}
		buf_add(out, bytes + at, sighting.span.start - at);
		buf_add_str(out, sighting.secret->placeholder);
		is_reversible &= is_exact(&sighting, bytes);
		at = sighting.span.start + sighting.span.length;
	}
	buf_add(out, bytes + at, decided - at);
	buf_drop_front(pending, decided);
	return is_reversible;
}

char *secrets_hide(const struct secrets *secrets, const char *text)
{
	cleanup_buf struct buf pending = { 0 };
	struct buf out = { 0 };

	if (secrets->count == 0)
		return xstrdup(text);
	buf_add_str(&pending, text);
	secrets_hide_stream(secrets, &pending, true, &out);
	return buf_take(&out);
}

/* A variable's own secret goes under its own name, however short it is. */
static char *hide_entry(const struct secrets *secrets, const char *text)
{
	cleanup_free char *name = env_entry_name(text);
	const char *value = env_entry_value(text);
	struct span span;

	vec_foreach(secret, secrets) {
		const char *suffix = value ? str_after(secret->name, name) : NULL;

		if (str_equal(suffix, "") && str_equal(value, secret->untrimmed))
			return xasprintf("%s=%s", name, secret->placeholder);
		if (str_equal(suffix, "." CARRIED_KIND) &&
		    strlen(secret->value) < SHORTEST_SOUGHT_SECRET &&
		    secret_find_any(value, strlen(value), TEXT_OF_COMMAND, &span))
			return xasprintf("%s=%.*s%s%s", name, (int)span.start, value,
					 secret->placeholder, value + span.start + span.length);
	}
	return secrets_hide(secrets, text);
}

void secrets_hide_all(const struct secrets *secrets, const struct strv *texts, struct strv *out)
{
	strv_foreach(text, texts)
		strv_push_owned(out,
				secrets->count > 0 ? hide_entry(secrets, text) : xstrdup(text));
}

void secrets_reveal_bytes(const struct secrets *secrets, struct buf *bytes)
{
	vec_foreach(secret, secrets) {
		size_t size = strlen(secret->placeholder);
		const char *from = buf_str(bytes);
		const char *end = from + bytes->length;
		struct buf out = { 0 };

		for (const char *at;
		     (at = memmem(from, (size_t)(end - from), secret->placeholder, size));
		     from = at + size) {
			buf_add(&out, from, (size_t)(at - from));
			buf_add_str(&out, secret->value);
		}
		buf_add(&out, from, (size_t)(end - from));
		buf_release(bytes);
		*bytes = out;
	}
}

static char *reveal_entry(const struct secrets *secrets, const char *text)
{
	cleanup_free char *name = env_entry_name(text);
	struct buf bytes = { 0 };

	vec_foreach(secret, secrets)
		if (str_equal(name, secret->name) &&
		    str_equal(env_entry_value(text), secret->placeholder))
			return xasprintf("%s=%s", name, secret->untrimmed);
	buf_add_str(&bytes, text);
	secrets_reveal_bytes(secrets, &bytes);
	return buf_take(&bytes);
}

void secrets_reveal_all(const struct secrets *secrets, const struct strv *texts, struct strv *out)
{
	strv_foreach(text, texts)
		strv_push_owned(out, reveal_entry(secrets, text));
}
