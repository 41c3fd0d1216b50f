#include "analyze/compare/run/compare.h"

#include "analyze/compare/diff/workspace.h"
#include "analyze/compare/run/failures.h"
#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/rules/known.h"
#include "analyze/logs/scan/scan.h"
#include "base/file.h"
#include "base/text.h"

struct side {
	const struct analysis *analysis;
	struct rules rules;
	struct noise noise;
	struct strv paths;
	struct console console;
};

struct run_pair {
	struct side a;
	struct side b;
	const struct compare_options *options;
	struct comparison result;
};

static void run_pair_release(struct run_pair *pair)
{
	noise_release(&pair->a.noise);
	noise_release(&pair->b.noise);
	rules_release(&pair->a.rules);
	rules_release(&pair->b.rules);
	strv_release(&pair->a.paths);
	strv_release(&pair->b.paths);
	comparison_release(&pair->result);
}

static int side_load(struct side *side, const struct compared_run *run, const char *config,
		     struct error *err)
{
	cleanup_strv struct strv logs = { 0 };

	side->analysis = run->analysis;
	side->console = (struct console){ &side->paths, &side->rules, &side->noise };
	noise_init(&side->noise, &side->rules, run->record);
	if (run->record)
		record_list_logs(run->record, &logs);
	else
		strv_push(&side->paths, run->log);
	strv_foreach(path, &logs)
		if (!log_is_own(path) && file_is_regular(path))
			strv_push(&side->paths, path);
	return rules_load(&side->rules, run->record, config, err);
}

/* What `verify` has learned about one run holds for both, or equal lines would come out unequal. */
static void add_learned_noise(struct side *a, struct side *b, const struct record *record)
{
	if (!record)
		return;
	patterns_compile(&a->rules.noise, &record->noise, NULL);
	patterns_compile(&b->rules.noise, &record->noise, NULL);
}

static void share_workspace(struct side *unknown, const struct side *known)
{
	if (!unknown->noise.workspace && known->noise.workspace)
		unknown->noise.workspace = workspace_infer(&unknown->console, &known->console);
}

PRINTF_LIKE(4, 5)
static void conclude(struct run_pair *pair, bool same, enum basis basis, const char *format, ...)
{
	va_list arguments;

	pair->result.same = same;
	pair->result.basis = basis;
	va_start(arguments, format);
	str_replace(&pair->result.reason, xvasprintf(format, arguments));
	va_end(arguments);
}

static const char *mismatch(const struct run_pair *pair, const struct finding *a,
			    const struct finding *b)
{
	return finding_mismatch((struct finding_in_run){ a, &pair->a.noise },
				(struct finding_in_run){ b, &pair->b.noise },
				pair->options->same_code);
}

/* A verdict fits any failure of its test, so it stands in for no report that its run has too. */
static bool is_outranked(const struct finding *verdict, const struct finding *other)
{
	return verdict->weight == WEIGHT_VERDICT && !verdict->required &&
	       other->weight == WEIGHT_FAILURE;
}

/* An exception that was only logged is no twin of one that ended the run. */
static bool are_twins(const struct run_pair *pair, const struct finding *a, const struct finding *b)
{
	if (finding_fails(a) != finding_fails(b) || is_outranked(a, b) || is_outranked(b, a))
		return false;
	return (pair->options->loose && str_equal(a->group, b->group)) || !mismatch(pair, a, b);
}

/* Whether the other run has this finding of `side` too. Threads may swap reports, so anywhere. */
static bool has_twin(const struct run_pair *pair, const struct side *side,
		     const struct finding *finding)
{
	bool is_a = side == &pair->a;

	vec_foreach(other, &(is_a ? &pair->b : &pair->a)->analysis->findings)
		if (are_twins(pair, is_a ? finding : other, is_a ? other : finding))
			return true;
	return false;
}

static json_t *list_injections(struct run_pair *pair, const struct side *side)
{
	json_t *list = json_array();

	vec_foreach(finding, &side->analysis->findings) {
		bool shared;

		if (!str_equal(finding->kind, KIND_INJECTION))
			continue;
		shared = has_twin(pair, side, finding);
		pair->result.injections_differ |= !shared;
		pair->result.injection_missed |= !shared && side == &pair->a;
		json_append(list, json_pack("{sosososIsb}", "title", json_text(finding->title),
					    "type", json_text(finding->type), "function",
					    json_text(finding->function), "count",
					    (json_int_t)finding->count, "in_both", shared));
	}
	return list;
}

