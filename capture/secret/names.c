#include "capture/secret/names.h"

#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define SHORTEST_RANDOM 16
#define UUID_FORM "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

/* Any word of the name may end so. */
static const char *const *const telling_ends =
	WORDS("PASSWORD", "PASSWD", "PASSPHRASE", "PASSCODE", "SECRET", "SECRETS", "TOKEN",
	      "CREDENTIAL", "CREDENTIALS", "CREDS", "SSHPASS", "STOREPASS", "KEYPASS", "DBPASS",
	      "PGPASS", "AUTHORIZATION");
/* These tell only as the last of several words: DB_PASS, but not PASS_COUNT or PWD. */
static const char *const *const telling_last_words =
	WORDS("PASS", "PWD", "PSW", "PW", "PAT", "AUTH", "JWT", "COOKIE", "BEARER", "SAS", "OTP");
/* These tell before KEY. A bare KEY is as often a test vector or the name of a cache. */
static const char *const *const kinds_of_key =
	WORDS("API", "ACCESS", "PRIVATE", "SIGNING", "ENCRYPTION", "SSH", "DEPLOY", "AUTH",
	      "MASTER", "ACCOUNT", "APP", "LICENSE", "SECRET", "SUBSCRIPTION", "STORAGE", "CLIENT",
	      "SERVICE", "ADMIN", "GPG");
static const char *const *const place_words = WORDS("FILE", "PATH", "DIR");
/* Tools' own names for a file or a folder of credentials, in capitals and without separators. */
static const char *const *const credential_places =
	WORDS("KUBECONFIG", "NETRC", "NETRCFILE", "PGPASSFILE", "PGSSLKEY", "DOCKERCONFIG",
	      "GNUPGHOME", "AUTHFILE", "NPMCONFIGUSERCONFIG", "IDENTITYFILE", "KEYSTORE", "KEYTAB",
	      "KRB5KTNAME", "XAUTHORITY", "RCLONECONFIG", "S3CFG", "TLSKEY", "SSLKEY");

static void split_name(const char *name, struct strv *words)
{
	cleanup_free char *upper = xstrdup(name);

	for (char *at = upper; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	strv_split(words, upper, "_-.+");
}

bool name_has_word(const char *name, const char *const *words)
{
	cleanup_strv struct strv own = { 0 };

	split_name(name, &own);
	strv_foreach(word, &own)
		if (str_in(word, words))
			return true;
	return false;
}

/* As two words or as one: API_KEY, APIKEY. */
static bool is_telling_key(const struct strv *words, size_t i)
{
	const char *word = words->items[i];

	if (!str_ends(word, "KEY"))
		return false;
	if (str_equal(word, "KEY"))
		return i > 0 && str_in(words->items[i - 1], kinds_of_key);
	cleanup_free char *stem = xstrndup(word, strlen(word) - strlen("KEY"));

	return str_ends(stem, "API") || str_in(stem, kinds_of_key);
}

static bool word_tells(const struct strv *words, size_t i)
{
	for (const char *const *end = telling_ends; *end; end++)
		if (str_ends(words->items[i], *end))
			return true;
	return is_telling_key(words, i) ||
	       (i > 0 && i + 1 == words->count && str_in(words->items[i], telling_last_words));
}

bool secret_by_name(const char *name, const char *value)
{
	cleanup_strv struct strv words = { 0 };
	bool tells = false;

	split_name(name, &words);
	for (size_t i = 0; i < words.count; i++)
		tells |= word_tells(&words, i);
	if (!tells)
		return false;
	const char *last = words.items[words.count - 1];

	return !str_in(last, place_words) && !str_in(last, WORDS("URL", "NAME")) &&
	       !value_is_setting(value);
}

bool secret_file_by_name(const char *name)
{
	cleanup_strv struct strv words = { 0 };

	split_name(name, &words);
	if (words.count > 1 && str_in(words.items[words.count - 1], place_words))
		strv_remove(&words, words.count - 1);
	cleanup_free char *joined = strv_join(&words, "");

	for (const char *const *place = credential_places; *place; place++)
		if (str_ends(joined, *place))
			return true;
	return words.count > 0 && word_tells(&words, words.count - 1);
}

bool value_is_setting(const char *value)
{
	size_t length = strlen(value);

	if (length < 6 && strspn(value, "0123456789") == length)
		return true;
	for (const char *const *word = WORDS("true", "false", "yes", "no", "on", "off", "none");
	     *word; word++)
		if (strcasecmp(value, *word) == 0)
			return true;
	return strchr(value, '/') && file_exists(value);
}

static bool starts_with_uuid(const char *text, size_t length)
{
	const char *form = UUID_FORM;

	for (size_t i = 0; form[i]; i++)
		if (i == length ||
		    (form[i] == '-' ? text[i] != '-' : !isxdigit((unsigned char)text[i])))
			return false;
	return true;
}

/*
 * A run of letters and digits is random if it keeps changing between the two, or if it is long and
 * has too few vowels for words. English has 38 in 100 letters, and chance 19.
 */
static bool run_is_random(const char *run, size_t length)
{
	size_t changes = 0;
	size_t vowels = 0;
	size_t letters = 0;

	for (size_t i = 0; i < length; i++) {
		bool is_digit = isdigit((unsigned char)run[i]);

		changes += i > 0 && is_digit != (bool)isdigit((unsigned char)run[i - 1]);
		letters += !is_digit;
		vowels += !is_digit && strchr("aeiou", run[i] | 0x20);
	}
	return (length >= 10 && changes >= 3) || (letters >= 14 && vowels * 100 < letters * 27);
}

bool value_looks_random(const char *word, size_t length)
{
	if (length < SHORTEST_RANDOM || memcmp(word, "0x", 2) == 0)
		return false;
	for (size_t start = 0, end = 0; start < length; start = ++end) {
		while (end < length && isalnum((unsigned char)word[end]))
			end++;
		if (run_is_random(word + start, end - start) ||
		    starts_with_uuid(word + start, length - start))
			return true;
	}
	return false;
}
