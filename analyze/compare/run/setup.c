#include "analyze/compare/run/setup.h"

#include "base/text.h"

#define REALIGN_REACH 100

static void add_if_different(struct differences *out, const char *what, const char *name,
			     const char *a, const char *b)
{
	if (!str_equal(a, b))
		vec_push(out, (struct difference){ .path = xasprintf("%s.%s", what, name),
						   .what = what,
						   .name = xstrdup(name),
						   .a = xstrdup_or_null(a),
						   .b = xstrdup_or_null(b),
						   .severity = SEVERITY_BLOCKING });
}

/* Whether the token, or the same option with another value, comes at `from` or later. */
static bool holds_from(const struct strv *argv, size_t from, const char *token)
{
	for (size_t i = from; token && i < MIN_OF(argv->count, from + REALIGN_REACH); i++)
		if (!strncmp(argv->items[i], token, strcspn(token, "=") + 1))
			return true;
	return false;
}

/* An added or dropped token is one difference, and does not put all that follow out of step. */
static void compare_argv(const struct strv *a, const struct strv *b, struct differences *out)
{
	for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
		const char *token_a = i < a->count ? a->items[i] : NULL;
		const char *token_b = j < b->count ? b->items[j] : NULL;
		cleanup_free char *position = NULL;

		if (!str_equal(token_a, token_b) && a->count - i > b->count - j &&
		    holds_from(a, i, token_b))
			token_b = NULL;
		else if (!str_equal(token_a, token_b) && a->count - i < b->count - j &&
			 holds_from(b, j, token_a))
			token_a = NULL;
		position = xasprintf("%zu", token_a ? i : j);
		add_if_different(out, "arg", position, token_a, token_b);
		i += token_a != NULL;
		j += token_b != NULL;
	}
}

static void compare_env(const struct strv *a, const struct strv *b, struct differences *out)
{
	cleanup_strv struct strv names = { 0 };

	strv_foreach(entry, a)
		strv_push_owned(&names, env_entry_name(entry));
	strv_foreach(entry, b)
		strv_push_owned(&names, env_entry_name(entry));
	strv_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (i == 0 || !str_equal(name, names.items[i - 1]))
			add_if_different(out, "env", name, env_get(a, name), env_get(b, name));
	}
}

void setup_compare(const struct record *a, const struct record *b, struct differences *out)
{
	compare_argv(&a->argv, &b->argv, out);
	if (a->legacy || b->legacy)
		return;
	add_if_different(out, "program", "path", a->program.path, b->program.path);
	if (digest_known(&a->program.digest) && digest_known(&b->program.digest))
		add_if_different(out, "program", "sha256", a->program.digest.hex,
				 b->program.digest.hex);
	add_if_different(out, "commit", "commit", a->commit, b->commit);
	add_if_different(out, "cwd", "cwd", a->cwd, b->cwd);
	conditions_compare(a->conditions, b->conditions, out);
	compare_env(&a->env, &b->env, out);
}

json_t *differences_to_json(const struct differences *differences)
{
	json_t *json = json_array();

	vec_foreach(difference, differences)
		json_append(json,
			    json_pack("{sosososo}", "what", json_text(difference->what), "name",
				      json_text(difference->name), "a", json_text(difference->a),
				      "b", json_text(difference->b)));
	return json;
}
