#include "analyze/reports/regression/prune.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "capture/record/swap.h"
#include "runner/cli/command.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/terminal.h"

struct options {
	struct prune_options prune;
	const char *older_than;
	struct judging_options judging;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(STRING, struct options, older_than, 0, "older-than", "AGE",
	       "remove the records that ended longer ago, such as 14d"),
	OPTION(FLAG, struct options, prune.passed, 0, "passed", NULL,
	       "with --older-than, still keep every failure"),
	OPTION(FLAG, struct options, prune.dry_run, 'n', "dry-run", NULL,
	       "list what would go, and remove nothing"),
	OPTION_INCLUDE(struct options, judging, judging_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

static size_t count_kept(const struct regression *regression, const struct pruning *pruning)
{
	return regression->runs.count + regression->damaged.count - pruning->removed.count;
}

static void print_json(const struct regression *regression, const struct pruning *pruning,
		       bool dry_run)
{
	json_t *spared = json_array();

	vec_foreach(record, &pruning->spared)
		json_append(spared, json_pack("{s:o, s:o}", "record", json_text(record->dir),
					      "reason", json_text(record->reason)));
	cleanup_json json_t *result =
		json_pack("{s:b, s:o, s:I, s:o}", "dry_run", dry_run, "removed",
			  json_texts(&pruning->removed), "kept",
			  (json_int_t)count_kept(regression, pruning), "spared", spared);

	terminal_print_json(result);
}

static void print_text(const struct regression *regression, const struct pruning *pruning,
		       bool dry_run)
{
	if (dry_run)
		strv_foreach(dir, &pruning->removed)
			say(STYLE_PLAIN, "%s\n", dir);
	vec_foreach(record, &pruning->spared)
		say(STYLE_NOTICE, "Left %s: %s\n", record->dir, record->reason);
	say(STYLE_BOLD, "%s %zu record%s", dry_run ? "Would remove" : "Removed",
	    pruning->removed.count, plural(pruning->removed.count));
	if (pruning->removed_failures)
		say(STYLE_PLAIN, " (%zu failed)", pruning->removed_failures);
	say(STYLE_PLAIN, ", leaving %zu.\n", count_kept(regression, pruning));
}

/* Elsewhere a bare number is seconds. Here someone who meant days would lose every record. */
static bool parse_age(const char *text, double *ret)
{
	return parse_seconds(text, ret) && (*ret == 0 || strpbrk(text, "smhd"));
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	const char *root = operands->items[0];
	struct prune_options prune = options->prune;
	cleanup_regression struct regression regression = { 0 };
	cleanup_pruning struct pruning pruning = { 0 };

	if (options->older_than && !parse_age(options->older_than, &prune.older_than))
		return error_say(
			err, EINVAL,
			"--older-than takes an age with its unit, such as 14d, 12h or 30m (minutes), not '%s'",
			options->older_than);
	if (pack_recognize(root))
		return error_say(err, EINVAL, "%s is a pack; name a folder of records", root);
	if (record_exists(root))
		return error_say(err, EINVAL, "%s is one record; name the folder that holds it",
				 root);
	int r = prune.dry_run ? 0 : swap_recover(root, err);

	if (r < 0 || (r = regression_load_judged(root, &options->judging, &regression, err)) < 0)
		return r;
	prune.passed |= prune.older_than < 0;
	interrupt_catch();
	prune_regression(&regression, &prune, &pruning);
	(options->json ? print_json : print_text)(&regression, &pruning, prune.dry_run);
	if (interrupt_pending())
		return error_say(err, EINTR, "interrupted; run it again to remove the rest");
	if (pruning.errors)
		return error_say(err, EACCES, "%zu record%s could not be removed; see above why",
				 pruning.errors, plural(pruning.errors));
	return EXIT_YES;
}

const struct command command_prune = {
	.name = "prune",
	.summary = "remove passing records, or old ones",
	.operands = "[ROOT]",
	.description =
		"Removes the records under ROOT that did not fail. With --older-than it removes\n"
		"the old ones instead, failures too. It leaves a record that is still being\n"
		"written, one that it cannot read, and one that holds files of your own.",
	.example = "refail prune refail-runs\n"
		   "refail prune --older-than 14d --dry-run refail-runs",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_ONLY_ROOT,
	.options = option_specs,
	.defaults = &(const struct options){ .prune.older_than = -1 },
	.options_size = sizeof(struct options),
	.run = run,
};
