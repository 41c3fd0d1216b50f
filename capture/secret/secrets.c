#include "capture/secret/secrets.h"

#include "base/map.h"
#include "base/text.h"
#include "capture/secret/shapes.h"

static void add(struct secrets *secrets, const char *name, const char *value, size_t length)
{
	struct secret secret = { .name = xstrdup(name),
				 .value = xstrndup(value, length),
				 .placeholder = xasprintf("<secret:%s>", name) };
	struct secret *slot = vec_push(secrets, secret);

	for (; slot > secrets->items && strlen(slot[-1].value) < length; slot--)
		*slot = slot[-1];
	*slot = secret;
}

static const struct secret *named(const struct secrets *secrets, const char *name)
{
	vec_foreach(secret, secrets)
		if (str_equal(secret->name, name))
			return secret;
	return NULL;
}

/* Finds a secret within a longer text, and says what to call that part. */
static const char *find_part(const char *text, struct span *ret)
{
	const char *part = secret_find_url_password(text, ret) ? "password" : NULL;
	struct span other;

	/* The earliest, since callers go on from its end. */
	if (secret_find_token(text, strlen(text), &other) && (!part || other.start < ret->start)) {
		*ret = other;
		part = "token";
	}
	if (secret_find_announced(text, SHORTEST_SOUGHT_SECRET, &other) &&
	    (!part || other.start + other.length <= ret->start)) {
		*ret = other;
		part = "password";
	}
	return part;
}

static void find_in_variable(struct secrets *secrets, const char *name, const char *value)
{
	struct span span;
	struct span unused;
	const char *part = find_part(value, &span);

	if (!part)
		return;
	const char *rest = value + span.start + span.length;

	if (span.length == strlen(value) || find_part(rest, &unused)) {
		add(secrets, name, value, strlen(value));
		return;
	}
	cleanup_free char *part_name = xasprintf("%s.%s", name, part);

	add(secrets, part_name, value + span.start, span.length);
}

static void add_argument(struct secrets *secrets, const char *value, size_t length, size_t *count)
{
	if (length < SHORTEST_SOUGHT_SECRET || secrets_find_in(secrets, value, length))
		return;
	cleanup_free char *name = xasprintf("REFAIL_SECRET_%zu", ++*count);

	add(secrets, name, value, length);
}

/* In `sh -c 'PASSWORD=x ./test'`, the value ends at the blank. */
static bool is_shell_script(const char *before, const char *word)
{
	return str_starts(before, "-") && str_ends(before, "c") && !str_starts(word, "-") &&
	       strchr(word, ' ');
}

static void find_in_arguments(struct secrets *secrets, const struct strv *argv,
			      const struct strv *plain)
{
	size_t count = 0;

	for (size_t i = 1; i < argv->count && argv->items[i]; i++) {
		const char *word = argv->items[i];
		const char *value = env_entry_value(word);
		cleanup_free char *name = env_entry_name(word);
		struct span span;

		if (!value && str_starts(word, "--") && argv->items[i + 1] &&
		    argv->items[i + 1][0] != '-')
			value = argv->items[i + 1];
		if (strv_contains(plain, name + strspn(name, "-+")))
			continue;
		if (value && !is_shell_script(argv->items[i - 1], word) &&
		    !strpbrk(name, " \t\n") && secret_by_name(name, value))
			add_argument(secrets, value, strlen(value), &count);
		for (; find_part(word, &span); word += span.start + span.length)
			add_argument(secrets, word + span.start, span.length, &count);
	}
}

void secrets_find(const struct strv *argv, const struct strv *env, const struct strv *plain,
		  const struct strv *withheld, struct secrets *out)
{
	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);
		const char *value = env_entry_value(entry);

		if (!value || !*value || strv_contains(plain, name))
			continue;
		if (strv_contains(withheld, name) || secret_by_name(name, value))
			add(out, name, value, strlen(value));
		else
			find_in_variable(out, name, value);
	}
	find_in_arguments(out, argv, plain);
}

