#include "replay/cases/selector.h"

#include <elf.h>
#include <fnmatch.h>

#include "analyze/logs/reader/reader.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/core/program_text.h"

/* An empty filter would run every case. */
#define NO_CASE "refail_runs_no_case"

static bool names_command(const struct harness *harness, const struct strv *argv)
{
	strv_foreach(word, argv)
		if (str_in(path_basename(word), harness->commands))
			return !harness->verb || strv_contains(argv, harness->verb);
	return false;
}

/* The program is the command, or as under valgrind one of its words. Only kept ones are read. */
static const struct harness *find_in_programs(const struct record *record)
{
	strv_foreach(word, &record->argv) {
		cleanup_free char *joined = path_join(record->cwd ?: "/", word);
		cleanup_free char *path = word == record->argv.items[0]
						  ? xstrdup_or_null(record->program.path)
						  : path_normalize(*word == '/' ? word : joined);
		const struct entry *entry = path ? manifest_find(&record->manifest, path) : NULL;
		cleanup_buf struct buf program = { 0 };

		if (entry && !entry->system && entry->mode & S_IXUSR)
			program_read(record, path, &program);
		if (!str_starts(buf_str(&program), ELFMAG))
			continue;
		for (const struct harness *harness = harnesses; harness->name; harness++)
			if (program_holds(&program, harness->mark))
				return harness;
	}
	return NULL;
}

static bool log_shows(const struct analysis *analysis, const char *harness)
{
	vec_foreach(test, &analysis->cases)
		if (str_equal(test->harness, harness))
			return true;
	vec_foreach(finding, &analysis->findings)
		if (str_equal(json_get_string(finding->details, "harness"), harness))
			return true;
	return false;
}

static bool find_project_filter(const struct record *record, struct case_selector *selector)
{
	if (rules_load(&selector->rules, record, NULL, NULL) < 0)
		return false;
	vec_foreach(filter, &selector->rules.test_filters) {
		if (filter->program &&
		    fnmatch(filter->program, path_basename(record->argv.items[0]), 0) != 0)
			continue;
		selector->harness = (struct harness){
			.name = "",
			.filter = { filter->argument },
			.separator = filter->separator
					     ?: filter->argument ? NULL
								 : ",",
			.filter_variable = filter->variable,
			.list = { filter->list },
			.read_list = harness_read_plain_list,
		};
		selector->takes_arguments = true;
		return true;
	}
	return false;
}

bool case_selector_find(const struct loaded_record *loaded, struct case_selector *selector)
{
	const struct harness *found = NULL;

	if (find_project_filter(&loaded->record, selector))
		return true;
	for (const struct harness *harness = harnesses; harness->name && !found; harness++)
		if (names_command(harness, &loaded->record.argv))
			found = harness;
	found = found ?: find_in_programs(&loaded->record);
	selector->takes_arguments = found;
	for (const struct harness *harness = harnesses; harness->name && !found; harness++)
		if ((harness->filter_variable || harness->options_variable) &&
		    log_shows(&loaded->analysis, harness->name))
			found = harness;
	if (found)
		selector->harness = *found;
	return found;
}

/* How many words at `word` are the option and its value. */
static size_t option_length(char *const *word, const char *option)
{
	const char *rest = option ? str_after(*word, option) : NULL;

	return !rest ? 0 : *rest == '=' ? 1 : !*rest && word[1] ? 2 : 0;
}

static void drop_options(const struct harness *harness, struct strv *argv)
{
	array_foreach(option, harness->replaced) {
		for (size_t i = 1; i < argv->count;) {
			size_t length = option_length(&argv->items[i], *option);

			i += !length;
			while (length-- > 0)
				strv_remove(argv, i);
		}
	}
}

static void add_words(const struct case_selector *selector, const struct record *record,
		      const struct strv *words, struct changes *changes)
{
	const struct harness *harness = &selector->harness;

	if (!selector->takes_arguments) {
		cleanup_free char *joined = shell_join(words);
		cleanup_free char *options = xasprintf(
			"%s %s", env_get(&record->env, harness->options_variable) ?: "", joined);

		changes_set_env(changes, harness->options_variable, options);
		return;
	}
	if (changes->argv.count == 0)
		changes_set_argv(changes, &record->argv);
	if (harness->after_dashes && !strv_contains(&changes->argv, "--"))
		strv_push(&changes->argv, "--");
	strv_extend(&changes->argv, words);
}

static void read_lines(const struct record *record, struct strv *lines)
{
	cleanup_free char *path = record_path(record, RECORD_LOG);
	cleanup_reader struct reader reader = { 0 };
	struct log_line line;

	if (reader_open(&reader, path, NULL) < 0)
		return;
	while (reader_next_line(&reader, &line, NULL) > 0)
		if (*line.whole)
			strv_push(lines, line.whole);
}

