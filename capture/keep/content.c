#include "capture/keep/content.h"

#include "base/file.h"
#include "capture/keep/digest_cache.h"
#include "capture/secret/shapes.h"

#define WINDOW MIB
/* Windows overlap by this much, so that no secret is split between two. */
#define OVERLAP (64 * KIB)

void entry_leave_out(struct entry *entry, const char *reason)
{
	entry->role = ROLE_IDENTITY;
	str_replace(&entry->reason, xstrdup(reason));
}

static bool bytes_hold_secret(const struct secrets *secrets, const char *bytes, size_t length,
			      bool is_text)
{
	struct span span;

	return secrets_find_in(secrets, bytes, length) ||
	       (is_text && secret_find_token(bytes, length, &span));
}

/* The run's own secrets are sought everywhere; tokens known only by shape, in small text files. */
static bool holds_secret(const struct secrets *secrets, const struct content *content)
{
	size_t size = (size_t)content->status.st_size;

	if (content->bytes)
		return bytes_hold_secret(secrets, content->bytes, size,
					 !memchr(content->bytes, 0, size));
	if (size > WINDOW && secrets->count == 0)
		return false;
	cleanup_free char *window = xmalloc(MIN_OF(size, WINDOW));

	for (size_t at = 0;; at += WINDOW - OVERLAP) {
		ssize_t got = pread(content->fd, window, MIN_OF(size, WINDOW), (off_t)at);

		if (got <= 0)
			return false;
		if (bytes_hold_secret(secrets, window, (size_t)got,
				      size <= WINDOW && !memchr(window, 0, (size_t)got)))
			return true;
		if (at + (size_t)got >= size)
			return false;
	}
}

static int add_to_store(struct store *store, const struct content *content, struct digest *digest)
{
	if (content->bytes) {
		*digest = digest_of_bytes(content->bytes, (size_t)content->status.st_size);
		return store_add_bytes(store, content->bytes, &content->status, digest);
	}
	int r = digest_cached(content->fd, &content->status, digest);

	return r < 0 ? r : store_add_file(store, content->fd, &content->status, digest);
}

void content_keep(struct store *store, const struct secrets *secrets, const struct content *content,
		  struct entry *entry)
{
	entry_set_status(entry, &content->status);
	if (secrets && holds_secret(secrets, content)) {
		entry_leave_out(entry, "holds a secret");
		return;
	}
	int r = add_to_store(store, content, &entry->digest);

	entry->role = ROLE_INPUT;
	str_replace(&entry->reason, NULL);
	if (r == -ESTALE)
		entry->digest = (struct digest){ 0 };
	if (r < 0)
		entry_leave_out(entry, r == -EDQUOT   ? "over the quota"
				       : r == -ESTALE ? "changed while it was copied"
						      : strerror(-r));
}

void content_keep_present(struct store *store, const struct secrets *secrets, struct entry *entry)
{
	cleanup_fd int fd = file_open_regular(entry->path, NULL);
	struct content content = { .fd = fd };

	if (fd < 0 || fstat(fd, &content.status) < 0)
		entry_leave_out(entry, "unreadable");
	else
		content_keep(store, secrets, &content, entry);
}