void secrets_recover(const struct strv *names, const struct strv *env, struct secrets *out,
		     struct strv *missing)
{
	strv_foreach(name, names) {
		cleanup_free char *variable = xstrndup(name, strcspn(name, "."));
		const char *whole = env_get(env, name);
		const char *around = env_get(env, variable);
		struct span span;

		if (whole && *whole)
			add(out, name, whole, strlen(whole));
		else if (around && find_part(around, &span))
			add(out, name, around + span.start, span.length);
		else
			strv_push(missing, name);
	}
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
	return sum | 1;
}

void secrets_release(struct secrets *secrets)
{
	vec_foreach(secret, secrets) {
		free(secret->name);
		free(secret->value);
		free(secret->placeholder);
	}
	vec_release(secrets);
}

static bool is_sought(const struct secret *secret)
{
	return strlen(secret->value) >= SHORTEST_SOUGHT_SECRET;
}

static const struct secret *earliest(const struct secrets *secrets, const char *bytes,
				     size_t length, const char **ret_at)
{
	const struct secret *first = NULL;

	vec_foreach(secret, secrets) {
		size_t size = strlen(secret->value);
		size_t reach =
			first ? MIN_OF(length, (size_t)(*ret_at - bytes) + size - 1) : length;
		const char *at =
			is_sought(secret) ? memmem(bytes, reach, secret->value, size) : NULL;

		if (at) {
			first = secret;
			*ret_at = at;
		}
	}
	return first;
}

const struct secret *secrets_find_in(const struct secrets *secrets, const char *bytes,
				     size_t length)
{
	const char *at = NULL;

	return length > 0 ? earliest(secrets, bytes, length, &at) : NULL;
}

/* The length of the longest tail that a secret starts with. */
static size_t unfinished_tail(const struct secrets *secrets, const char *bytes, size_t length)
{
	size_t longest = 0;

	vec_foreach(secret, secrets) {
		size_t size = is_sought(secret) ? MIN_OF(length, strlen(secret->value) - 1) : 0;

		while (size > longest && memcmp(bytes + length - size, secret->value, size) != 0)
			size--;
		longest = MAX_OF(longest, size);
	}
	return longest;
}

void secrets_hide_stream(const struct secrets *secrets, struct buf *pending, bool is_last,
			 struct buf *out)
{
	const char *from = buf_str(pending);
	const char *end = from + pending->length;
	const char *undecided =
		is_last ? end : end - unfinished_tail(secrets, from, pending->length);
	const struct secret *secret;
	const char *at = NULL;

	while ((secret = earliest(secrets, from, (size_t)(end - from), &at)) && at < undecided) {
		buf_add(out, from, (size_t)(at - from));
		buf_add_str(out, secret->placeholder);
		from = at + strlen(secret->value);
	}
	undecided = MAX_OF(undecided, from);
	buf_add(out, from, (size_t)(undecided - from));
	buf_drop_front(pending, (size_t)(undecided - buf_str(pending)));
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
	cleanup_free char *password_name = xasprintf("%s.password", name);
	const struct secret *whole = named(secrets, name);
	const struct secret *password = named(secrets, password_name);
	struct span span;

	if (whole && str_equal(env_entry_value(text), whole->value))
		return xasprintf("%s=%s", name, whole->placeholder);
	if (password && !is_sought(password) && secret_find_url_password(text, &span))
		return xasprintf("%.*s%s%s", (int)span.start, text, password->placeholder,
				 text + span.start + span.length);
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

void secrets_reveal_all(const struct secrets *secrets, const struct strv *texts, struct strv *out)
{
	strv_foreach(text, texts) {
		struct buf bytes = { 0 };

		buf_add_str(&bytes, text);
		secrets_reveal_bytes(secrets, &bytes);
		strv_push_owned(out, buf_take(&bytes));
	}
}