bool replay_aside(const struct loaded_record *loaded, struct changes *changes, char **ret_out,
		  struct replay *replay)
{
	struct replay_request request = { .changes = changes, .disposable = true };
	struct error ignored;

	changes->trusts_unkept = true;
	if (dir_create_temporary("refail-cases", ret_out, NULL) < 0)
		return false;
	request.out = *ret_out;
	return replay_run(loaded, &request, replay, &ignored) == 0;
}

static void list_by_replay(struct case_selector *selector, const struct loaded_record *loaded,
			   const struct changes *requested)
{
	cleanup_changes struct changes changes = changes_copy(requested);
	cleanup_replay struct replay replay = { 0 };
	cleanup_strv struct strv words = { 0 };
	cleanup_strv struct strv lines = { 0 };
	cleanup_tree char *out = NULL;

	strv_extend_array(&words, (char *const *)selector->harness.list);
	add_words(selector, &loaded->record, &words, &changes);
	/* A program that ignores the option runs its tests, and what it prints is no list. */
	if (!replay_aside(loaded, &changes, &out, &replay) ||
	    (replay.analysis.cases.any_ran && replay.analysis.cases.count > 0))
		return;
	read_lines(&replay.record, &lines);
	selector->harness.read_list(&lines, &selector->listed);
}

void case_selector_list(struct case_selector *selector, const struct loaded_record *loaded,
			const struct changes *changes)
{
	const struct harness *harness = &selector->harness;
	cleanup_map struct map seen = { 0 };

	if (harness->list[0] && (selector->takes_arguments || harness->options_variable))
		list_by_replay(selector, loaded, changes);
	else
		vec_foreach(test, &loaded->analysis.cases)
			if (test->name &&
			    (!*harness->name || str_equal(test->harness, harness->name)))
				strv_push(&selector->listed, test->name);
	strv_foreach(listed, &selector->listed) {
		cleanup_free char *name =
			harness->name_of ? harness->name_of(listed) : xstrdup(listed);
		bool is_new;

		map_add(&seen, name, &is_new);
		if (is_new)
			strv_push(&selector->names, name);
	}
}

static char *spell_name(const struct harness *harness, const char *name)
{
	cleanup_buf struct buf escaped = { 0 };

	for (const char *at = name; *at; at++) {
		if (harness->escaped && strchr(harness->escaped, *at))
			buf_add_char(&escaped, '\\');
		buf_add_char(&escaped, *at);
	}
	return harness->spell ? harness->spell(buf_str(&escaped)) : buf_take(&escaped);
}

/* One value for all the names, or without a separator one for each. */
static void spell_values(const struct harness *harness, const struct strv *names,
			 struct strv *values)
{
	cleanup_strv struct strv spelled = { 0 };

	strv_foreach(name, names)
		strv_push_owned(&spelled, spell_name(harness, name));
	if (spelled.count == 0)
		strv_push(&spelled, NO_CASE);
	if (harness->separator)
		strv_push_owned(values, strv_join(&spelled, harness->separator));
	else
		strv_extend(values, &spelled);
}

void case_selector_apply(const struct case_selector *selector, const struct record *record,
			 const struct strv *names, struct changes *changes)
{
	const struct harness *harness = &selector->harness;
	cleanup_strv struct strv values = { 0 };
	cleanup_strv struct strv words = { 0 };

	spell_values(harness, names, &values);
	if (harness->filter_variable && !(selector->takes_arguments && harness->filter[0])) {
		changes_set_env(changes, harness->filter_variable, values.items[0]);
		return;
	}
	if (harness->deselect)
		harness->deselect(&selector->listed, names, &words);
	if (harness->flag && !strv_contains(&record->argv, harness->flag))
		strv_push(&words, harness->flag);
	strv_foreach(value, &values)
		for (const char *const *word = harness->filter; *word; word++)
			strv_push_owned(&words, str_substitute(*word, "{}", value));
	if (selector->takes_arguments && changes->argv.count == 0)
		changes_set_argv(changes, &record->argv);
	drop_options(harness, &changes->argv);
	add_words(selector, record, &words, changes);
}

void case_selector_release(struct case_selector *selector)
{
	strv_release(&selector->listed);
	strv_release(&selector->names);
	rules_release(&selector->rules);
}

bool case_holds(const char *name, const char *test)
{
	const char *rest = test ? str_after(test, name) : NULL;

	return rest && (!*rest || *rest == '/');
}
