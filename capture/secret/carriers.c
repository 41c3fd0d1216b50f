#include "capture/secret/carriers.h"

#include <ctype.h>

#include "base/text.h"
#include "capture/secret/names.h"

#define SEPARATOR (ARGUMENT_SEPARATOR[0])
#define SHORTEST_VALUE 6
#define LONGEST_VALUE (8 * KIB)
#define LONGEST_LABEL 64
/* How far before an option the name of its program is looked for. */
#define COMMAND_REACH 256

/* What joins a label to its value. */
enum joint {
	EQUALS = 1 << 0, /* label=value */
	QUOTED = 1 << 1, /* "label": "value", label = "value", <label>value< */
	COLON = 1 << 2,	 /* label: value, which is also how prose and test reports go */
	HEADER = 1 << 3, /* X-Label: value */
	OPTION = 1 << 4, /* --label value */
	BLANK = 1 << 5,	 /* label value */
	QUERY = 1 << 6,	 /* ?label=value, &label=value */
	GLUED = 1 << 7,	 /* -lvalue */
};

#define ASSIGNED (EQUALS | QUOTED | COLON | HEADER | OPTION | QUERY)

/* How surely a label means a secret. Where it is not sure, the value must look random. */
enum certainty {
	SURE,
	SURE_IN_COMMANDS,
	NEVER_SURE,
};

enum value_form {
	WORD,
	AFTER_SCHEME, /* Bearer VALUE */
	AFTER_USER,   /* user:VALUE */
	REST_OF_LINE,
};

/* A label ends a name, in any case. Its "_" stands for any separator or none. */
static const struct carrier {
	const char *label;
	unsigned joints;
	enum certainty certainty;
	enum value_form form;
	bool is_whole_word;
	const char *after; /* a word that must stand earlier on the line */
} carriers[] = {
	{ "password", ASSIGNED, SURE },
	{ "passwd", ASSIGNED, SURE },
	{ "passphrase", ASSIGNED, SURE },
	{ "sshpass", EQUALS, SURE },
	{ "storepass", ASSIGNED, SURE },
	{ "keypass", ASSIGNED, SURE },
	{ "pwd", EQUALS, SURE, .is_whole_word = true, .after = ";" },
	{ "pwd", ASSIGNED, NEVER_SURE, .is_whole_word = true },
	{ "pass", EQUALS | QUOTED | OPTION | QUERY, NEVER_SURE, .is_whole_word = true },
	{ "secret", ASSIGNED, SURE_IN_COMMANDS },
	{ "token", ASSIGNED, SURE_IN_COMMANDS },
	{ "api_key", HEADER, SURE },
	{ "api_key", ASSIGNED, SURE_IN_COMMANDS },
	{ "access_key", ASSIGNED, SURE_IN_COMMANDS },
	{ "account_key", ASSIGNED, SURE_IN_COMMANDS },
	{ "secret_key", ASSIGNED, SURE_IN_COMMANDS },
	{ "auth_key", ASSIGNED, SURE_IN_COMMANDS },
	{ "key_data", ASSIGNED, NEVER_SURE, .after = "client" },
	{ "key", HEADER | QUERY, NEVER_SURE, .is_whole_word = true },
	{ "api", HEADER, NEVER_SURE, .is_whole_word = true },
	{ "auth", QUOTED, SURE_IN_COMMANDS, .is_whole_word = true },
	{ "auth", ASSIGNED, NEVER_SURE, .is_whole_word = true },
	{ "credential", ASSIGNED, NEVER_SURE },
	{ "credentials", ASSIGNED, NEVER_SURE },
	{ "sig", QUERY, SURE, .is_whole_word = true },
	{ "signature", QUERY, SURE },
	{ "signature", EQUALS, SURE, .after = "SharedAccess" },
	{ "code", QUERY, NEVER_SURE, .is_whole_word = true },
	{ "authorization", ASSIGNED, SURE, AFTER_SCHEME },
	{ "cookie", HEADER, SURE_IN_COMMANDS, REST_OF_LINE },
	{ "cookie", COLON, SURE_IN_COMMANDS, REST_OF_LINE, .is_whole_word = true },
	{ "bearer", BLANK | OPTION, SURE_IN_COMMANDS, .is_whole_word = true },
	{ "password", BLANK, SURE_IN_COMMANDS, .after = "login" },
	{ "pass", COLON, SURE, .is_whole_word = true, .after = "openssl" },
	{ "user", EQUALS | OPTION, SURE, AFTER_USER, .is_whole_word = true },
	{ "creds", EQUALS | OPTION, SURE, AFTER_USER, .is_whole_word = true },
	{ "-u", OPTION, SURE_IN_COMMANDS, AFTER_USER },
	{ "-u", OPTION | GLUED, SURE, AFTER_USER, .after = "curl" },
	{ "-p", OPTION | GLUED, SURE, .after = "sshpass" },
	{ "-p", OPTION, SURE, .after = "login" },
	{ "-p", GLUED, SURE, .after = "mysql" },
	{ "-pw", OPTION | EQUALS, SURE_IN_COMMANDS },
	{ "-a", OPTION, SURE, .after = "redis-cli" },
};

