#include "analyze/logs/rules/own_format.h"

#include "analyze/logs/rules/pattern.h"
#include "base/text.h"

#define RULE_LIMIT 100
#define GAP_LIMIT 10000
#define DEFAULT_GAP_BEFORE_END 50

/* In the order in which a line tries them, so that loose "fields" do not swallow an "end". */
static const struct role_key {
	const char *key;
	enum rule_role role;
} role_keys[] = {
	{ "end", RULE_END },	  { "start", RULE_START },   { "context", RULE_CONTEXT },
	{ "frames", RULE_FRAME }, { "fields", RULE_FIELDS },
};

static const char *keep_text(struct own_format *own, const char *text)
{
	strv_push(&own->texts, text);
	return own->texts.items[own->texts.count - 1];
}

static int add_rule(struct own_format *own, enum rule_role role, const char *expression,
		    struct error *err)
{
	struct pattern *pattern;
	int r;

	if (own->rules.count == RULE_LIMIT)
		return error_say(err, EINVAL, "a report has at most %d patterns", RULE_LIMIT);
	if ((r = pattern_compile(expression, &pattern, err)) < 0)
		return r;
	pattern_free(pattern);
	vec_push(&own->rules,
		 (struct format_rule){ .role = role, .pattern = keep_text(own, expression) });
	return 0;
}

int own_format_set_text(struct own_format *own, const char *key, const char *text,
			struct error *err)
{
	array_foreach(known, role_keys)
		if (str_equal(key, known->key))
			return add_rule(own, known->role, text, err);
	if (str_equal(key, "name"))
		own->format.name = keep_text(own, text);
	else if (str_equal(key, "advice"))
		own->format.advice = keep_text(own, text);
	else if (str_equal(key, "gap"))
		return error_say(err, EINVAL, "\"gap\" takes a number, without quotes");
	else
		return error_say(
			err, EINVAL,
			"unknown key \"%.40s\"; a report has name, context, start, fields, "
			"frames, end, gap and advice",
			key);
	return 0;
}

int own_format_set_number(struct own_format *own, const char *key, int64_t number,
			  struct error *err)
{
	if (!str_equal(key, "gap"))
		return error_say(err, EINVAL, "\"%.40s\" takes no number", key);
	if (number < 1 || number > GAP_LIMIT)
		return error_say(err, EINVAL, "\"gap\" is from 1 to %d", GAP_LIMIT);
	own->format.gap = (unsigned)number;
	return 0;
}

static bool has_role(const struct own_format *own, enum rule_role role)
{
	vec_foreach(rule, &own->rules)
		if (rule->role == role)
			return true;
	return false;
}

static void order_rules(struct own_format *own)
{
	__typeof__(own->rules) ordered = { 0 };

	array_foreach(known, role_keys)
		vec_foreach(rule, &own->rules)
			if (rule->role == known->role)
				vec_push(&ordered, *rule)->type = own->format.name;
	vec_release(&own->rules);
	own->rules = ordered;
}

int own_format_finish(struct own_format *own, struct error *err)
{
	if (!own->format.name || !has_role(own, RULE_START))
		return error_say(err, EINVAL, "this report lacks \"%s\"",
				 own->format.name ? "start" : "name");
	order_rules(own);
	own->format.kind = KIND_REPORT;
	own->format.rules = own->rules.items;
	own->format.rule_count = own->rules.count;
	own->format.needs_end = has_role(own, RULE_END);
	if (own->format.needs_end && !own->format.gap)
		own->format.gap = DEFAULT_GAP_BEFORE_END;
	return 0;
}

void own_formats_release(struct own_formats *formats)
{
	vec_foreach(own, formats) {
		vec_release(&own->rules);
		strv_release(&own->texts);
	}
	vec_release(formats);
}
