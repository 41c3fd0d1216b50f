/*
 * usage: planted BUG SEED
 * Six bugs, numbered from 1, whose reports vary with the seed. Any other BUG passes.
 * Build it with -fsanitize=address,undefined.
 */
#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static int read_after_free(int seed)
{
	char *volatile bytes = calloc(1, 8 + (size_t)seed % 500);

	free(bytes);
	return bytes[seed % 8];
}

static int read_past_the_end(int seed)
{
	size_t size = 16 + (size_t)seed % 500;
	char *volatile bytes = calloc(1, size);

	return bytes[size];
}

static int overflow(int seed)
{
	volatile int sum = INT_MAX - seed % 100;

	sum += 100 + seed;
	return 0;
}

static int break_invariant(int seed)
{
	assert(seed < 0);
	return 0;
}

static int report_mismatch(int seed)
{
	printf("UVM_ERROR scoreboard.sv(88) @ %d: uvm_test_top.env.sb [SB] data mismatch at 0x%x: "
	       "got %d, expected %d\n",
	       seed * 10, (unsigned)seed * 4096, seed % 251, seed % 251 + 1);
	return 0;
}

static int report_timeout(int seed)
{
	printf("UVM_FATAL driver.sv(41) @ %d: uvm_test_top.env.drv [DRV] no grant after %d cycles\n",
	       seed * 10, 1000 + seed);
	return 0;
}

int main(int argc, char **argv)
{
	static int (*const bugs[])(int) = { read_after_free, read_past_the_end, overflow,
					    break_invariant, report_mismatch,	report_timeout };

	if (argc != 3)
		return 2;
	long bug = strtol(argv[1], NULL, 10);
	int seed = (int)strtol(argv[2], NULL, 10);

	printf("running with seed %d\n", seed);
	return bug >= 1 && bug <= 6 ? bugs[bug - 1](seed) : 0;
}