static void compare_injections(struct run_pair *pair)
{
	cleanup_json json_t *a = list_injections(pair, &pair->a);
	cleanup_json json_t *b = list_injections(pair, &pair->b);

	if (json_array_size(a) || json_array_size(b))
		pair->result.injections = json_pack("{sOsOsbsb}", "a", a, "b", b, "differ",
						    pair->result.injections_differ, "missed",
						    pair->result.injection_missed);
}

static const struct finding *taken_crash(const struct side *side)
{
	vec_foreach(finding, &side->analysis->findings)
		if (finding_is_taken_crash(finding))
			return finding;
	return NULL;
}

/* The first finding that the other run should have too and has not, or NULL. */
static const struct finding *first_missing(const struct run_pair *pair, const struct side *side)
{
	const struct finding *naming = analysis_naming_finding(side->analysis);

	if (naming && !has_twin(pair, side, naming))
		return naming;
	vec_foreach(finding, &side->analysis->findings)
		if (finding->required && !finding_is_bare_verdict(finding) &&
		    !has_twin(pair, side, finding))
			return finding;
	return NULL;
}

static bool findings_differ(struct run_pair *pair)
{
	const struct finding *a = first_missing(pair, &pair->a);
	const struct finding *b = first_missing(pair, &pair->b);
	const char *part = "failure";

	if (!a && !b) {
		a = taken_crash(&pair->a);
		b = taken_crash(&pair->b);
		part = "crash";
		if (!a || !b || has_twin(pair, &pair->a, a))
			return false;
	}
	pair->result.finding_a = a;
	pair->result.finding_b = b;
	if (a && b)
		conclude(pair, false, BASIS_FINDING, "the %s %s", part,
			 mismatch(pair, a, b) ?: "is another");
	else
		conclude(pair, false, BASIS_FINDING, "only the %s run reports %s",
			 a ? "first" : "second", (a ?: b)->title);
	return true;
}

static bool ended_knowably(const struct run_pair *pair)
{
	return pair->a.analysis->outcome.ending != ENDING_UNKNOWN &&
	       pair->b.analysis->outcome.ending != ENDING_UNKNOWN;
}

static bool endings_differ(struct run_pair *pair)
{
	const struct analysis *a = pair->a.analysis, *b = pair->b.analysis;
	cleanup_free char *ending_a = outcome_describe(&a->outcome);
	cleanup_free char *ending_b = outcome_describe(&b->outcome);

	if (!outcome_same(&a->outcome, &b->outcome))
		conclude(pair, false, BASIS_STATUS, "the runs ended differently: %s, then %s",
			 ending_a, ending_b);
	else if (ended_knowably(pair) && a->failed != b->failed)
		conclude(pair, false, BASIS_CONSOLE, "only the %s run failed: %s",
			 a->failed ? "first" : "second", (a->failed ? a : b)->title);
	else
		return false;
	return true;
}

static int need_diff(struct run_pair *pair, bool for_show, struct error *err)
{
	if (pair->result.diff.compared)
		return 0;
	return (for_show ? console_diff_preview : console_diff_compute)(
		&pair->a.console, &pair->b.console, &pair->result.diff, err);
}

/* Which lines of a console have to agree too, because its findings do not say enough. */
struct doubt {
	bool complaints;
	uint64_t after_line; /* all lines after this one; UINT64_MAX for none */
};

static struct doubt doubt_about(const struct analysis *analysis)
{
	struct doubt doubt = { .after_line = UINT64_MAX };
	bool all_survived = true;

	vec_foreach(failure, &analysis->failures) {
		const struct finding *finding = *failure;
		bool ends_its_part = finding->weight == WEIGHT_VERDICT && !finding->whole_program;

		all_survived &= finding_is_survived(finding);
		/* A test's traceback tells its failure, even if all of it lies in a library. */
		if ((finding_has_place(finding) && !finding_is_bare_verdict(finding)) ||
		    (finding->test && finding->stacks.count && finding->check))
			continue;
		doubt.complaints = true;
		/* In a run that exits 0, an "ERROR:" line is the failure, and hides none. */
		if (str_equal(finding->kind, KIND_ERROR) &&
		    analysis->outcome.ending == ENDING_EXIT && analysis->outcome.status == 0)
			continue;
		/* How far a run got before it was cut short is chance. */
		if (!ends_its_part && !finding->log && !str_equal(finding->kind, KIND_PATTERN) &&
		    !outcome_was_cut_short(&analysis->outcome) && !analysis->is_narrowed)
			doubt.after_line =
				MIN_OF(doubt.after_line,
				       finding->damage ? finding->first_line : finding->last_line);
	}
	/* Something else must have ended it. */
	doubt.complaints |= all_survived && outcome_is_failure(&analysis->outcome);
	return doubt;
}

