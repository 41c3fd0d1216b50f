#include "capture/secret/secrets.h"

#include "capture/secret/shapes.h"
#include "tests/unit/check.h"

TEST(a_secret_is_hidden_wherever_the_stream_is_cut)
{
	static const char text[] = "abcab abcabc-longer abcabc.abcabcab";
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup_strv struct strv env = { 0 };
	const struct strv none = { 0 };

	strv_push(&env, "A_TOKEN=abcabc");
	strv_push(&env, "B_TOKEN=abcabc-longer");
	secrets_find(&none, &env, &none, &none, &secrets);
	for (size_t step = 1; step < sizeof(text); step++) {
		cleanup_buf struct buf pending = { 0 };
		struct buf out = { 0 };

		for (size_t at = 0; at < strlen(text); at += step) {
			buf_add(&pending, text + at, MIN_OF(step, strlen(text) - at));
			secrets_hide_stream(&secrets, &pending, false, &out);
		}
		secrets_hide_stream(&secrets, &pending, true, &out);
		CHECK_OWNED(buf_take(&out),
			    "abcab <secret:B_TOKEN> <secret:A_TOKEN>.<secret:A_TOKEN>ab");
	}
}

TEST(names_tell_secrets_from_settings)
{
	CHECK(secret_by_name("PGPASSWORD", "hunter2"));
	CHECK(secret_by_name("AWS_SECRET_ACCESS_KEY", "abc/def"));
	CHECK(secret_by_name("--api-key", "abcdef"));
	CHECK(!secret_by_name("TOKENIZERS_PARALLELISM", "many"));
	CHECK(!secret_by_name("PWD", "work"));
	CHECK(!secret_by_name("TOKEN_FILE", "token.txt"));
	CHECK(!secret_by_name("USE_AUTH", "true"));
	CHECK(!secret_by_name("", "x"));
}
