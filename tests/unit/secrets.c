#include "capture/secret/secrets.h"

#include "capture/secret/carriers.h"
#include "capture/secret/find.h"
#include "capture/secret/names.h"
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

TEST(a_quoted_secret_is_hidden_wherever_the_stream_is_cut)
{
	static const char text[] = "'it'\\''s a\\tsecret' it%27s+a%09secret it's \x1b[1ma\tsecret.";
	cleanup_secrets struct secrets secrets = { 0 };

	secrets_add(&secrets, "A", "it's a\tsecret\n", 14);
	for (size_t cut = 0; cut < sizeof(text); cut++) {
		cleanup_buf struct buf pending = { 0 };
		struct buf out = { 0 };

		buf_add(&pending, text, cut);
		secrets_hide_stream(&secrets, &pending, false, &out);
		buf_add_str(&pending, text + cut);
		secrets_hide_stream(&secrets, &pending, true, &out);
		CHECK_OWNED(buf_take(&out), "'<secret:A>' <secret:A> <secret:A>.");
	}
}

TEST(what_tests_often_say_is_no_secret)
{
	static const char *const texts[] = {
		"error: unexpected token: identifier",
		"expected token=SEMICOLON at line 3",
		"password: required",
		"PASS: test_key_schedule_aes256",
		"key=000102030405060708090a0b0c0d0e0f",
		"docker run --user 1000:1000 -p 8080:80 image",
		"curl -H \"Authorization: Bearer $TOKEN\"",
		"ssh://git@example.org/chip.git",
		"--password=${DB_PASSWORD}",
	};
	struct span span;

	array_foreach(text, texts)
		CHECK_STR(secret_find_any(*text, strlen(*text), TEXT_OF_LOG, &span) ? *text : "",
			  "");
}

TEST(generated_values_are_told_from_chosen_ones)
{
	CHECK(value_looks_random("x7Qk2Vb9Zt4Lm8Xc", 16));
	CHECK(value_looks_random("5d1c7a90-3b2e-4f68-9a41-0c7e2d8b6f13", 36));
	CHECK(!value_looks_random("x86_64-linux-gnu-gcc-12", 23));
	CHECK(!value_looks_random("RelWithDebInfoAndSanitizers", 27));
}