struct text {
	const char *start;
	const char *end;
	enum text_source source;
};

/* A label, the way that it is joined to a value, and where that begins. */
struct joining {
	const char *label_end;
	unsigned joints;
	const char *value;
	char quote; /* what closes the value, or 0 */
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == SEPARATOR;
}

static char char_at(const struct text *text, const char *at)
{
	return (char)(at >= text->start && at < text->end ? *at : '\0');
}

/* Where the value ends: at a control character, or at any of `stops`. */
static const char *value_end(const struct text *text, const char *value, const char *stops)
{
	const char *at = value;

	while (at < text->end && (size_t)(at - value) < LONGEST_VALUE &&
	       (unsigned char)*at >= ' ' && !strchr(stops, *at) &&
	       !(*at == '\\' && is_one_of(char_at(text, at + 1), "\"rn") && stops[0]))
		at++;
	return at;
}

/* It has more than the small letters of a word. */
static bool is_mixed(const char *value, size_t length)
{
	for (size_t i = 1; i < length; i++)
		if (!islower((unsigned char)value[i]) &&
		    !(i + 1 == length && ispunct((unsigned char)value[i])))
			return true;
	return false;
}

/* A variable that stands for the value, the next option, or a value that is hidden already. */
static bool stands_for_value(const char *value, size_t length)
{
	return is_one_of(value[0], "$`<-*%") || memmem(value, length, "<secret:", 8) ||
	       memmem(value, length, "********", 8) ||
	       (value[0] == '{' && length > 1 && value[1] == '{');
}

static bool accept(const struct text *text, const char *value, const char *end, struct span *ret)
{
	size_t length = (size_t)(end - value);

	if (length == 0 || stands_for_value(value, length))
		return false;
	/* A file is often code, where a call or a plain word follows "password =". */
	if (text->source == TEXT_OF_FILE &&
	    (!value_looks_random(value, length) || memchr(value, '(', length)))
		return false;
	*ret = (struct span){ (size_t)(value - text->start), length };
	return true;
}

/* The colon after a user's name, which is not that of a placeholder; or NULL. */
static const char *find_colon(const char *login, const char *end)
{
	size_t length = (size_t)(end - login);
	const char *colon = memchr(login, ':', length);
	const char *placeholder = memmem(login, length, "<secret:", 8);

	return placeholder && placeholder < colon ? find_colon(colon + 1, end) : colon;
}

/* In "user:password@" the password, unless the user is itself a token. */
static bool find_in_login(const struct text *text, const char *login, const char *sign,
			  struct span *ret)
{
	const char *colon = find_colon(login, sign);

	if (value_looks_random(login, (size_t)((colon ? colon : sign) - login)))
		return accept(text, login, sign, ret);
	return colon && accept(text, colon + 1, sign, ret);
}

static bool find_in_url(const struct text *text, const char *authority, struct span *ret)
{
	const char *end = value_end(text, authority, "/ \"");
	const char *sign = memrchr(authority, '@', (size_t)(end - authority));

	return sign && find_in_login(text, authority, sign, ret);
}

static const char *word_start(const struct text *text, const char *end)
{
	const char *at = end;

	while (end - at < LONGEST_LABEL && (isalnum((unsigned char)char_at(text, at - 1)) ||
					    is_one_of(char_at(text, at - 1), "_-.")))
		at--;
	return at;
}

