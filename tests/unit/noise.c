#include "analyze/compare/noise/noise.h"

#include "analyze/compare/noise/numbers.h"
#include "tests/unit/check.h"

static char *masked_by(const struct noise *noise, const char *text)
{
	struct buf out = { 0 };

	noise_mask(noise, text, strlen(text), &out);
	return buf_take(&out);
}

static char *masked(const char *text)
{
	return masked_by(&(struct noise){ 0 }, text);
}

static char *loosely(const struct noise *noise, const char *text)
{
	struct buf out = { 0 };

	noise_mask_loosely(noise, text, &out);
	return buf_take(&out);
}

static bool first_difference_is_noise(const char *line_a, const char *line_b)
{
	const char *a = line_a, *b = line_b;

	for (; *a && *a == *b; b++)
		a++;
	return skip_noisy_numbers(line_a, &a, line_b, &b);
}

TEST(noise_is_masked)
{
	static const char *const pairs[][2] = {
		{ "at 0x55afc1fd85c6 and 0x7ffdff1df3e0", "at 0x5622c90e11c6 and 0x7fff00000010" },
		{ "heap 0x602000000038, arm 0xaaaad5c1f2a0",
		  "heap 0x502000000130, arm 0xaaaab0000010" },
		{ "obj ffff888000170a80 sp 00007ffeb0502960",
		  "obj ffff888003e20200 sp 00007ffccccacec0" },
		{ "F0102 03:04:05.678901  4711 ring.cc:6] overran",
		  "F0103 13:14:15.000001 81234 ring.cc:6] overran" },
		{ "Elapsed clock time [H:MM:SS (secs)]: 0:00:01 (1)",
		  "Elapsed clock time [H:MM:SS (secs)]: 0:00:12 (12)" },
		{ "<Job object at 0x1c3d2a0>", "<Job object at 0x2e00f10>" },
		{ "==123==ERROR pid=5 (PID: 77) tid 9", "==45678==ERROR pid=999 (PID: 8) tid 10" },
		{ "t.sh: line 1:  1234 Segmentation fault  ./x",
		  "t.sh: line 1: 54321 Segmentation fault  ./x" },
		{ "(sim:123): GLib-WARNING /proc/5/maps", "(sim:9): GLib-WARNING /proc/66/maps" },
		{ "began 2026-01-31T02:15:09.123+01:00", "began 2025-12-01T23:00:00.9Z" },
		{ "on Fri Dec  5 11:27:56 UTC 2026.", "on Sat Jan 23 01:00:00 UTC 2027." },
		{ "Date: Fri, 25 Dec 2026 11:27:56 GMT", "Date: Mon, 04 Jan 2027 01:02:03 GMT" },
		{ "now 14:02:33.301, ts=1700000000", "now 9:00:01.5, ts=1798765432" },
		{ "failed in 0.123s (12 ms in setup)", "failed in 10.9s (910 ms in setup)" },
		{ "real 0m0.003s, 41.2 MB/s, elapsed: 0.53",
		  "real 12m3.1s, 7 MB/s, elapsed: 11.20" },
		{ "Passed    0.84 sec", "Passed   10.02 sec" },
		{ "/tmp/tmp.Ab3dEf9hIj/x", "/tmp/tmp.abcdefghij/x" },
		{ "/var/tmp/sim-Xy12Za/out /tmp/ccAb3dEf.o",
		  "/var/tmp/sim-qwerty/out /tmp/ccZZtop9.o" },
		{ "/scratch/tmpab_3def9/x", "/scratch/tmpzzzzzzzz/x" },
		{ "/tmp/pytest-of-ci/pytest-3/a", "/tmp/pytest-of-ci/pytest-41/a" },
		{ "job 123e4567-e89b-12d3-a456-426614174000",
		  "job fa3e4567-0000-12d3-a456-426614174abc" },
		{ "worker tid=4312 failed", "worker tid=977 failed" },
		{ "[12 ms] loaded", "[130 ms] loaded" },
		{ "Failed Cart.Total [12 ms]", "Failed Cart.Total [130 ms]" },
		{ "ERROR: no answer after 5003 ms: gave up",
		  "ERROR: no answer after 5011 ms: gave up" },
		{ "listening on 127.0.0.1:43210", "listening on 127.0.0.1:51000" },
	};

	array_foreach(pair, pairs) {
		cleanup_free char *second = masked((*pair)[1]);

		CHECK_OWNED(masked((*pair)[0]), second);
	}
}

