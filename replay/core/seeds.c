#include "replay/core/seeds.h"

#include <elf.h>

#include "analyze/logs/rules/rules.h"
#include "base/text.h"
#include "replay/core/program_text.h"

/* A request such as "-sv_seed random" may be two arguments. Returns the second, or NULL. */
static char **find_split_request(char **word, const char *request)
{
	const char *blank = strchr(request, ' ');

	return blank && strlen(*word) == (size_t)(blank - request) && str_starts(request, *word) &&
			       str_equal(word[1], blank + 1)
		       ? word + 1
		       : NULL;
}

/* Only where it stands whole: "-s" is no part of "-sv_seed". */
static const char *find_request(const char *word, const char *request)
{
	for (const char *at = word; (at = strstr(at, request)); at++)
		if ((at == word || strchr(" =-'\"", at[-1])) &&
		    strchr(" ;'\"", at[strlen(request)]))
			return at;
	return NULL;
}

static char *word_with(const char *word, size_t offset, size_t length, const char *text)
{
	return xasprintf("%.*s%s%s", (int)offset, word, text, word + offset + length);
}

static bool replace_request(struct strv *words, const char *request, const char *option,
			    const char *seed)
{
	size_t name_length = strcspn(request, " =");
	cleanup_free char *fixed =
		request[name_length] ? xasprintf("%.*s%s", (int)name_length + 1, request, seed)
				     : xasprintf("%s%s", option, seed);
	bool replaced = false;

	for (char **word = words->items; word && *word; word++) {
		char **value = find_split_request(word, request);
		const char *at = find_request(*word, request);

		if (value)
			str_replace(value, xstrdup(seed));
		else if (at)
			str_replace(word,
				    word_with(*word, (size_t)(at - *word), strlen(request), fixed));
		replaced |= value || at;
	}
	return replaced;
}

/* The first mark is found in binaries, any mark in scripts. */
static bool takes_option(const struct seed_source *source, const struct record *record)
{
	cleanup_buf struct buf program = { 0 };

	if (source->marks[0])
		program_read(record, record->program.path, &program);
	return program_holds(&program, source->marks[0]) ||
	       (str_starts(buf_str(&program), "#!") && program_holds(&program, source->marks[1]));
}

/* Whether the words give a seed; with `value`, that one. */
static bool gives_seed(const struct strv *words, const char *value)
{
	for (struct given_seed seed = { 0 }; seed_next_given(words, &seed);)
		if (!value || (strlen(value) == seed.length &&
			       str_starts(words->items[seed.index] + seed.offset, value)))
			return true;
	return false;
}

/* A variable that the user changed for this replay stays as they set it. */
static bool set_variable(const struct record *original, struct record *record, const char *name,
			 const char *seed)
{
	bool is_users = !str_equal(env_get(&original->env, name), env_get(&record->env, name));

	if (!is_users)
		env_set(&record->env, name, seed);
	return !is_users;
}

/* Whether the user added a seed to the command. */
static bool has_other_seed(const struct record *original, const struct record *record)
{
	for (struct given_seed seed = { 0 }; seed_next_given(&record->argv, &seed);)
		if (!strv_contains(&original->argv, record->argv.items[seed.index]))
			return true;
	return false;
}

static bool pin_known(const struct seed_source *source, const char *seed,
		      const struct record *original, struct record *record)
{
	bool pinned = false;

	array_foreach(request, source->requests) {
		pinned |=
			*request && replace_request(&record->argv, *request, source->option, seed);
		pinned |= *request && replace_request(&record->env, *request, source->option, seed);
	}
	array_foreach(variable, source->variables)
		pinned |= *variable && set_variable(original, record, *variable, seed);
	strv_foreach(word, &record->argv)
		pinned |= strcasestr(word, "seed") && str_ends(word, seed);
	if (pinned || gives_seed(&record->argv, seed))
		return true;
	if (source->options_variable) {
		cleanup_free char *options =
			xasprintf("%s %s%s", env_get(&record->env, source->options_variable) ?: "",
				  source->option, seed);

		env_set(&record->env, source->options_variable, options);
		return true;
	}
	if (has_other_seed(original, record) || !takes_option(source, record))
		return false;
	strv_push_owned(&record->argv, xasprintf("%s%s", source->option, seed));
	return true;
}

static bool pin_by_project(const char *name, const char *seed, const struct record *original,
			   struct record *record)
{
	cleanup_rules struct rules rules = { 0 };

	if (rules_load(&rules, original, NULL, NULL) < 0)
		return false;
	vec_foreach(rule, &rules.lines) {
		if (rule->meaning != MEANS_SEED || !str_equal(rule->name, name))
			continue;
		if (rule->variable)
			return set_variable(original, record, rule->variable, seed);
		if (rule->argument && !has_other_seed(original, record)) {
			strv_push_owned(&record->argv, xasprintf("%s%s", rule->argument, seed));
			return true;
		}
	}
	return false;
}

static const struct seed_source *source_named(const char *tool)
{
	for (const struct seed_source *source = seed_sources; source->tool; source++)
		if (str_equal(source->tool, tool))
			return source;
	return NULL;
}

