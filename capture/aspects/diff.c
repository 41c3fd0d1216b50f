#include "capture/aspects/diff.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/files.h"
#include "capture/aspects/words.h"
#include "capture/conditions/conditions.h"

static void compare_argv(const struct record *a, const struct record *b, struct differences *out)
{
	struct word_edits edits = { 0 };

	/* The caller's shell, as `why` sees it, has no command. */
	if (a->argv.count == 0 || b->argv.count == 0)
		return;
	words_compare(&a->argv, &b->argv, &edits);
	vec_foreach(edit, &edits) {
		cleanup_free char *position = xasprintf("%zu", edit->position);
		struct difference *difference =
			differences_add(out, ASPECT_ARGV, "arg", position, edit->from, edit->to);

		difference->setting = xstrdup_or_null(edit->to);
		difference->position = edit->position;
		difference->target = edit->target;
	}
	vec_release(&edits);
}

static void add_fixed(struct differences *out, enum aspect aspect, const char *what,
		      const char *name, const char *a, const char *b)
{
	if (!str_equal(a, b))
		differences_add(out, aspect, what, name, a, b)->restorable = false;
}

static void compare_program(const struct record *a, const struct record *b, struct differences *out)
{
	add_fixed(out, ASPECT_PROGRAM, "program", "path", a->program.path, b->program.path);
	if (digest_known(&a->program.digest) && digest_known(&b->program.digest))
		add_fixed(out, ASPECT_PROGRAM, "program", "sha256", a->program.digest.hex,
			  b->program.digest.hex);
}

static void compare_place(const struct record *a, const struct record *b, struct differences *out)
{
	add_fixed(out, ASPECT_PLACE, "commit", "commit", a->commit, b->commit);
	add_fixed(out, ASPECT_PLACE, "cwd", "cwd", a->cwd, b->cwd);
}

static void compare_conditions(const struct record *a, const struct record *b,
			       struct differences *out)
{
	size_t first = out->count;

	conditions_compare(a->conditions, b->conditions, out);
	for (size_t i = first; i < out->count; i++)
		out->items[i].setting =
			xstrdup_or_null(conditions_get(b->conditions, out->items[i].path));
}

static void compare_env(const struct record *a, const struct record *b, struct differences *out)
{
	cleanup_strv struct strv names = { 0 };

	if (strv_equal(&a->env, &b->env))
		return;
	strv_foreach(entry, &a->env)
		strv_push_owned(&names, env_entry_name(entry));
	strv_foreach(entry, &b->env)
		strv_push_owned(&names, env_entry_name(entry));
	strv_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		const char *in_a = env_get(&a->env, name);
		const char *in_b = env_get(&b->env, name);

		if (!str_equal(in_a, in_b) && (i == 0 || !str_equal(name, names.items[i - 1])))
			differences_add(out, ASPECT_ENV, "env", name, in_a, in_b)->setting =
				xstrdup_or_null(in_b);
	}
}

/* Returns the file that holds the run's standard input, or NULL if that was empty. */
static char *find_stdin(const struct record *record, char **ret_description)
{
	cleanup_free char *path = record->dir ? record_path(record, RECORD_STDIN) : NULL;
	struct entry entry = { .role = ROLE_INPUT };
	struct stat status;

	if (!path || stat(path, &status) < 0 || status.st_size == 0 ||
	    digest_of_file(path, &entry.digest, NULL) < 0) {
		*ret_description = xstrdup("empty");
		return NULL;
	}
	entry_set_status(&entry, &status);
	*ret_description = entry_describe(&entry);
	return path_resolve(path);
}

static void compare_stdin(const struct record *a, const struct record *b, struct differences *out)
{
	cleanup_free char *in_a = NULL;
	cleanup_free char *in_b = NULL;

	if (str_equal(a->dir, b->dir))
		return;
	free(find_stdin(a, &in_a));
	cleanup_free char *source = find_stdin(b, &in_b);

	if (!str_equal(in_a, in_b))
		differences_add(out, ASPECT_STDIN, "stdin", "stdin", in_a, in_b)->setting =
			take_ptr(source);
}

static void compare_inject(const struct record *a, const struct record *b, struct differences *out)
{
	strv_foreach(rule, &a->settings.inject)
		if (!strv_contains(&b->settings.inject, rule))
			differences_add(out, ASPECT_INJECT, "inject", rule, rule, NULL);
	/* A fault that `a` never had cannot be the cause of its failure. */
	strv_foreach(rule, &b->settings.inject)
		if (!strv_contains(&a->settings.inject, rule))
			add_fixed(out, ASPECT_INJECT, "inject", rule, NULL, rule);
}

static const struct aspect_row {
	void (*compare)(const struct record *a, const struct record *b, struct differences *out);
	bool is_in_legacy_record;
} aspects[] = {
	{ compare_argv, true },	   { compare_program, false },	  { compare_place, false },
	{ compare_env, false },	   { compare_conditions, false }, { compare_stdin, false },
	{ compare_inject, false }, { files_compare, false },
};

void record_diff(const struct record *a, const struct record *b, struct differences *out)
{
	array_foreach(aspect, aspects)
		if (aspect->is_in_legacy_record || (!a->legacy && !b->legacy))
			aspect->compare(a, b, out);
}

static bool is_needed(struct difference *difference, void *context)
{
	(void)context;
	return difference->aspect != ASPECT_FILE || difference->severity == SEVERITY_BLOCKING;
}

void record_diff_of_needs(const struct record *a, const struct record *b, struct differences *out)
{
	record_diff(a, b, out);
	differences_filter(out, is_needed, NULL);
}
