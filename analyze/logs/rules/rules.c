#include "analyze/logs/rules/rules.h"

#include "base/path.h"
#include "base/text.h"

#define TEST_NAME_LIMIT 8

int rules_add_settings(struct rules *rules, const struct settings *settings, struct error *err)
{
	const struct {
		const struct strv *expressions;
		const char *option;
		enum meaning meaning;
	} lists[] = {
		{ &settings->ignore_patterns, "--ignore-pattern", MEANS_IGNORE },
		{ &settings->pass_patterns, "--pass-pattern", MEANS_PASS },
		{ &settings->infra_patterns, "--infra-pattern", MEANS_INFRASTRUCTURE },
		{ &settings->fail_patterns, "--fail-pattern", MEANS_FAILURE },
	};

	array_foreach(list, lists) {
		strv_foreach(expression, list->expressions) {
			struct line_rule rule = { .meaning = list->meaning };
			int r = pattern_compile(expression, &rule.pattern, err);

			if (r < 0)
				return error_wrap(err, r, "%s", list->option);
			vec_push(&rules->lines, rule);
		}
	}
	return 0;
}

static void add_test_name(struct noise *noise, const char *name)
{
	if (name && *name)
		strv_push_unique(&noise->test_names, name);
}

/* "+UVM_TESTNAME=dma_burst", "--test dma_burst" */
static void add_test_names_in_argv(struct noise *noise, const struct strv *argv)
{
	for (size_t i = 1; i < argv->count && noise->test_names.count < TEST_NAME_LIMIT; i++) {
		cleanup_free char *option = env_entry_name(argv->items[i]);

		if ((option[0] == '-' || option[0] == '+') && strcasestr(option, "test"))
			add_test_name(noise, env_entry_value(argv->items[i]) ?: argv->items[i + 1]);
	}
}

static void learn_noise(struct noise *noise, const struct record *record)
{
	const char *workspace = record->workspace ?: record->cwd;
	const char *temporary_dir = env_get(&record->env, "TMPDIR");

	if (record->relocated_from && record->relocated_to) {
		noise->relocated_from = xstrdup(record->relocated_from);
		noise->relocated_to = xstrdup(record->relocated_to);
		if (workspace)
			noise->workspace = path_rebase(workspace, record->relocated_to,
						       record->relocated_from);
	}
	if (!noise->workspace)
		noise->workspace = xstrdup_or_null(workspace);
	if (temporary_dir && temporary_dir[0] == '/' &&
	    !(noise->workspace && path_under(noise->workspace, temporary_dir)))
		noise->temporary_dir = path_normalize(temporary_dir);

	add_test_name(noise, record->name);
	add_test_name(noise, env_get(&record->labels, "test"));
	add_test_names_in_argv(noise, &record->argv);
}

int rules_load(struct rules *rules, const struct record *record, const char *config,
	       struct error *err)
{
	cleanup_free char *found = config ? NULL : config_find(record);
	int r;

	if ((config || found) && (r = config_load(rules, config ?: found, err)) < 0)
		return r;
	if (!record)
		return 0;
	learn_noise(&rules->noise, record);
	return rules_add_settings(rules, &record->settings, err);
}

void rules_release(struct rules *rules)
{
	vec_foreach(rule, &rules->lines) {
		pattern_free(rule->pattern);
		free(rule->name);
		free(rule->advice);
	}
	vec_release(&rules->lines);
	patterns_release(&rules->ignored_frames);
	noise_release(&rules->noise);
}

bool line_rule_matches(const struct line_rule *rule, const struct log_line *line)
{
	size_t prefix_length = (size_t)(line->text - line->whole);

	return pattern_matches(rule->pattern, line->text, line->length) ||
	       (prefix_length &&
		pattern_matches(rule->pattern, line->whole, prefix_length + line->length));
}

/* After a rebuild, the first run of a coverage build complains of the old counters. No other does.
 */
static bool is_gcov_complaint(const struct log_line *line)
{
	return (str_starts(line->text, "libgcov profiling error:") ||
		str_starts(line->text, "profiling:")) &&
	       strstr(line->text, ".gcda");
}

bool rules_ignore_line(const struct rules *rules, const struct log_line *line)
{
	if (is_gcov_complaint(line))
		return true;
	vec_foreach(rule, &rules->lines)
		if (rule->meaning == MEANS_IGNORE && line_rule_matches(rule, line))
			return true;
	return false;
}
