#include "capture/secret/shapes.h"

#include <ctype.h>

static const struct shape {
	const char *prefix;
	size_t least;	 /* characters after the prefix */
	size_t unbroken; /* letters and digits in a row, where words or a rule would fit too */
	const char *punctuation;
	const char *kind;
	size_t dots; /* the least number of them */
} shapes[] = {
	{ "ghp_", 30, 0, "", "GitHub token" },
	{ "gho_", 30, 0, "", "GitHub token" },
	{ "ghu_", 30, 0, "", "GitHub token" },
	{ "ghs_", 30, 0, "", "GitHub token" },
	{ "ghr_", 30, 0, "", "GitHub token" },
	{ "github_pat_", 30, 0, "_", "GitHub token" },
	{ "glpat-", 20, 0, "_-", "GitLab token" },
	{ "glrt-", 20, 0, "_-", "GitLab token" },
	{ "glcbt-", 20, 0, "_-.", "GitLab token" },
	{ "gldt-", 20, 0, "_-", "GitLab token" },
	{ "glptt-", 20, 0, "_-", "GitLab token" },
	{ "gloas-", 20, 0, "_-", "GitLab token" },
	{ "xapp-1-", 20, 0, "-", "Slack token" },
	{ "hooks.slack.com/services/", 30, 16, "/", "webhook" },
	{ "discord.com/api/webhooks/", 40, 0, "/_-", "webhook" },
	{ "webhook.office.com/webhookb2/", 40, 0, "/@-", "webhook" },
	{ "xoxb-", 20, 0, "-", "Slack token" },
	{ "xoxp-", 20, 0, "-", "Slack token" },
	{ "AKIA", 16, 0, "", "AWS key" },
	{ "ASIA", 16, 0, "", "AWS key" },
	{ "AIza", 35, 0, "_-", "Google API key" },
	{ "ya29.", 30, 0, "._-", "Google token" },
	{ "GOCSPX-", 24, 0, "_-", "Google client secret" },
	{ "dckr_pat_", 24, 0, "_-", "Docker token" },
	{ "AKCp", 60, 0, "", "Artifactory key" },
	{ "cmVmdGtu", 50, 0, "", "Artifactory token" },
	{ "ATATT3", 60, 0, "_=-", "Atlassian token" },
	{ "bkua_", 40, 0, "", "Buildkite token" },
	{ "CCIPAT_", 40, 0, "_", "CircleCI token" },
	{ "squ_", 40, 0, "", "SonarQube token" },
	{ "sqp_", 40, 0, "", "SonarQube token" },
	{ "dop_v1_", 60, 0, "", "DigitalOcean token" },
	{ "SG.", 60, 16, "._-", "SendGrid key", .dots = 1 },
	{ "AGE-SECRET-KEY-1", 50, 0, "", "private key" },
	{ "rk_live_", 16, 0, "", "Stripe key" },
	{ "sk-", 32, 16, "_-", "API key" },
	{ "sk_live_", 16, 0, "", "Stripe key" },
	{ "npm_", 36, 0, "", "npm token" },
	{ "pypi-AgE", 40, 0, "_-", "PyPI token" },
	{ "hf_", 34, 0, "", "Hugging Face token" },
	{ "hvs.", 24, 0, "_-", "Vault token" },
	{ "eyJhbGci", 40, 0, "._-", "JSON web token" },
	{ "eyJ", 40, 0, "._-", "JSON web token", .dots = 2 },
	{ "PRIVATE KEY-----", 60, 16, "+/=\r\n\\", "private key" },
	{ "PRIVATE KEY BLOCK-----", 60, 16, "+/=\r\n\\", "private key" },
	/* The first lines of PKCS #8, RSA, EC and OpenSSH keys, in base64 once more. */
	{ "LS0tLS1CRUdJTiBQUklWQVRF", 60, 0, "+/=", "private key" },
	{ "LS0tLS1CRUdJTiBSU0EgUFJJ", 60, 0, "+/=", "private key" },
	{ "LS0tLS1CRUdJTiBFQyBQUklW", 60, 0, "+/=", "private key" },
	{ "LS0tLS1CRUdJTiBPUEVOU1NI", 60, 0, "+/=", "private key" },
};

static size_t token_length(const struct shape *shape, const char *at, size_t left)
{
	size_t prefix = strlen(shape->prefix);
	size_t length = prefix;
	size_t longest = 0;
	size_t dots = 0;

	if (left < prefix || memcmp(at, shape->prefix, prefix) != 0)
		return 0;
	for (size_t row = 0; length < left; length++) {
		row = isalnum((unsigned char)at[length]) ? row + 1 : 0;
		if (!row && (!at[length] || !strchr(shape->punctuation, at[length])))
			break;
		longest = MAX_OF(longest, row);
		dots += at[length] == '.';
	}
	return length - prefix >= shape->least && longest >= shape->unbroken && dots >= shape->dots
		       ? length
		       : 0;
}

/* The last letter of a colour code or of an escape, as in "[31m", "\n" and "%3D", is no word. */
static bool starts_word(const char *bytes, size_t at)
{
	if (at == 0 || (!isalnum((unsigned char)bytes[at - 1]) && bytes[at - 1] != '_'))
		return true;
	size_t code = at - 1;

	while (code > 0 && at - code < 32 &&
	       (isdigit((unsigned char)bytes[code - 1]) || bytes[code - 1] == ';'))
		code--;
	return (code > 0 && bytes[code - 1] == '[') || (at >= 2 && bytes[at - 2] == '\\') ||
	       (at >= 3 && (bytes[at - 3] == '%' || bytes[at - 3] == '\x1b')) ||
	       (at >= 4 && bytes[at - 4] == '\\') ||
	       (at >= 6 && memcmp(bytes + at - 6, "\\u", 2) == 0);
}

const char *secret_find_token(const char *bytes, size_t length, struct span *ret)
{
	/* For each byte, the shapes that have it first, and those that have it second, as bits. */
	uint64_t first[256] = { 0 };
	uint64_t second[256] = { 0 };

	_Static_assert(ARRAY_SIZE(shapes) <= 64, "a shape is one bit");
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		first[(unsigned char)shapes[i].prefix[0]] |= UINT64_C(1) << i;
		second[(unsigned char)shapes[i].prefix[1]] |= UINT64_C(1) << i;
	}
	for (size_t at = 0; at + 1 < length; at++) {
		uint64_t likely =
			first[(unsigned char)bytes[at]] & second[(unsigned char)bytes[at + 1]];

		if (!likely || !starts_word(bytes, at))
			continue;
		for (; likely; likely &= likely - 1) {
			const struct shape *shape = &shapes[__builtin_ctzll(likely)];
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
