#include "analyze/logs/rules/seeds.h"

#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "base/text.h"

const struct seed_source seed_sources[] = {
	{ "vcs", "automatic random seed used: ", .requests = { "+ntb_random_seed_automatic" },
	  .option = "+ntb_random_seed=", .marks = { "+ntb_random_seed=" } },
	{ "questa", "Sv_Seed = ", .requests = { "-sv_seed random", "-sv_seed=random" },
	  .option = "-sv_seed " },
	{ "xcelium", "SVSEED set randomly from command line: ",
	  .requests = { "-svseed random", "-svseed=random", "-seed random" },
	  .option = "-svseed " },
	{ "cocotb", "Seeding Python random module with ",
	  .variables = { "COCOTB_RANDOM_SEED", "RANDOM_SEED" } },
	{ "gtest", "Randomizing tests' orders with a seed of ",
	  .requests = { "--gtest_random_seed=0" },
	  .option = "--gtest_random_seed=", .variables = { "GTEST_RANDOM_SEED" } },
	{ "glib", "random seed: R02S", .option = "--seed=", .marks = { "g_test_init", "--seed" },
	  .used_by = "g_test_rand_" },
	{ "catch2", "Randomness seeded to: ",
	  .requests = { "--rng-seed time", "--rng-seed=time", "--rng-seed random-device",
			"--rng-seed=random-device" },
	  .option = "--rng-seed=", .marks = { "--rng-seed" } },
	{ "boost", "order is shuffled using seed: ", .requests = { "--random=1", "--random" },
	  .option = "--random=", .variables = { "BOOST_TEST_RANDOM" } },
	{ "cpputest", "shuffling enabled with seed: ", .requests = { "-s" }, .option = "-s" },
	{ "go", "-test.shuffle ",
	  .requests = { "-test.shuffle=on", "-test.shuffle on", "-shuffle=on", "-shuffle on" } },
	{ "rust", "(shuffle seed: ", .variables = { "RUST_TEST_SHUFFLE_SEED" } },
	{ "libfuzzer", "INFO: Seed: ", .requests = { "-seed=0" },
	  .option = "-seed=", .marks = { "LLVMFuzzerTestOneInput", "-seed=" } },
	{ "pytest-randomly", "Using --randomly-seed=", .option = "--randomly-seed=",
	  .options_variable = "PYTEST_ADDOPTS" },
	{ "pytest-random-order", "Using --random-order-seed=", .option = "--random-order-seed=",
	  .options_variable = "PYTEST_ADDOPTS" },
	{ 0 },
};

const char *const seed_words[] = { "seed ", "seed=", "seed:", "seed+", "Seed ", "Seed=",
				   "Seed:", "SEED ", "SEED=", "SEED:", NULL };

void seeds_release(struct seeds *seeds)
{
	vec_foreach(seed, seeds)
		free(seed->text);
	vec_release(seeds);
}

/* NULL unless a number, or GLib's "R02S…", stands at `value`. */
static char *format_seed(const char *name, size_t length, const char *value)
{
	const char *end = value + (*value == '-');

	if (!is_digit(*end) && !str_starts(value, "R02S"))
		return NULL;
	while (is_alnum(*end))
		end++;
	return xasprintf("%.*s=%.*s", (int)length, name, (int)(end - value), value);
}

static const struct seed_source *source_of(const char *text, const char **ret_value)
{
	for (const struct seed_source *source = seed_sources; source->tool; source++) {
		const char *start = strstr(text, source->trigger), *value;

		if (!start)
			continue;
		for (value = start + strlen(source->trigger); is_alnum(value[-1]);)
			value--;
		*ret_value = value + strspn(value, " ");
		return source;
	}
	return NULL;
}

/* "+ntb_random_seed=7", "Random seed: 7", "SEED is 7", "+verilator+seed+7" */
static char *seed_of_unknown_tool(const char *text)
{
	for (const char *word = text; (word = strcasestr(word, "seed")); word++) {
		const char *start = word, *end = word + strlen("seed");
		const char *value = str_after(end, " is") ?: str_after(end, " of") ?: end;
		char *seed;

		while (start > text && (is_alnum(start[-1]) || start[-1] == '_'))
			start--;
		value += strspn(value, " =:+\"'");
		if (value > end && (seed = format_seed(start, (size_t)(end - start), value)))
			return seed;
	}
	return NULL;
}

char *seed_in_line(const char *text)
{
	const char *value;
	const struct seed_source *source = source_of(text, &value);

	return source ? format_seed(source->tool, strlen(source->tool), value)
		      : seed_of_unknown_tool(text);
}

bool line_announces_seed(const char *text)
{
	const char *value;

	/* This runs for each line in which two consoles differ, so most must leave at once. */
	if (!strstr(text, "eed") && !strstr(text, "EED") && !strstr(text, "shuffle"))
		return false;
	if (source_of(text, &value) || strstr(text, "SVSEED set from command line"))
		return true;
	cleanup_free char *seed = seed_of_unknown_tool(text);

	return seed && !line_complains(text);
}

/* The digits that follow the word "seed" at or after `from`, or NULL. */
static const char *find_given_in(const char *from)
{
	for (const char *at = from; (at = strcasestr(at, "seed"));) {
		at += strlen("seed");
		const char *value = at + strspn(at, " =+:");

		if (value > at && is_digit(*value))
			return value;
	}
	return NULL;
}

static bool is_seed_option(const char *word)
{
	size_t length = strlen(word), suffix = strlen("seed");

	return *word == '-' && length > suffix && !strcasecmp(word + length - suffix, "seed");
}

bool seed_next_given(const struct strv *words, struct given_seed *seed)
{
	size_t from = seed->offset + seed->length;

	for (size_t i = seed->index; i < words->count; i++, from = 0) {
		const char *word = words->items[i];
		bool is_value =
			!from && i && is_digit(*word) && is_seed_option(words->items[i - 1]);
		const char *value = is_value ? word : find_given_in(word + from), *end = value;

		if (!value)
			continue;
		while (is_alnum(*end))
			end++;
		*seed = (struct given_seed){ i, (size_t)(value - word), (size_t)(end - value) };
		return true;
	}
	return false;
}