/* Such lines are compared as findings, or do not decide at all. */
static bool is_in_report(const struct analysis *analysis, uint64_t line)
{
	vec_foreach(finding, &analysis->findings)
		if (!finding->log && finding->first_line <= line && line <= finding->last_line &&
		    (finding_has_place(finding) || finding->expected ||
		     str_equal(finding->kind, KIND_INJECTION)))
			return true;
	return false;
}

static bool line_decides(const struct diff_line *line, const struct side *side, struct doubt doubt)
{
	return line->text && !strstr(line->text, "TEST FAILED") &&
	       (line->number > doubt.after_line || line_complains(line->text)) &&
	       !is_in_report(side->analysis, line->number);
}

/* A finding with no place fits many failures, so it never decides alone. */
static int check_lines_around(struct run_pair *pair, struct error *err)
{
	const struct analysis *a = pair->a.analysis, *b = pair->b.analysis;
	struct doubt doubt_a = doubt_about(a), doubt_b = doubt_about(b);
	const struct console_diff *diff = &pair->result.diff;

	if (!doubt_a.complaints && !doubt_b.complaints && a->failures.count)
		return 0;
	int r = need_diff(pair, false, err);
	/* The diff lists only its first lines, and past those the last words have to do. */
	bool differ = diff->rows.count >= DIFF_LINE_LIMIT && (a->last_words || b->last_words) &&
		      !a->is_narrowed && !str_equal(a->signature, b->signature);

	vec_foreach(row, &diff->rows)
		differ |= (!a->is_narrowed && line_decides(&row->a, &pair->a, doubt_a)) ||
			  (!a->is_narrowed && line_decides(&row->b, &pair->b, doubt_b)) ||
			  (row->a.text && row->b.text && line_complains(row->b.text) &&
			   line_decides(&row->a, &pair->a, doubt_a));
	if (differ)
		conclude(pair, false, BASIS_CONSOLE,
			 "both runs say that they failed, but complain of different things");
	return r;
}

static int judge_by_console(struct run_pair *pair, struct error *err)
{
	const struct console_diff *diff = &pair->result.diff;
	int r = need_diff(pair, false, err);

	if (diff->empty)
		conclude(pair, true, BASIS_STATUS,
			 "neither run printed anything, so only the way they ended agrees");
	else if (diff->equal)
		conclude(pair, true, BASIS_CONSOLE, "there is no finding, and the consoles agree");
	else
		conclude(pair, false, BASIS_CONSOLE,
			 "there is no finding, and the consoles differ");
	return r;
}

static int judge_strictly(struct run_pair *pair, struct error *err)
{
	const struct analysis *a = pair->a.analysis;
	const struct finding *naming = analysis_naming_finding(a);

	if (findings_differ(pair) || endings_differ(pair))
		return 0;
	if (naming || (a->is_narrowed && a->failed)) {
		conclude(pair, true, naming ? BASIS_FINDING : BASIS_STATUS, "both runs report %s",
			 naming ? naming->title : a->title);
		return check_lines_around(pair, err);
	}
	if (!ended_knowably(pair) || a->failed)
		return judge_by_console(pair, err);
	conclude(pair, true, BASIS_STATUS, "both runs %s", a->skipped ? "were skipped" : "passed");
	return 0;
}

/* One cause may be reported with more or less detail, or beside another. */
static bool first_cause_recurs(const struct run_pair *pair)
{
	const struct analysis *a = pair->a.analysis, *b = pair->b.analysis;
	const struct finding *naming_a = analysis_naming_finding(a);
	const struct finding *naming_b = analysis_naming_finding(b);

	if (finding_is_taken_crash(a->primary) && finding_is_taken_crash(b->primary))
		return str_equal(a->group, b->group);
	if (a->failed == b->failed && str_equal(a->console_group, b->console_group))
		return true;
	if (!naming_a || !naming_b || finding_is_bare_verdict(naming_a) ||
	    (a->last_words && b->last_words))
		return false;
	vec_foreach(failure, &b->failures)
		if (are_twins(pair, naming_a, *failure))
			return true;
	return has_twin(pair, &pair->a, naming_a) && has_twin(pair, &pair->b, naming_b);
}

