/* refail.json: finding it and reading it. docs/logs.md describes its keys. */
#include <sys/stat.h>

#include "analyze/logs/reader/reader.h"
#include "analyze/logs/rules/rules.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define CONFIG_SIZE_LIMIT MIB
#define CONFIG_LIST_LIMIT 1000
#define CONFIG_REPORT_LIMIT 50

static const char *const meaning_names[] = {
	[MEANS_FAILURE] = "failure",	 [MEANS_PASS] = "pass",
	[MEANS_IGNORE] = "ignore",	 [MEANS_INFRASTRUCTURE] = "infrastructure",
	[MEANS_DIAGNOSIS] = "diagnosis",
};

/* From `start` up to `top`. Above `start`, a stranger's file in /tmp must not decide verdicts. */
static char *find_upward(const char *start, const char *top, bool trusted)
{
	cleanup_free char *dir = xstrdup(start);

	for (bool first = true;; first = false) {
		cleanup_free char *path = path_join(dir, CONFIG_NAME);
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    (trusted || first || status.st_uid == geteuid() || status.st_uid == 0))
			return take_ptr(path);
		if (str_equal(dir, top) || str_equal(dir, "/") || dir[0] != '/')
			return NULL;
		str_replace(&dir, path_dirname(dir));
	}
}

/* The file that `record --config` named, or else the record's copy of it. */
static char *find_named(const struct record *record)
{
	cleanup_free char *copy = record->dir ? record_path(record, CONFIG_NAME) : NULL;

	if (file_is_regular(record->settings.config))
		return xstrdup(record->settings.config);
	return copy && file_is_regular(copy) ? take_ptr(copy) : NULL;
}

char *config_find(const struct record *record)
{
	cleanup_free char *here = NULL;
	char *path = NULL;

	if (record && record->settings.config)
		return find_named(record);
	if (record && record->cwd) {
		bool nested = record->workspace && path_under(record->cwd, record->workspace);

		path = find_upward(record->cwd, nested ? record->workspace : record->cwd, true);
	}

	if (!path && record && record->dir) {
		path = record_path(record, CONFIG_NAME);
		if (!file_is_regular(path))
			str_replace(&path, NULL);
	}
	/* The caller may stand in another project, so its rules come last. */
	if (!path && (here = getcwd(NULL, 0)))
		path = find_upward(here, "/", false);
	return path;
}

/*
 * jansson keeps no positions. But the file is checked in the order of its text, so each key and
 * string is the next one that the text holds, and counting them finds the line.
 */
struct config {
	struct rules *rules;
	const char *text;
	const char *at; /* just past the latest string */
};

static void pass_string(struct config *config)
{
	const char *at = strchr(config->at, '"');

	if (!at)
		return;
	for (at++; *at && *at != '"'; at++)
		at += at[0] == '\\' && at[1];
	config->at = at + (*at != '\0');
}

static int read_string(struct config *config, const json_t *value, const char *key,
		       const char **ret, struct error *err)
{
	if (!json_is_string(value))
		return error_say(err, EINVAL, "\"%s\" takes text in double quotes", key);
	pass_string(config);
	*ret = json_string_value(value);
	return 0;
}

static int set_meaning(struct line_rule *rule, const char *name, struct error *err)
{
	array_foreach(known, meaning_names) {
		if (str_equal(*known, name)) {
			rule->meaning = (enum meaning)(known - meaning_names);
			return 0;
		}
	}
	return error_say(
		err, EINVAL,
		"\"means\" is \"%.40s\"; use failure, pass, ignore, infrastructure or diagnosis",
		name);
}

static int set_rule_key(struct line_rule *rule, const char *key, const char *text,
			struct error *err)
{
	if (str_equal(key, "match"))
		return pattern_compile(text, &rule->pattern, err);
	if (str_equal(key, "means"))
		return set_meaning(rule, text, err);
	if (str_equal(key, "name"))
		rule->name = xstrdup(text);
	else if (str_equal(key, "advice"))
		rule->advice = xstrdup(text);
	else
		return error_say(
			err, EINVAL,
			"unknown key \"%.40s\"; a pattern has match, means, name and advice", key);
	return 0;
}

static int read_pattern(struct config *config, json_t *object, struct error *err)
{
	struct line_rule *rule = vec_push(&config->rules->lines, (struct line_rule){ 0 });
	const char *key, *text = NULL;
	json_t *value;
	int r;

	if (!json_is_object(object))
		return error_say(
			err, EINVAL,
			"each of \"patterns\" is an object, such as {\"match\": \"^BAD\"}");
	json_object_foreach(object, key, value) {
		pass_string(config);
		if ((r = read_string(config, value, key, &text, err)) < 0 ||
		    (r = set_rule_key(rule, key, text, err)) < 0)
			return r;
	}
	return rule->pattern ? 0 : error_say(err, EINVAL, "this pattern lacks \"match\"");
}

