#include <math.h>

#include "base/clock.h"
#include "base/path.h"
#include "tests/unit/check.h"

TEST(times_are_formatted_as_the_c_library_does)
{
	for (time_t seconds = -4000000000; seconds < 9000000000; seconds += 7654321) {
		char wanted[64];
		struct tm utc;

		CHECK(strftime(wanted, sizeof(wanted), "%FT%TZ", gmtime_r(&seconds, &utc)) > 0);
		CHECK_OWNED(format_utc(seconds * NS_PER_SECOND), wanted);
	}
}

TEST(paths_are_normalized_without_the_disk)
{
	CHECK_OWNED(path_normalize("/a//b/./../c/"), "/a/c");
	CHECK_OWNED(path_normalize("/../a"), "/a");
	CHECK_OWNED(path_normalize("a/../../b"), "../b");
	CHECK_STR(path_under("/a/b", "/a"), "b");
	CHECK_STR(path_under("/ab", "/a"), NULL);
	CHECK(path_is_clean("/a/b") && !path_is_clean("/a/../b") && !path_is_clean("a"));
}

TEST(words_are_quoted_and_split_as_by_a_shell)
{
	cleanup_strv struct strv words = { 0 };

	CHECK_OWNED(shell_quote("it's"), "'it'\\''s'");
	CHECK_OWNED(shell_quote("a\nb\033"), "$'a\\nb\\x1b'");
	CHECK(shell_split("srun -J 'a b' \"\" c\\ d", &words, NULL) == 0);
	CHECK_OWNED(strv_join(&words, "|"), "srun|-J|a b||c d");
	CHECK(shell_split("'open", &words, NULL) < 0);
}

TEST(sizes_and_durations_take_units)
{
	uint64_t size = 0;
	double seconds = 0;

	CHECK(parse_size("64MiB", &size) && size == 64 * MIB);
	CHECK(!parse_size("-1", &size) && !parse_size("99999999999T", &size));
	CHECK(parse_seconds("1.5m", &seconds) && seconds == 90);
	CHECK(!parse_seconds("nan", &seconds) && !parse_seconds("5 years", &seconds));
}

TEST(control_characters_and_stray_bytes_are_spelled_out)
{
	CHECK_OWNED(text_printable("é\033[2J\xc2\x9b\xff"), "é\\x1b[2J\\xc2\\x9b\\xff");
	CHECK_OWNED(text_clipped("ééééé", 3), "éé…");
}

TEST(libm_is_loaded_on_first_use)
{
	volatile double eight = 8;

	CHECK(fabs(exp(log(eight)) - pow(2, eight - 5)) < 1e-9);
}
