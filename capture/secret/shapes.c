#include "capture/secret/shapes.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct shape {
	const char *prefix;
	size_t least;	 /* characters after the prefix */
	size_t unbroken; /* letters and digits in a row, where words or a rule would fit too */
	const char *punctuation;
	const char *kind;
} shapes[] = {
	{ "ghp_", 30, 0, "", "GitHub token" },
	{ "gho_", 30, 0, "", "GitHub token" },
	{ "ghu_", 30, 0, "", "GitHub token" },
	{ "ghs_", 30, 0, "", "GitHub token" },
	{ "ghr_", 30, 0, "", "GitHub token" },
	{ "github_pat_", 30, 0, "_", "GitHub token" },
	{ "glpat-", 20, 0, "_-", "GitLab token" },
	{ "glrt-", 20, 0, "_-", "GitLab token" },
	{ "xoxb-", 20, 0, "-", "Slack token" },
	{ "xoxp-", 20, 0, "-", "Slack token" },
	{ "AKIA", 16, 0, "", "AWS key" },
	{ "ASIA", 16, 0, "", "AWS key" },
	{ "AIza", 35, 0, "_-", "Google API key" },
	{ "sk-", 32, 16, "_-", "API key" },
	{ "sk_live_", 16, 0, "", "Stripe key" },
	{ "npm_", 36, 0, "", "npm token" },
	{ "pypi-AgE", 40, 0, "_-", "PyPI token" },
	{ "hf_", 34, 0, "", "Hugging Face token" },
	{ "hvs.", 24, 0, "_-", "Vault token" },
	{ "eyJhbGci", 40, 0, "._-", "JSON web token" },
	{ "PRIVATE KEY-----", 60, 16, "+/=\r\n\\", "private key" },
};

static bool name_tells(const struct strv *words)
{
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		bool is_last = i > 0 && i + 1 == words->count;

		for (const char *const *end =
			     WORDS("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "SECRETS", "TOKEN",
				   "APIKEY", "CREDENTIAL", "CREDENTIALS");
		     *end; end++)
			if (str_ends(word, *end))
				return true;
		if (is_last &&
		    str_in(word, WORDS("PASS", "PWD", "PSW", "PAT", "AUTH", "JWT", "COOKIE")))
			return true;
		if (i > 0 && str_equal(word, "KEY") &&
		    str_in(words->items[i - 1],
			   WORDS("API", "ACCESS", "PRIVATE", "SIGNING", "ENCRYPTION", "SSH",
				 "DEPLOY", "AUTH", "MASTER", "ACCOUNT", "APP", "LICENSE")))
			return true;
	}
	return false;
}

/* A count, a switch or a path: MAX_TOKEN=512, USE_AUTH=true, SSH_KEY=/home/ci/key. */
static bool is_setting(const char *value)
{
	size_t length = strlen(value);

	if (length < 6 && strspn(value, "0123456789") == length)
		return true;
	for (const char *const *word = WORDS("true", "false", "yes", "no", "on", "off", "none");
	     *word; word++)
		if (strcasecmp(value, *word) == 0)
			return true;
	return value[0] == '/' && file_exists(value);
}

bool secret_by_name(const char *name, const char *value)
{
	cleanup_free char *upper = xstrdup(name);
	cleanup_strv struct strv words = { 0 };

	for (char *at = upper; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	strv_split(&words, upper, "_-.+");
	return name_tells(&words) && !is_setting(value) &&
	       !str_in(words.items[words.count - 1], WORDS("FILE", "PATH", "DIR", "URL", "NAME"));
}

bool secret_find_url_password(const char *text, struct span *ret)
{
	for (const char *at = text; (at = strstr(at, "://"));) {
		at += strlen("://");
		size_t authority = strcspn(at, "/ \t\n");
		const char *sign = memrchr(at, '@', authority);
		const char *colon = sign ? memchr(at, ':', (size_t)(sign - at)) : NULL;

		if (colon && colon + 1 < sign) {
			*ret = (struct span){ (size_t)(colon + 1 - text),
					      (size_t)(sign - colon - 1) };
			return true;
		}
	}
	return false;
}

/* Whether the text before `end` announces a secret, as "DB_PASSWORD=" and "--token " do. */
static bool announces_secret(const char *text, const char *end)
{
	static const char *const assigned[] = { "password", "passwd",  "passphrase", "secret",
						"token",    "api_key", "api-key",    "apikey" };
	static const char *const spaced[] = { "--password", "--token", "--api-key", ": bearer" };
	const char *const *words = *end == '=' ? assigned : spaced;
	size_t count = *end == '=' ? ARRAY_SIZE(assigned) : ARRAY_SIZE(spaced);

	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(words[i]);

		if ((size_t)(end - text) >= length && (end[-1] | 0x20) == words[i][length - 1] &&
		    strncasecmp(end - length, words[i], length) == 0)
			return true;
	}
	return false;
}

bool secret_find_announced(const char *text, size_t shortest, struct span *ret)
{
	for (const char *at = text; (at = strpbrk(at, "= ")); at++) {
		if (!announces_secret(text, at))
			continue;
		bool is_quoted = at[1] == '"' || at[1] == '\'';
		const char *start = at + 1 + is_quoted;
		cleanup_free char *value = xstrndup(
			start, strcspn(start, is_quoted ? (char[]){ at[1], '\0' } : " \t\n\"';&|"));

		if (strlen(value) >= shortest && !strchr("$`<-", value[0]) && !is_setting(value)) {
			*ret = (struct span){ (size_t)(start - text), strlen(value) };
			return true;
		}
	}
	return false;
}

static size_t token_length(const struct shape *shape, const char *at, size_t left)
{
	size_t prefix = strlen(shape->prefix);
	size_t length = prefix;
	size_t longest = 0;

	if (left < prefix || memcmp(at, shape->prefix, prefix) != 0)
		return 0;
	for (size_t row = 0; length < left; length++) {
		row = isalnum((unsigned char)at[length]) ? row + 1 : 0;
		if (!row && (!at[length] || !strchr(shape->punctuation, at[length])))
			break;
		longest = MAX_OF(longest, row);
	}
	return length - prefix >= shape->least && longest >= shape->unbroken ? length : 0;
}

const char *secret_find_token(const char *bytes, size_t length, struct span *ret)
{
	/* For each byte, the shapes that have it first, and those that have it second, as bits. */
	uint32_t first[256] = { 0 };
	uint32_t second[256] = { 0 };

	_Static_assert(ARRAY_SIZE(shapes) <= 32, "a shape is one bit");
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		first[(unsigned char)shapes[i].prefix[0]] |= 1U << i;
		second[(unsigned char)shapes[i].prefix[1]] |= 1U << i;
	}
	for (size_t at = 0; at + 1 < length; at++) {
		uint32_t likely =
			first[(unsigned char)bytes[at]] & second[(unsigned char)bytes[at + 1]];

		if (!likely ||
		    (at > 0 && (isalnum((unsigned char)bytes[at - 1]) || bytes[at - 1] == '_')))
			continue;
		for (; likely; likely &= likely - 1) {
			const struct shape *shape = &shapes[__builtin_ctz(likely)];
			size_t found = token_length(shape, bytes + at, length - at);

			if (found > 0) {
				*ret = (struct span){ at, found };
				return shape->kind;
			}
		}
	}
	return NULL;
}

size_t secret_token_prefix_length(const char *token, size_t length)
{
	array_foreach(shape, shapes)
		if (token_length(shape, token, length) > 0)
			return strlen(shape->prefix);
	return 0;
}
