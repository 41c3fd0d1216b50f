#include "analyze/logs/rules/rules.h"

#include "base/text.h"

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

int rules_load(struct rules *rules, const struct record *record, const char *config,
	       struct error *err)
{
	cleanup_free char *found = config ? NULL : config_find(record);
	int r;

	if ((config || found) && (r = config_load(rules, config ?: found, err)) < 0)
		return r;
	return record ? rules_add_settings(rules, &record->settings, err) : 0;
}

void rules_release(struct rules *rules)
{
	vec_foreach(rule, &rules->lines) {
		pattern_free(rule->pattern);
		free(rule->name);
		free(rule->advice);
		free(rule->variable);
		free(rule->argument);
	}
	vec_release(&rules->lines);
	own_formats_release(&rules->formats);
	test_filters_release(&rules->test_filters);
	patterns_release(&rules->ignored_frames);
	str_replace(&rules->build, NULL);
	strv_release(&rules->keeps);
	strv_release(&rules->writable);
	strv_release(&rules->excludes);
	patterns_release(&rules->noise);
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