static void judge_loosely(struct run_pair *pair)
{
	const struct analysis *a = pair->a.analysis, *b = pair->b.analysis;
	bool has_finding =
		analysis_naming_finding(a) || analysis_naming_finding(b) ||
		(finding_is_taken_crash(a->primary) && finding_is_taken_crash(b->primary));
	enum basis basis = has_finding			    ? BASIS_FINDING
			   : a->last_words || b->last_words ? BASIS_CONSOLE
							    : BASIS_STATUS;

	if (!first_cause_recurs(pair)) {
		conclude(pair, false, basis, "the first run: %s; the second: %s", a->title,
			 b->title);
		return;
	}
	conclude(pair, true, basis, "both runs: %s", a->title);
	vec_foreach(fate, &pair->result.fates)
		if (fate != pair->result.fates.items && fate->finding->test &&
		    fate->fate != FATE_SAME)
			conclude(pair, false, basis, "only the first run reports %s",
				 fate->finding->title);
}

/* What became of each failure of the first run in the second. */
static void follow_failures(struct run_pair *pair)
{
	const struct analysis *a = pair->a.analysis, *b = pair->b.analysis;
	struct comparison *result = &pair->result;
	bool has_new_failure = false;

	vec_foreach(failure, &b->failures)
		has_new_failure |= !has_twin(pair, &pair->b, *failure);
	vec_foreach(failure, &a->failures) {
		const struct finding *finding = *failure;
		enum fate fate = has_twin(pair, &pair->a, finding)
					 ? FATE_SAME
					 : fate_without_twin(finding, a, b, has_new_failure);

		vec_push(&result->fates, { finding, fate });
		if ((fate == FATE_SKIPPED || fate == FATE_NOT_RUN) && !result->not_run &&
		    !b->failed)
			result->not_run =
				xasprintf("%s %s", finding->test ?: "the test",
					  fate == FATE_SKIPPED ? "was skipped" : "did not run");
	}
	if (a->failed && b->skipped && !result->not_run)
		result->not_run = xstrdup("the test was skipped");
}

int compare_runs(const struct compared_run *a, const struct compared_run *b,
		 const struct compare_options *options, struct comparison *ret, struct error *err)
{
	cleanup(run_pair_release) struct run_pair pair = { .options = options };
	/* One project's masks apply to both sides, or equal lines would come out unequal. */
	cleanup_free char *config = xstrdup_or_null(options->config) ?: config_find(a->record) ?:
									   config_find(b->record);
	struct comparison *result = &pair.result;
	int r;

	if ((r = side_load(&pair.a, a, config, err)) < 0 ||
	    (r = side_load(&pair.b, b, config, err)) < 0)
		return r;
	add_learned_noise(&pair.a, &pair.b, a->record);
	add_learned_noise(&pair.a, &pair.b, b->record);
	share_workspace(&pair.a, &pair.b);
	share_workspace(&pair.b, &pair.a);
	result->finding_a = a->analysis->primary;
	result->finding_b = b->analysis->primary;
	compare_injections(&pair);
	follow_failures(&pair);
	if (options->loose)
		judge_loosely(&pair);
	else if ((r = judge_strictly(&pair, err)) < 0)
		return r;
	if ((result->same ? options->strict : options->want_diff) &&
	    (r = need_diff(&pair, !result->same, err)) < 0)
		return r;
	if (result->same && options->strict && !result->diff.equal)
		conclude(
			&pair, false, BASIS_CONSOLE,
			"the outcome is the same, but the consoles differ, which --strict forbids");
	*ret = *result;
	*result = (struct comparison){ 0 };
	return 0;
}

void comparison_release(struct comparison *comparison)
{
	free(comparison->reason);
	free(comparison->not_run);
	vec_release(&comparison->fates);
	json_decref(comparison->injections);
	console_diff_release(&comparison->diff);
	*comparison = (struct comparison){ 0 };
}

const char *basis_name(enum basis basis)
{
	static const char *const names[] = {
		[BASIS_FINDING] = "finding",
		[BASIS_CONSOLE] = "console",
		[BASIS_STATUS] = "status",
	};

	return names[basis];
}

void comparison_add_to_json(const struct comparison *comparison, json_t *object)
{
	json_set(object, "basis", json_text(basis_name(comparison->basis)));
	json_set(object, "reason", json_text(comparison->reason));
	json_set(object, "diff", console_diff_to_json(&comparison->diff));
	json_set(object, "failures", fates_to_json(&comparison->fates));
	if (comparison->injections)
		json_set(object, "injections", json_incref(comparison->injections));
}
