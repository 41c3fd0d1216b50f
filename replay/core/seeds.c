#include "replay/core/seeds.h"

#include "base/file.h"
#include "base/text.h"

#define LARGEST_SEARCHED (256 * MIB)

static const struct tool_seed {
	const char *tool;
	const char *asks_for_random[3]; /* in an argument or a variable; a blank may part two
					   arguments */
	const char *option;		/* with the seed appended, it replaces that */
	const char *variables[2];	/* set to the seed */
	const char *marks[2]; /* in the program: it takes the option, so that can be added */
} tools[] = {
	{ "vcs",
	  { "+ntb_random_seed_automatic" },
	  "+ntb_random_seed=",
	  { 0 },
	  { "+ntb_random_seed=" } },
	{ "questa", { "-sv_seed random", "-sv_seed=random" }, "-sv_seed ", { 0 }, { 0 } },
	{ "xcelium",
	  { "-svseed random", "-svseed=random", "-seed random" },
	  "-svseed ",
	  { 0 },
	  { 0 } },
	{ "cocotb", { 0 }, NULL, { "COCOTB_RANDOM_SEED", "RANDOM_SEED" }, { 0 } },
	{ "gtest",
	  { "--gtest_random_seed=0" },
	  "--gtest_random_seed=",
	  { "GTEST_RANDOM_SEED" },
	  { 0 } },
	{ "glib", { 0 }, "--seed=", { 0 }, { "g_test_init", "--seed" } },
};

static bool replace_in(struct strv *words, const char *random, const char *option, const char *seed)
{
	cleanup_free char *fixed = xasprintf("%s%s", option, seed);
	const char *blank = strchr(random, ' ');
	bool replaced = false;

	for (char **word = words->items; word && *word; word++) {
		bool is_pair = blank && strlen(*word) == (size_t)(blank - random) &&
			       str_starts(random, *word) && str_equal(word[1], blank + 1);

		if (is_pair)
			str_replace(&word[1], xstrdup(seed));
		else if (str_equal(*word, random) && strchr(random, '='))
			str_replace(word, xasprintf("%.*s%s", (int)strcspn(random, "=") + 1, random,
						    seed));
		else if (strstr(*word, random))
			str_replace(word, str_substitute(*word, random, fixed));
		else
			continue;
		replaced = true;
	}
	return replaced;
}

/* The contents of the file that the replay will run. */
static void read_program(const struct record *record, struct buf *out)
{
	cleanup_free char *path = xstrdup_or_null(record->program.path);

	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry) &&
		    digest_equal(&entry->digest, &record->program.digest))
			str_replace(&path, record_kept_path(record, entry));
	if (path)
		file_read(path, LARGEST_SEARCHED, out, NULL);
}

static bool add_option(const struct tool_seed *tool, const char *seed, struct record *record)
{
	cleanup_free char *option = xasprintf("%s%s", tool->option, seed);
	cleanup_buf struct buf program = { 0 };
	bool takes_it = false;

	read_program(record, &program);
	bool is_script = str_starts(buf_str(&program), "#!");

	/* The first mark is found in binaries, any mark in scripts. */
	for (size_t i = 0; i < (is_script ? ARRAY_SIZE(tool->marks) : 1) && tool->marks[i]; i++)
		takes_it |= memmem(buf_str(&program), program.length, tool->marks[i],
				   strlen(tool->marks[i])) != NULL;
	if (takes_it)
		strv_push(&record->argv, option);
	return takes_it;
}

static bool pin(const struct tool_seed *tool, const char *seed, struct record *record)
{
	bool pinned = false;

	array_foreach(random, tool->asks_for_random) {
		pinned |= *random && replace_in(&record->argv, *random, tool->option, seed);
		pinned |= *random && replace_in(&record->env, *random, tool->option, seed);
	}
	array_foreach(variable, tool->variables) {
		if (*variable)
			env_set(&record->env, *variable, seed);
		pinned |= *variable != NULL;
	}
	strv_foreach(word, &record->argv)
		pinned |= str_ends(word, seed);
	return pinned || (tool->marks[0] && add_option(tool, seed, record));
}

void seeds_pin(const struct strv *seeds, struct record *record, struct strv *pinned)
{
	array_foreach(tool, tools) {
		const char *seed = env_get(seeds, tool->tool);

		if (seed && *seed && pin(tool, seed, record))
			env_set(pinned, tool->tool, seed);
	}
}

void seeds_check(const struct strv *recorded, const struct strv *replayed, struct drift *drift)
{
	array_foreach(tool, tools) {
		const char *before = env_get(recorded, tool->tool);
		const char *now = env_get(replayed, tool->tool);

		if (before && now && !str_equal(before, now))
			drift_add(drift, SEVERITY_BLOCKING, "seed", tool->tool, before, now);
	}
}