static int read_report_text(struct config *config, struct own_format *own, const char *key,
			    const json_t *value, struct error *err)
{
	const char *text = NULL;
	int r = read_string(config, value, key, &text, err);

	return r < 0 ? r : own_format_set_text(own, key, text, err);
}

static int read_report_key(struct config *config, struct own_format *own, const char *key,
			   json_t *value, struct error *err)
{
	json_t *item;
	size_t index;

	if (json_is_integer(value))
		return own_format_set_number(own, key, json_integer_value(value), err);
	if (!json_is_array(value))
		return read_report_text(config, own, key, value, err);
	json_array_foreach(value, index, item) {
		int r = read_report_text(config, own, key, item, err);

		if (r < 0)
			return r;
	}
	return 0;
}

static int read_report(struct config *config, json_t *object, struct error *err)
{
	struct own_format *own = vec_push(&config->rules->formats, (struct own_format){ 0 });
	const char *key;
	json_t *value;

	if (config->rules->formats.count > CONFIG_REPORT_LIMIT)
		return error_say(err, EINVAL, "there are more than %d reports",
				 CONFIG_REPORT_LIMIT);
	if (!json_is_object(object))
		return error_say(err, EINVAL,
				 "each of \"reports\" is an object, with a name and a start");
	json_object_foreach(object, key, value) {
		pass_string(config);

		int r = read_report_key(config, own, key, value, err);

		if (r < 0)
			return r;
	}
	return own_format_finish(own, err);
}

static int read_expression(struct config *config, const json_t *value, const char *key,
			   struct patterns *patterns, struct error *err)
{
	struct pattern *pattern;
	const char *text = NULL;
	int r;

	if ((r = read_string(config, value, key, &text, err)) < 0 ||
	    (r = pattern_compile(text, &pattern, err)) < 0)
		return r;
	vec_push(patterns, pattern);
	return 0;
}

static int read_text(struct config *config, const json_t *value, const char *key,
		     struct strv *texts, struct error *err)
{
	const char *text = NULL;
	int r = read_string(config, value, key, &text, err);

	if (r == 0)
		strv_push(texts, text);
	return r;
}

/* A key of an object, and where its text goes. A list of them ends with a zeroed one. */
struct text_key {
	const char *key;
	char **text;
};

static int read_texts(struct config *config, json_t *object, const char *list,
		      const struct text_key *keys, struct error *err)
{
	const char *key, *text = NULL;
	json_t *value;
	int r;

	if (!json_is_object(object))
		return error_say(err, EINVAL, "each of \"%s\" is an object, in { }", list);
	json_object_foreach(object, key, value) {
		const struct text_key *known = keys;

		pass_string(config);
		while (known->key && !str_equal(known->key, key))
			known++;
		if (!known->key)
			return error_say(err, EINVAL, "unknown key \"%.40s\" in \"%s\"", key, list);
		if ((r = read_string(config, value, key, &text, err)) < 0)
			return r;
		*known->text = xstrdup(text);
	}
	return 0;
}

static int read_seed(struct config *config, json_t *object, struct error *err)
{
	struct line_rule *rule = vec_push(&config->rules->lines, { .meaning = MEANS_SEED });
	cleanup_free char *match = NULL;
	const struct text_key keys[] = { { "match", &match },
					 { "name", &rule->name },
					 { "variable", &rule->variable },
					 { "argument", &rule->argument },
					 { 0 } };
	int r = read_texts(config, object, "seeds", keys, err);

	if (r < 0)
		return r;
	if (!match)
		return error_say(err, EINVAL, "this seed lacks \"match\"");
	if (!rule->name)
		rule->name = xstrdup(rule->variable ?: "seed");
	if (strchr(rule->name, '=') || strchr(rule->variable ?: "", '='))
		return error_say(err, EINVAL, "a seed's name and variable cannot hold \"=\"");
	return pattern_compile(match, &rule->pattern, err);
}