void seeds_pin(const struct loaded_record *loaded, struct record *record, struct strv *pinned)
{
	vec_foreach(seed, &loaded->analysis.printed_seeds) {
		cleanup_free char *tool = env_entry_name(seed->text);
		const char *value = env_entry_value(seed->text);
		const struct seed_source *source = source_named(tool);

		if (seed->decides &&
		    (source ? pin_known(source, value, &loaded->record, record)
			    : pin_by_project(tool, value, &loaded->record, record)))
			strv_push(pinned, seed->text);
	}
}

static bool is_of_one_tool(const struct seed *a, const struct seed *b)
{
	return !strncmp(a->text, b->text, strcspn(a->text, "=") + 1);
}

/* The seed that has the same place among its tool's in the other run, or NULL. */
static const struct seed *find_counterpart(const struct seeds *seeds, const struct seed *seed,
					   const struct seeds *others)
{
	size_t place = 0;

	for (const struct seed *earlier = seeds->items; earlier < seed; earlier++)
		place += is_of_one_tool(earlier, seed);
	vec_foreach(other, others)
		if (is_of_one_tool(other, seed) && place-- == 0)
			return other;
	return NULL;
}

static bool is_wanted(const struct plan *plan, const char *value)
{
	return gives_seed(&plan->wanted_argv, value) || gives_seed(&plan->wanted_env, value);
}

static bool adds_word_with(const struct strv *original, const struct strv *wanted,
			   const char *value)
{
	strv_foreach(word, wanted)
		if (str_ends(word, value) && !strv_contains(original, word))
			return true;
	return false;
}

static bool is_requested(const struct record *original, const struct plan *plan, const char *value)
{
	return is_wanted(plan, value) ||
	       adds_word_with(&original->argv, &plan->wanted_argv, value) ||
	       adds_word_with(&original->env, &plan->wanted_env, value);
}

/* GLib prints a seed for every program, and most of them never ask for a random number. */
static bool is_never_drawn_from(const char *tool, const struct plan *plan,
				const struct replay *replay)
{
	const struct seed_source *source = source_named(tool);
	bool has_seen_program = false;

	if (!source || !source->used_by)
		return false;
	vec_foreach(use, &replay->used) {
		cleanup_buf struct buf program = { 0 };

		if (use->type == ENTRY_FILE && !use->system && use->mode & S_IXUSR)
			program_read(&plan->record, use->path, &program);
		if (!str_starts(buf_str(&program), ELFMAG))
			continue;
		if (program_holds(&program, source->used_by))
			return false;
		has_seen_program |= program_holds(&program, source->marks[0]);
	}
	return has_seen_program;
}

void seeds_check(const struct loaded_record *loaded, const struct changes *changes,
		 const struct plan *plan, struct replay *replay)
{
	const struct seeds *recorded = &loaded->analysis.printed_seeds;
	bool fails_otherwise = replay->analysis.failed && !replay->comparison.same;

	vec_foreach(seed, recorded) {
		const struct seed *now =
			find_counterpart(recorded, seed, &replay->analysis.printed_seeds);
		cleanup_free char *tool = env_entry_name(seed->text);
		const char *before = env_entry_value(seed->text);
		const char *after = now ? env_entry_value(now->text) : NULL;
		bool is_restored =
			now ? str_equal(before, after)
			    : !seed->decides || strv_contains(&replay->pinned_seeds, seed->text) ||
					is_wanted(plan, before);
		/* A runner may show the seed only of a test that fails. */
		enum severity severity = SEVERITY_SUSPECT;

		if (is_restored)
			continue;
		if (changes->new_seed || (now && is_requested(&loaded->record, plan, after)))
			severity = SEVERITY_REQUESTED;
		else if (now && (seed->decides || (now->decides && fails_otherwise)) &&
			 !is_never_drawn_from(tool, plan, replay))
			severity = SEVERITY_BLOCKING;
		drift_add(&replay->drift, severity, "seed", tool, before, after ?: "not shown");
	}
}

bool seeds_can_vary(const struct loaded_record *loaded)
{
	const char *label = env_get(&loaded->record.labels, "seed");

	return loaded->analysis.seeds.count > 0 || gives_seed(&loaded->record.argv, NULL) ||
	       gives_seed(&loaded->record.env, NULL) ||
	       (label && strv_contains(&loaded->record.argv, label));
}

static bool replace_given(struct strv *words, const char *value)
{
	bool replaced = false;

	for (struct given_seed seed = { 0 }; seed_next_given(words, &seed); replaced = true) {
		char **word = &words->items[seed.index];

		str_replace(word, word_with(*word, seed.offset, seed.length, value));
		seed.length = strlen(value);
	}
	return replaced;
}

void seeds_replace(struct record *record, const char *seed)
{
	const char *label = env_get(&record->labels, "seed");

	/* As in "./sim 17", where only the label tells which argument is the seed. */
	if (!replace_given(&record->argv, seed))
		vec_foreach(word, &record->argv)
			if (str_equal(*word, label))
				str_replace(word, xstrdup(seed));
	replace_given(&record->env, seed);
	replace_given(&record->labels, seed);
}