/* Returns where the label starts, or NULL if the text before `end` is not this label. */
static const char *match_label(const struct text *text, const char *end, const char *label)
{
	for (size_t i = strlen(label); i-- > 0;) {
		char c = char_at(text, end - 1);

		if (label[i] == '_')
			end -= is_one_of(c, "_-.");
		else if ((label[0] == '-' ? c : tolower((unsigned char)c)) == label[i])
			end--;
		else
			return NULL;
	}
	return end;
}

static bool stands_earlier(const struct text *text, const char *label, const char *word)
{
	const char *from = label - MIN_OF(label - text->start, COMMAND_REACH);
	const char *newline = memrchr(from, '\n', (size_t)(label - from));

	from = newline ? newline : from;
	return memmem(from, (size_t)(label - from), word, strlen(word));
}

static bool has_label(const struct text *text, const struct carrier *carrier, const char *end)
{
	const char *label = match_label(text, end, carrier->label);

	if (!label)
		return false;
	if (carrier->label[0] == '-' && word_start(text, end) != label)
		return false;
	return !(carrier->is_whole_word && isalnum((unsigned char)char_at(text, label - 1))) &&
	       (!carrier->after || stands_earlier(text, label, carrier->after));
}

static const char *skip_opening_quote(const struct text *text, const char *at, char *ret_quote)
{
	const char *quote = at + (char_at(text, at) == '\\');

	if (!is_one_of(char_at(text, quote), "\"'"))
		return at;
	*ret_quote = *quote;
	return quote + 1;
}

/* Reads what follows a label that ends at `end`. No joints means that nothing is joined to it. */
static struct joining read_joining(const struct text *text, const char *end)
{
	struct joining joining = { .label_end = end };
	const char *word = word_start(text, end);
	char before = char_at(text, word - 1);
	char closing = '\0';
	const char *after = skip_opening_quote(text, end, &closing);
	const char *sign = after + (char_at(text, after) == ' ');
	char c = char_at(text, sign);

	if (char_at(text, end) == '>' && before == '<')
		return (struct joining){ end, QUOTED, end + 1, '<' };
	if (c == '=' || c == ':') {
		bool is_spaced = char_at(text, sign + 1) == ' ';

		joining.value = skip_opening_quote(text, sign + 1 + is_spaced, &joining.quote);
		if (c == '=' && sign == end && !is_spaced)
			joining.joints = EQUALS | (is_one_of(before, "?&") ? QUERY : 0);
		else if (joining.quote && (closing || c == '='))
			joining.joints = QUOTED;
		else if (before != '<' && !is_one_of(char_at(text, sign + 1), ":="))
			joining.joints = c == ':' && memchr(word, '-', (size_t)(end - word))
						 ? HEADER
						 : COLON;
	} else if (is_blank(char_at(text, end))) {
		joining.value = skip_opening_quote(text, end + 1, &joining.quote);
		joining.joints = *word == '-' ? OPTION : BLANK;
		if (*end == SEPARATOR)
			joining = (struct joining){ end, joining.joints, end + 1, SEPARATOR };
	} else if (end - word == 2 && *word == '-') {
		joining.value = skip_opening_quote(text, end, &joining.quote);
		joining.joints = GLUED;
	}
	return joining;
}

static const char *skip_scheme(const struct text *text, const char *value)
{
	const char *end = value_end(text, value, " ");

	return char_at(text, end) == ' ' && !value_looks_random(value, (size_t)(end - value)) &&
			       end - value <= 20
		       ? end + 1
		       : value;
}

/* "--user nobody:nogroup" and "-u 100000:100000" name a group. NULL if there is no password. */
static const char *skip_user(const char *value, const char *end)
{
	const char *colon = find_colon(value, end);

	if (!colon || colon + 1 == end || colon[1] == '/' || isdigit((unsigned char)*value))
		return NULL;
	cleanup_free char *user = xstrndup(value, (size_t)(colon - value));
	cleanup_free char *rest = xstrndup(colon + 1, (size_t)(end - colon - 1));

	return str_equal(user, rest) || str_equal(rest, "nogroup") || rest[0] == ':' ? NULL
										     : colon + 1;
}

