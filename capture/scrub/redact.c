#include "capture/scrub/redact.h"

#include <fcntl.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/secret/mask.h"
#include "capture/secret/sink.h"

#define WINDOW MIB
/* Windows overlap by this much, so that no secret is split between two. */
#define OVERLAP (64 * KIB)
#define JSON_LIMIT (256 * MIB)

/* Everything is masked, and no variable spares a token. */
static const struct record strictest = { .carriers_masked = true };

int redact_is_needed(const struct secrets *secrets, const char *path, struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);
	cleanup_free char *window = xmalloc(WINDOW);
	ssize_t got = WINDOW;

	if (fd < 0)
		return fd;
	for (off_t at = 0; got == WINDOW; at += WINDOW - OVERLAP) {
		got = pread(fd, window, WINDOW, at);
		if (got < 0)
			return error_set(err, errno, "cannot read %s", path);
		if (secrets_find_in(secrets, window, (size_t)got) ||
		    mask_bytes(&strictest, window, (size_t)got, WINDOW))
			return true;
	}
	return false;
}

static int copy_status(const char *from, const char *to, struct error *err)
{
	struct stat status;

	if (stat(from, &status) < 0 || chmod(to, status.st_mode & 0777) < 0 ||
	    utimensat(AT_FDCWD, to, (struct timespec[]){ status.st_atim, status.st_mtim }, 0) < 0)
		return error_set(err, errno, "cannot write %s", to);
	return true;
}

static int link_or_copy(const char *from, const char *to, struct error *err)
{
	return !to || link(from, to) == 0 ? 0 : tree_copy(from, to, err);
}

int redact_file(const struct secrets *secrets, const char *from, const char *to, struct error *err)
{
	int r = redact_is_needed(secrets, from, err);

	if (r < 0 || !to)
		return r;
	if (!r)
		return link_or_copy(from, to, err);
	cleanup_fd int fd = file_open_regular(from, err);
	struct sink sink;

	if (fd < 0 || (r = sink_open(&sink, to, secrets, err)) < 0)
		return fd < 0 ? fd : r;
	bool is_whole = sink_copy(&sink, fd, 0, UINT64_MAX);

	r = sink_close(&sink);
	if (r == 0)
		r = is_whole ? mask_file(&strictest, to) : -EIO;
	return r < 0 ? error_set(err, -r, "cannot rewrite %s", from) : copy_status(from, to, err);
}

/* Returns a new value, and leaves `value` as it is. */
static json_t *redact_value(const struct secrets *secrets, json_t *value)
{
	cleanup_free char *text = json_to_bytes(value);
	json_t *copy = json_copy(value);
	const char *key;
	json_t *child;
	size_t index;

	if (text) {
		cleanup_free char *hidden = secrets_hide(secrets, text);

		mask_bytes(&strictest, hidden, strlen(hidden), SIZE_MAX);
		if (str_equal(hidden, text))
			return copy;
		json_decref(copy);
		return json_bytes(hidden);
	}
	json_object_foreach(value, key, child)
		json_set(copy, key, redact_value(secrets, child));
	json_array_foreach(value, index, child)
		json_array_set_new(copy, index, redact_value(secrets, child));
	return copy;
}

int redact_json_file(const struct secrets *secrets, const char *from, const char *to,
		     struct error *err)
{
	cleanup_json json_t *json = NULL;
	int r = redact_is_needed(secrets, from, err);

	if (r <= 0)
		return r < 0 ? r : link_or_copy(from, to, err);
	if (json_read_file(from, JSON_LIMIT, &json, NULL) < 0)
		return redact_file(secrets, from, to, err);
	cleanup_json json_t *redacted = redact_value(secrets, json);

	if (json_equal(json, redacted))
		return link_or_copy(from, to, err);
	if (!to)
		return true;
	r = json_publish_file(to, redacted, err);
	return r < 0 ? r : copy_status(from, to, err);
}
