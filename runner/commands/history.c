#include "runner/view/history.h"
#include "analyze/reports/history/ledger.h"
#include "analyze/reports/history/lifecycle.h"
#include "analyze/reports/history/lookup.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "runner/cli/command.h"
#include "runner/cli/terminal.h"

struct options {
	const char *db;
	bool json;
	const char *commit;
	const char *date;
	struct strv labels;
	struct strv runner_reports;
	const char *config;
	bool all;
	struct lifecycle_change change;
	const char *duplicate;
};

#define CHANGE(type, member, name, argument, help)                                                 \
	OPTION(type, struct options, change.member, 0, name, argument, "set: " help)

/* An option whose help starts with "VERB: " belongs to that verb alone. */
static const struct option_spec option_specs[] = {
	OPTION(STRING, struct options, db, 0, "db", "FILE",
	       "default: $REFAIL_HISTORY, or " HISTORY_DEFAULT_PATH),
	OPTION(STRING, struct options, commit, 0, "commit", "REV",
	       "add: what was tested (default: as recorded)"),
	OPTION(STRING, struct options, date, 0, "date", "YYYY-MM-DD",
	       "add: the night's date (default: as recorded)"),
	OPTION(LIST, struct options, labels, 0, "label", "K=V", "add: a label for every run"),
	OPTION(LIST, struct options, runner_reports, 0, "runner-report", "FILE",
	       "add: judge the records as for triage"),
	OPTION(STRING, struct options, config, 0, "config", "FILE",
	       "add: read the records under this refail.json"),
	OPTION(FLAG, struct options, all, 0, "all", NULL,
	       "list: also closed and long-fixed entries"),
	CHANGE(STRING, report, "reported", "LINK", "it has a ticket"),
	CHANGE(STRING, owner, "claimed", "WHO", "someone is working on it"),
	CHANGE(FLAG, unclaim, "unclaimed", NULL, "nobody is, any more"),
	CHANGE(STRING, patch, "patch", "LINK", "there is a patch"),
	CHANGE(STRING, fix_commit, "fixed", "REV", "this commit fixes it"),
	OPTION(STRING, struct options, duplicate, 0, "duplicate", "ENTRY",
	       "set: close it as a duplicate of ENTRY"),
	CHANGE(FLAG, not_a_bug, "not-a-bug", NULL, "close it as no bug"),
	CHANGE(FLAG, reopen, "reopen", NULL, "undo a fix or a closing"),
	CHANGE(STRING, quarantine, "quarantine", "DATE",
	       "it fails no job until then; none lifts it"),
	CHANGE(STRING, note, "note", "TEXT", "add a remark"),
	OPTION_JSON(struct options),
	{ 0 },
};

/*
 * A name such as HEAD means another commit tomorrow. What git does not know stays as it is, and so
 * does a number, which is more likely a changelist than the start of a hash.
 */
static char *lasting_name(const char *revision)
{
	long number;
	bool is_number = revision && strlen(revision) < 7 && parse_long(revision, &number);
	char *commit = revision && !is_number ? git_resolve(".", revision) : NULL;

	return commit ? commit : xstrdup_or_null(revision);
}

static int check_add_options(const struct options *options, struct error *err)
{
	if (options->date && !date_is_valid(options->date))
		return error_say(err, EINVAL, "--date takes a day such as 2026-01-31, not '%s'",
				 options->date);
	strv_foreach(label, &options->labels)
		if (!env_entry_value(label) || *label == '=')
			return error_say(err, EINVAL, "--label takes K=V, not '%s'", label);
	return 0;
}

static int run_add(const struct options *options, char *const *paths, struct error *err)
{
	cleanup_free char *commit = lasting_name(options->commit);
	cleanup_batch struct batch batch = { .commit = commit,
					     .date = options->date,
					     .labels = &options->labels,
					     .runner_reports = &options->runner_reports,
					     .config = options->config };
	cleanup_sql struct sql db = { 0 };
	cleanup_intake struct intake intake = { 0 };
	cleanup_ledger struct ledger ledger = { 0 };
	cleanup_strv struct strv sources = { 0 };
	int r = check_add_options(options, err);

	strv_extend_array(&sources, paths);
	if (r >= 0)
		r = shorthand_expand(SHORTHAND_ONLY_ROOT, &sources, err);
	if (r >= 0)
		r = batch_read(&batch, sources.items, err);
	if (r >= 0)
		r = history_open(history_path(options->db), true, &db, err);
	if (r >= 0)
		r = history_add(&db, &batch, &intake, err);
	if (r >= 0)
		r = ledger_read(&db, &intake.entries, &ledger, err);
	if (r < 0)
		return r;
	view_history_intake(db.path, &batch, &intake, &ledger, options->json);
	return EXIT_YES;
}

static int run_list(const struct options *options, char *const *operands, struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	cleanup_ledger struct ledger ledger = { 0 };
	int r = history_open(history_path(options->db), false, &db, err);

	(void)operands;
	if (r >= 0)
		r = ledger_read(&db, NULL, &ledger, err);
	if (r < 0)
		return r;
	view_history_list(&ledger, options->all, options->json);
	return EXIT_YES;
}