static int read_test_filter(struct config *config, json_t *object, struct error *err)
{
	struct project_filter *filter = vec_push(&config->rules->test_filters, { 0 });
	const struct text_key keys[] = {
		{ "program", &filter->program },   { "argument", &filter->argument },
		{ "variable", &filter->variable }, { "separator", &filter->separator },
		{ "list", &filter->list },	   { 0 }
	};
	int r = read_texts(config, object, "test_filters", keys, err);

	if (r == 0 && !filter->variable && !strstr(filter->argument ?: "", "{}"))
		return error_say(err, EINVAL,
				 "a test filter needs a \"variable\", or an \"argument\" with {} "
				 "where the test's name goes");
	return r;
}

static int read_item(struct config *config, const char *key, json_t *item, struct error *err)
{
	if (str_equal(key, "noise"))
		return read_expression(config, item, key, &config->rules->noise, err);
	if (str_equal(key, "ignore_frames"))
		return read_expression(config, item, key, &config->rules->ignored_frames, err);
	if (str_equal(key, "keep"))
		return read_text(config, item, key, &config->rules->keeps, err);
	if (str_equal(key, "exclude"))
		return read_text(config, item, key, &config->rules->excludes, err);
	if (str_equal(key, "reports"))
		return read_report(config, item, err);
	if (str_equal(key, "allow_write"))
		return read_text(config, item, key, &config->rules->writable, err);
	if (str_equal(key, "seeds"))
		return read_seed(config, item, err);
	if (str_equal(key, "test_filters"))
		return read_test_filter(config, item, err);
	return read_pattern(config, item, err);
}

static int read_list(struct config *config, const char *key, json_t *list, struct error *err)
{
	static const char *const keys[] = {
		"patterns", "reports",	   "noise", "ignore_frames", "keep",
		"exclude",  "allow_write", "seeds", "test_filters",  NULL
	};
	json_t *item;
	size_t index;

	if (!str_in(key, keys))
		return error_say(
			err, EINVAL,
			"unknown key \"%.40s\"; the keys are build, patterns, reports, noise, ignore_frames, keep, exclude, "
			"allow_write, seeds and test_filters",
			key);
	if (!json_is_array(list) || json_array_size(list) > CONFIG_LIST_LIMIT)
		return error_say(err, EINVAL, "\"%s\" takes a list in [ ], of at most %d items",
				 key, CONFIG_LIST_LIMIT);
	json_array_foreach(list, index, item) {
		int r = read_item(config, key, item, err);

		if (r < 0)
			return r;
	}
	return 0;
}

static int read_build(struct config *config, const json_t *value, struct error *err)
{
	const char *command = NULL;
	int r = read_string(config, value, "build", &command, err);

	if (r == 0 && *command)
		str_replace(&config->rules->build, xstrdup(command));
	return r;
}

int config_load(struct rules *rules, const char *path, struct error *err)
{
	cleanup_buf struct buf contents = { 0 };
	cleanup_json json_t *json = NULL;
	struct config config = { .rules = rules };
	json_error_t fault;
	const char *key;
	json_t *value;
	size_t bom;
	int r;

	if ((r = file_read(path, CONFIG_SIZE_LIMIT, &contents, err)) < 0)
		return r;
	bom = utf8_bom_length(buf_str(&contents), contents.length);
	config.at = config.text = buf_str(&contents) + bom;
	json = json_loadb(config.text, contents.length - bom, JSON_REJECT_DUPLICATES, &fault);
	if (!json)
		return error_say(
			err, EINVAL, "%s: line %d: %s%s", path, MAX_OF(fault.line, 1), fault.text,
			strstr(fault.text, "invalid escape") ? "; in JSON, write \\d as \\\\d"
							     : "");
	if (!json_is_object(json))
		return error_say(err, EINVAL, "%s: line 1: it must hold one object, in { }", path);
	json_object_foreach(json, key, value) {
		pass_string(&config);
		r = str_equal(key, "build") ? read_build(&config, value, err)
					    : read_list(&config, key, value, err);
		if (r < 0)
			return error_wrap(err, r, "%s: line %zu", path,
					  1 + count_newlines(config.text, config.at));
	}
	return 0;
}

int config_find_build(const struct record *record, char **ret_command, char **ret_folder,
		      struct error *err)
{
	cleanup_rules struct rules rules = { 0 };
	cleanup_free char *path = config_find(record);
	cleanup_free char *copy = record && record->dir ? record_path(record, CONFIG_NAME) : NULL;

	if (copy && str_equal(path, copy))
		str_replace(&path, config_find(NULL));
	int r = path ? config_load(&rules, path, err) : 0;

	if (r < 0 || !rules.build)
		return r;
	*ret_command = take_ptr(rules.build);
	*ret_folder = path_dirname(path);
	return 0;
}
