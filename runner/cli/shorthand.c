#include "runner/cli/shorthand.h"

#include "analyze/reports/triage/triage.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/terminal.h"

#define DEFAULT_ROOT "refail-runs"
#define TITLE_WIDTH 80

const char *default_root(void)
{
	const char *root = getenv("REFAIL_DIR");

	return root && *root ? root : DEFAULT_ROOT;
}

bool shorthand_has_default(enum shorthand shorthand)
{
	return shorthand != SHORTHAND_NONE && shorthand != SHORTHAND_NAMES;
}

const char *shorthand_describe(enum shorthand shorthand)
{
	switch (shorthand) {
	case SHORTHAND_FAILURE:
	case SHORTHAND_LOG:
		return "With no RUN, it takes the latest failure in " DEFAULT_ROOT ".";
	case SHORTHAND_PASS:
		return "With no RUN, it takes the latest pass in " DEFAULT_ROOT ".";
	case SHORTHAND_ROOT:
	case SHORTHAND_ONLY_ROOT:
		return "With no ROOT, it takes " DEFAULT_ROOT ".";
	default:
		return NULL;
	}
}

/* The latest with this status, of the test `name` or, with NULL, of any. */
static const struct run_summary *find_latest(const struct regression *regression, const char *name,
					     enum run_status status)
{
	const struct run_summary *latest = NULL;

	vec_foreach(run, &regression->runs)
		if (run->status == status && (!name || str_equal(run->name, name)) &&
		    (!latest || run->started_ns >= latest->started_ns))
			latest = run;
	return latest;
}

static const struct run_summary *find_cause(const struct regression *regression, const char *letter)
{
	cleanup_triage struct triage triage = { 0 };

	if (triage_build_as_shown(regression, &triage, NULL) < 0)
		return NULL;
	vec_foreach(cause, &triage.causes)
		if (str_equal(cause->id, letter))
			return cause->shortest;
	return NULL;
}

static const struct run_summary *find_named(const struct regression *regression, const char *name,
					    enum run_status preferred)
{
	const struct run_summary *run = find_latest(regression, name, preferred);

	for (enum run_status status = 0; !run && status < RUN_STATUS_COUNT; status++)
		run = find_latest(regression, name, status);
	return run ?: find_cause(regression, name);
}

/* Returns the path of the record that `name` stands for in `root`, or NULL. */
static char *look_up(const char *root, const char *name, enum run_status preferred)
{
	cleanup_regression struct regression regression = { 0 };

	if (regression_load_judged(root, &(struct judging_options){ 0 }, &regression, NULL) < 0)
		return NULL;
	const struct run_summary *run = name ? find_named(&regression, name, preferred)
					     : find_latest(&regression, NULL, preferred);

	if (!run)
		return NULL;
	cleanup_free char *title =
		text_clipped(run->status == RUN_FAILED ? run->failures.items->title
						       : run_status_name(run->status),
			     TITLE_WIDTH);

	terminal_note("using %s (%s)", run_path(run), title);
	return xstrdup(run_path(run));
}

/* A test is often named like its program or its folder, so to exist is not enough. */
static bool holds_records(const char *path)
{
	cleanup_strv struct strv records = { 0 };

	return pack_is_file(path) ||
	       (pack_find_records(path, &records, NULL) == 0 && records.count > 0);
}

/* It looks no deeper, so that a mistyped path does not start a search of all the disk. */
static bool is_root(const char *path)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(path, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		if (record_exists(child))
			return true;
	}
	return pack_is_file(path);
}

static int expand_name(enum shorthand shorthand, char **operand, struct error *err)
{
	enum run_status preferred = shorthand == SHORTHAND_PASS ? RUN_PASSED : RUN_FAILED;
	const char *word = *operand;
	const char *root = default_root();
	cleanup_free char *parent = path_dirname(word);
	bool is_log = (shorthand == SHORTHAND_LOG || shorthand == SHORTHAND_NAMES) &&
		      !file_is_directory(word) && (file_exists(word) || str_equal(word, "-"));

	if (is_log || (file_exists(word) && !file_exists(root)) || holds_records(word))
		return 0;
	char *path = look_up(root, word, preferred);

	if (!path && strchr(word, '/') && !file_exists(word) && is_root(parent))
		path = look_up(parent, path_basename(word), preferred);
	if (path)
		str_replace(operand, path);
	else if (!strchr(word, '/') && !file_exists(word) && file_exists(root))
		return error_say(
			err, ENOENT,
			"%s does not exist, and is no test or cause in %s; 'refail triage' lists them",
			word, root);
	return 0;
}

static int add_default(enum shorthand shorthand, struct strv *operands, struct error *err)
{
	const char *root = default_root();
	bool wants_pass = shorthand == SHORTHAND_PASS;

	if (!file_exists(root))
		return error_say(
			err, ENOENT,
			"there are no records in %s; name a record or its folder, or make one with 'refail record'",
			root);
	char *path = shorthand == SHORTHAND_ROOT || shorthand == SHORTHAND_ONLY_ROOT
			     ? xstrdup(root)
			     : look_up(root, NULL, wants_pass ? RUN_PASSED : RUN_FAILED);

	if (!path)
		return error_say(err, ENOENT, "no run in %s has %s; name a record or a test", root,
				 wants_pass ? "passed" : "failed");
	strv_push_owned(operands, path);
	return 0;
}

int shorthand_expand(enum shorthand shorthand, struct strv *operands, struct error *err)
{
	int r = 0;

	if (shorthand == SHORTHAND_NONE)
		return 0;
	if (operands->count == 0 && shorthand_has_default(shorthand))
		return add_default(shorthand, operands, err);
	for (size_t i = 0; r == 0 && shorthand != SHORTHAND_ONLY_ROOT && i < operands->count; i++)
		r = expand_name(shorthand, &operands->items[i], err);
	return r;
}