static int show_entry(struct sql *db, int64_t id, bool json, struct error *err)
{
	cleanup_ledger struct ledger ledger = { 0 };
	int r = ledger_read(db, &(struct entry_ids){ .items = &id, .count = 1 }, &ledger, err);

	if (r < 0)
		return r;
	if (ledger.count == 0)
		return error_say(err, EINVAL, "the entry's runs were deleted from %s", db->path);
	view_history_entry(&ledger, &ledger.items[0], json);
	return EXIT_YES;
}

static int run_show(const struct options *options, char *const *operands, struct error *err)
{
	cleanup_sql struct sql db = { 0 };
	int64_t id = 0;
	int r = history_open(history_path(options->db), false, &db, err);

	if (r >= 0)
		r = history_find(&db, operands[0], &id, err);
	return r < 0 ? r : show_entry(&db, id, options->json, err);
}

static int check_set_options(const struct options *options, struct error *err)
{
	const struct lifecycle_change *change = &options->change;
	int endings =
		!!change->fix_commit + !!options->duplicate + change->not_a_bug + change->reopen;

	if (change->quarantine && !date_is_valid(change->quarantine) &&
	    !str_equal(change->quarantine, QUARANTINE_LIFTED))
		return error_say(err, EINVAL,
				 "--quarantine takes a day such as 2026-01-31, or none, not '%s'",
				 change->quarantine);
	if (endings > 1)
		return error_say(err, EINVAL,
				 "give only one of --fixed, --duplicate, --not-a-bug and --reopen");
	if (!endings && !change->report && !change->owner && !change->unclaim && !change->patch &&
	    !change->note && !change->quarantine)
		return error_say(err, EINVAL,
				 "history set needs something to set, such as --claimed WHO; see "
				 "'refail history --help'");
	return 0;
}

static int run_set(const struct options *options, char *const *operands, struct error *err)
{
	cleanup_free char *fix_commit = lasting_name(options->change.fix_commit);
	struct lifecycle_change change = options->change;
	cleanup_sql struct sql db = { 0 };
	int64_t id = 0;
	int r = check_set_options(options, err);

	change.fix_commit = fix_commit;
	if (r >= 0)
		r = history_open(history_path(options->db), false, &db, err);
	if (r >= 0)
		r = history_find(&db, operands[0], &id, err);
	if (r >= 0 && options->duplicate)
		r = history_find(&db, options->duplicate, &change.duplicate_of, err);
	if (r >= 0)
		r = lifecycle_apply(&db, id, &change, err);
	return r < 0 ? r : show_entry(&db, id, options->json, err);
}

static const struct verb {
	const char *name;
	const char *takes;
	size_t least_operands;
	size_t most_operands;
	int (*run)(const struct options *options, char *const *operands, struct error *err);
} verbs[] = {
	{ "add", "folders of records, packs or JUnit files", 0, ANY_NUMBER, run_add },
	{ "list", "no argument", 0, 0, run_list },
	{ "show", "one entry: its number, a record or a test's name", 1, 1, run_show },
	{ "set", "one entry: its number, a record or a test's name", 1, 1, run_set },
};

static bool is_given(const struct option_spec *option, const struct options *options)
{
	const void *member = (const char *)options + option->offset;

	if (option->type == OPTION_FLAG)
		return *(const bool *)member;
	if (option->type == OPTION_LIST)
		return ((const struct strv *)member)->count > 0;
	return *(const char *const *)member;
}

static int check_usage(const struct verb *verb, const struct options *options, size_t operands,
		       struct error *err)
{
	if (operands < verb->least_operands || operands > verb->most_operands)
		return error_say(err, EINVAL, "history %s takes %s", verb->name, verb->takes);
	for (const struct option_spec *option = option_specs; option->name; option++)
		array_foreach(other, verbs)
			if (other != verb && str_starts(option->help, other->name) &&
			    is_given(option, options))
				return error_say(err, EINVAL,
						 "--%s is for history %s, not history %s",
						 option->name, other->name, verb->name);
	return 0;
}

static int run(const void *options, const struct strv *operands, struct error *err)
{
	array_foreach(verb, verbs) {
		if (!str_equal(verb->name, operands->items[0]))
			continue;
		int r = check_usage(verb, options, operands->count - 1, err);

		return r < 0 ? r : verb->run(options, operands->items + 1, err);
	}
	return error_say(err, EINVAL, "history takes add, list, show or set, not '%s'",
			 operands->items[0]);
}

const struct command command_history = {
	.name = "history",
	.summary = "follow failures from night to night, and who has them",
	.operands = "add|list|show|set [ARGUMENT...]",
	.description =
		"  add ROOT|FILE...  take in a night's records, a pack, or JUnit XML\n"
		"  list              tell new, known, fixed and returned failures apart\n"
		"  show ENTRY        one failure: since when, who has it, whether it is fixed\n"
		"  set ENTRY         move it through its life cycle\n\n"
		"ENTRY is a number from the list, a record, a group key or a test's name.\n"
		"Exits 0, whatever the tests did, or 2 on an error.",
	.example = "refail history add refail-runs --label target=arm64\n"
		   "refail history list\n"
		   "refail history set 1 --claimed \"$USER\"",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