TEST(numbers_that_carry_meaning_stay)
{
	static const char *const pairs[][2] = {
		{ "mismatch at cycle 1500", "mismatch at cycle 9100" },
		{ "at time 1750000000", "at time 1760000001" },
		{ "failed at 150 ns", "failed at 160 ns" },
		{ "@ 90.45 us", "@ 90.46 us" },
		{ "late at 5 ms", "late at 6 ms" },
		{ "late at 1.500 ms", "late at 1.750 ms" },
		{ "Time: 48215 ns", "Time: 48216 ns" },
		{ "got 0xdeadbeef", "got 0xcafebabe" },
		{ "addr 0x80001000", "addr 0x80002000" },
		{ "data 0x0123456789abcdef", "data 0x0123456789abcdee" },
		{ "got 0x7fffffffff00", "got 0x7fffffffff01" },
		{ "got 0xffff0000deadbeef", "got 0xffff0000deadbee0" },
		{ "got 55aa55aa55aa", "got 55aa55aa55ab" },
		{ "rdata=0x5555aaaa5555", "rdata=0x5555aaaa5554" },
		{ "got 2024-03-01", "got 2024-02-28" },
		{ "got 13:00:00", "got 11:00:00" },
		{ "actual: 2024-03-01 13:00:00", "actual: 2024-03-01 11:00:00" },
		{ "RAX: ffffffffffffffda", "RAX: fffffffffffffff4" },
		{ "mac 00:11:22:33:44:55", "mac 00:11:22:33:44:56" },
		{ "mac 00:11:22:33:44:55", "mac 00:12:22:33:44:55" },
		{ "thread 3 starved", "thread 4 starved" },
		{ "[5 ms] ERROR: lost beat", "[6 ms] ERROR: lost beat" },
		{ "ERROR: [  1.500 ms] lost beat", "ERROR: [  1.750 ms] lost beat" },
		{ "5 ms: parity mismatch", "6 ms: parity mismatch" },
		{ "no response for tid=3", "no response for tid=12" },
		{ "port 8080 closed", "port 8081 closed" },
		{ "a.c: line 7: 3 rows", "a.c: line 7: 4 rows" },
		{ "/tmp/input.txt", "/tmp/other.txt" },
		{ "seed 1712345678", "seed 1712345679" },
		{ "3 samples", "4 samples" },
	};

	array_foreach(pair, pairs) {
		cleanup_free char *first = masked((*pair)[0]);
		cleanup_free char *second = masked((*pair)[1]);

		if (str_equal(first, second) || first_difference_is_noise((*pair)[0], (*pair)[1]))
			CHECK_STR(first, "two different lines");
	}
}

TEST(a_workspace_is_masked_only_as_a_whole_path)
{
	cleanup(noise_release) struct noise noise = { .workspace = xstrdup("/ci/job"),
						      .relocated_from = xstrdup("/ci/job"),
						      .relocated_to = xstrdup("/out/work") };

	CHECK_OWNED(masked_by(&noise, "/ci/job/a /out/work/b /ci/jobs /ci/job."),
		    "<workspace>/a <workspace>/b /ci/jobs <workspace>.");
}

TEST(the_loose_mask_leaves_only_the_cause)
{
	cleanup(noise_release) struct noise noise = { 0 };
	cleanup_free char *first = NULL;

	strv_push(&noise.test_names, "overflow");
	first = loosely(&noise,
			"[overflow] fifo2 overflow at   150: got 8'h3c, expected ff in /a/b/x.hex");
	strv_push(&noise.test_names, "dma_burst");
	CHECK_OWNED(
		loosely(&noise,
			"[dma_burst] fifo0 overflow at 99999: got 8'hxx, expected 0a in /c/x.hex"),
		first);
	CHECK(strstr(first, "overflow"));
}

TEST(hexadecimal_letters_are_a_number_only_where_a_value_is_due)
{
	struct noise noise = { 0 };

	CHECK_OWNED(loosely(&noise, "bad CRC dd, checksum: beef, x = fa"),
		    "badCRC#,checksum:#,x=#");
	CHECK_OWNED(loosely(&noise, "bad CRC 9d, checksum: 1e3f, x = 07"),
		    "badCRC#,checksum:#,x=#");
	CHECK_OWNED(loosely(&noise, "dead feed"), "deadfeed");
}