static bool is_plausible(const struct text *text, const struct carrier *carrier, unsigned joints,
			 const char *value, size_t length)
{
	bool is_prose = joints & (COLON | BLANK | HEADER);
	bool is_sure = text->source == TEXT_OF_COMMAND
			       ? carrier->certainty != NEVER_SURE
			       : carrier->certainty == SURE &&
					 (!(joints & COLON) || carrier->form == AFTER_SCHEME);

	if (length < SHORTEST_VALUE || !(value_looks_random(value, length) ||
					 (is_sure && (!is_prose || is_mixed(value, length)))))
		return false;
	cleanup_free char *copy = xstrndup(value, length);

	return !value_is_setting(copy);
}

static bool find_value(const struct text *text, const struct carrier *carrier,
		       const struct joining *joining, struct span *ret)
{
	const char closing[] = { (char)(joining->quote == SEPARATOR ? '\0' : joining->quote),
				 '\0' };
	const char *stops = joining->quote		    ? closing
			    : carrier->form == REST_OF_LINE ? "\"'"
							    : " \"';&|";
	const char *value = joining->value;

	if (value >= text->end)
		return false;
	if (carrier->form == AFTER_SCHEME)
		value = skip_scheme(text, value);
	const char *end = value_end(text, value, stops);

	if (carrier->form == AFTER_USER)
		value = skip_user(value, end);
	return value &&
	       is_plausible(text, carrier, joining->joints, value, (size_t)(end - value)) &&
	       accept(text, value, end, ret);
}

static bool find_after_label(const struct text *text, const char *end, uint64_t likely,
			     struct span *ret)
{
	struct joining joining = { 0 };

	for (; likely; likely &= likely - 1) {
		const struct carrier *carrier = &carriers[__builtin_ctzll(likely)];

		/* Mostly the two letters lie inside a word. */
		if ((!(carrier->joints & GLUED) && isalnum((unsigned char)char_at(text, end))) ||
		    !has_label(text, carrier, end))
			continue;
		if (!joining.label_end)
			joining = read_joining(text, end);
		if ((joining.joints & carrier->joints) && find_value(text, carrier, &joining, ret))
			return true;
	}
	return false;
}

/* Go's "user:password@tcp(host)/database" has no scheme. */
static bool find_before_address(const struct text *text, const char *sign, struct span *ret)
{
	const char *login = sign;

	if (text->end - sign < 5 || memcmp(sign, "@tcp(", 5) != 0)
		return false;
	while (sign - login < COMMAND_REACH && isgraph((unsigned char)char_at(text, login - 1)) &&
	       !is_one_of(login[-1], "=\"'"))
		login--;
	return find_in_login(text, login, sign, ret);
}

/* Looks at the labels that end between `from` and `reach`. */
static bool find_carried(const struct text *text, const char *from, const char *reach,
			 struct span *ret)
{
	/* For each letter, the labels that have it last, and those that have it before, as bits. */
	uint64_t last[32] = { 0 };
	uint64_t before_last[32] = { 0 };

	_Static_assert(ARRAY_SIZE(carriers) <= 64, "a carrier is one bit");
	for (size_t i = 0; i < ARRAY_SIZE(carriers); i++) {
		const char *end = strchr(carriers[i].label, '\0');

		last[end[-1] & 31] |= UINT64_C(1) << i;
		before_last[end[-2] & 31] |= UINT64_C(1) << i;
	}
	for (const char *at = from + 1; at < reach; at++) {
		uint64_t likely = last[*at & 31] & before_last[at[-1] & 31];

		if (likely && find_after_label(text, at + 1, likely, ret))
			return true;
		if (*at == '/' && at[-1] == '/' && char_at(text, at - 2) == ':' &&
		    find_in_url(text, at + 1, ret))
			return true;
		if (*at == '@' && find_before_address(text, at, ret))
			return true;
	}
	return false;
}

bool secret_find_carried(const char *bytes, size_t length, size_t from, enum text_source source,
			 struct span *ret)
{
	const struct text text = { bytes, bytes + length, source };

	return find_carried(&text, bytes + from, text.end, ret);
}

const char *secret_find_any(const char *bytes, size_t length, enum text_source source,
			    struct span *ret)
{
	const struct text text = { bytes, bytes + length, source };
	const char *kind = secret_find_token(bytes, length, ret);
	struct span carried;

	if (!find_carried(&text, bytes, bytes + (kind ? ret->start : length), &carried) ||
	    (kind && carried.start >= ret->start))
		return kind;
	*ret = carried;
	return CARRIED_KIND;
}
