#include "capture/keep/content.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "capture/secret/carriers.h"

#define WINDOW MIB
/* Windows overlap by this much, so that no secret is split between two. */
#define OVERLAP (64 * KIB)

void entry_leave_out(struct entry *entry, const char *reason)
{
	entry->role = ROLE_IDENTITY;
	str_replace(&entry->reason, xstrdup(reason));
}

static const char *find_in_bytes(const struct secrets *secrets, const char *bytes, size_t length,
				 bool by_shape)
{
	const struct secret *known = secrets_find_in(secrets, bytes, length);
	struct span span;

	if (known)
		return known->name;
	return by_shape && !memchr(bytes, 0, length)
		       ? secret_find_any(bytes, length, TEXT_OF_FILE, &span)
		       : NULL;
}

const char *content_find_secret(const struct content *content, const struct secrets *secrets,
				uint64_t largest_by_shape)
{
	size_t size = (size_t)content->status.st_size;
	bool by_shape = size <= largest_by_shape;
	const char *found = secrets_name_of_file(secrets, &content->status);

	if (found)
		return found;
	if (content->bytes)
		return find_in_bytes(secrets, content->bytes, size, by_shape);
	if (!by_shape && secrets->count == 0)
		return NULL;
	cleanup_free char *window = xmalloc(MIN_OF(size, WINDOW));

	for (size_t at = 0; !found; at += WINDOW - OVERLAP) {
		ssize_t got = pread(content->fd, window, MIN_OF(size, WINDOW), (off_t)at);

		if (got < 0)
			return REASON_UNREADABLE;
		found = got > 0 ? find_in_bytes(secrets, window, (size_t)got, by_shape) : NULL;
		if (got == 0 || at + (size_t)got >= size)
			break;
	}
	return found;
}

const char *content_of_file_find_secret(const char *path, const struct secrets *secrets)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct content content = { .fd = fd };

	if (fd < 0 || fstat(fd, &content.status) < 0)
		return fd == -ENOENT ? NULL : REASON_UNREADABLE;
	return content_find_secret(&content, secrets, UINT64_MAX);
}

const char *content_of_entry_find_secret(const struct record *record, const struct entry *entry,
					 const struct secrets *secrets, struct map *searched)
{
	if (str_equal(entry->reason, REASON_SECRET))
		return "seen when it was recorded";
	struct map_entry *clean = map_add(searched, entry->digest.hex, NULL);
	size_t fingerprint = (size_t)secrets_fingerprint(secrets);

	if (clean->index == fingerprint)
		return NULL;
	cleanup_free char *path = record_kept_path(record, entry);
	const char *found = content_of_file_find_secret(path, secrets);

	if (!found && file_exists(path))
		clean->index = fingerprint;
	return found;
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

static void keep_content(struct store *store, const struct secrets *secrets,
			 const struct content *content, struct entry *entry)
{
	bool is_cacheable = secrets && !content->bytes && status_is_old_enough(&content->status);

	entry_set_status(entry, &content->status);
	const char *found = secrets ? content_find_secret(content, secrets, WINDOW) : NULL;

	if (found) {
		entry_leave_out(entry, str_equal(found, REASON_UNREADABLE) ? found : REASON_SECRET);
		return;
	}
	int r = add_to_store(store, content, &entry->digest);

	entry->role = ROLE_INPUT;
	str_replace(&entry->reason, NULL);
	if (is_cacheable && (r == 0 || r == -EDQUOT))
		digest_cache_put(
			store_digest_cache(store), content->fd, &content->status,
			&(struct cached_digest){ entry->digest, secrets_fingerprint(secrets) });
	if (r == -ESTALE)
		entry->digest = (struct digest){ 0 };
	if (r < 0)
		entry_leave_out(entry, r == -EDQUOT   ? "over the quota"
				       : r == -ESTALE ? "changed while it was copied"
						      : strerror(-r));
}

bool content_keep_known(struct store *store, const struct secrets *secrets,
			const struct stat *status, struct entry *entry)
{
	struct cached_digest cached;

	if (!S_ISREG(status->st_mode) ||
	    !digest_cache_get(store_digest_cache(store), status, &cached) ||
	    (secrets && cached.cleared_of != secrets_fingerprint(secrets)) ||
	    !store_add_shared(store, status, &cached.digest))
		return false;
	entry_set_status(entry, status);
	entry->digest = cached.digest;
	entry->role = ROLE_INPUT;
	str_replace(&entry->reason, NULL);
	return true;
}

void content_keep(struct store *store, const struct secrets *secrets, const struct content *content,
		  struct entry *entry)
{
	struct content present = { .fd = -1 };

	if (content) {
		if (content->bytes || !content_keep_known(store, secrets, &content->status, entry))
			keep_content(store, secrets, content, entry);
		return;
	}
	if (stat(entry->path, &present.status) == 0 &&
	    content_keep_known(store, secrets, &present.status, entry))
		return;
	cleanup_fd int fd = file_open_regular(entry->path, NULL);

	present.fd = fd;
	if (fd >= 0 && fstat(fd, &present.status) == 0)
		keep_content(store, secrets, &present, entry);
	else
		entry_leave_out(entry, REASON_UNREADABLE);
}
