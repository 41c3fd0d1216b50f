#include "analyze/compare/run/compare.h"

#include "analyze/compare/diff/workspace.h"
#include "analyze/compare/run/judge.h"
#include "analyze/compare/sameness/identity.h"
#include "analyze/logs/rules/known.h"
#include "base/file.h"
#include "base/text.h"

struct side {
	const struct analysis *analysis;
	struct rules rules;
	struct noise noise;
	struct strv paths;
	struct console console;
};

struct contest {
	struct side a;
	struct side b;
	const struct compare_options *options;
	struct comparison result;
};

static void contest_release(struct contest *contest)
{
	noise_release(&contest->a.noise);
	noise_release(&contest->b.noise);
	rules_release(&contest->a.rules);
	rules_release(&contest->b.rules);
	strv_release(&contest->a.paths);
	strv_release(&contest->b.paths);
	comparison_release(&contest->result);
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
static void conclude(struct contest *contest, bool same, enum basis basis, const char *format, ...)
{
	va_list arguments;

	contest->result.same = same;
	contest->result.basis = basis;
	va_start(arguments, format);
	str_replace(&contest->result.reason, xvasprintf(format, arguments));
	va_end(arguments);
}

static const char *mismatch(const struct contest *contest, const struct finding *a,
			    const struct finding *b)
{
	return finding_mismatch((struct finding_in_run){ a, &contest->a.noise },
				(struct finding_in_run){ b, &contest->b.noise },
				contest->options->same_code);
}

/*
 * Whether the other run has this finding of `side` too, wherever in its log. An exception that was
 * only logged is no twin of one that ended the run.
 */
static bool has_twin(const struct contest *contest, const struct side *side,
		     const struct finding *finding)
{
	bool is_a = side == &contest->a;

	vec_foreach(other, &(is_a ? &contest->b : &contest->a)->analysis->findings)
		if (finding_fails(finding) == finding_fails(other) &&
		    (contest->options->loose
			     ? str_equal(finding->group, other->group)
			     : !mismatch(contest, is_a ? finding : other, is_a ? other : finding)))
			return true;
	return false;
}

static json_t *list_injections(struct contest *contest, const struct side *side)
{
	json_t *list = json_array();

	vec_foreach(finding, &side->analysis->findings) {
		bool shared;

		if (!str_equal(finding->kind, KIND_INJECTION))
			continue;
		shared = has_twin(contest, side, finding);
		contest->result.injections_differ |= !shared;
		contest->result.injection_missed |= !shared && side == &contest->a;
		json_append(list, json_pack("{sosososIsb}", "title", json_text(finding->title),
					    "type", json_text(finding->type), "function",
					    json_text(finding->function), "count",
					    (json_int_t)finding->count, "in_both", shared));
	}
	return list;
}

static void compare_injections(struct contest *contest)
{
	cleanup_json json_t *a = list_injections(contest, &contest->a);
	cleanup_json json_t *b = list_injections(contest, &contest->b);

	if (json_array_size(a) || json_array_size(b))
		contest->result.injections = json_pack("{sOsOsbsb}", "a", a, "b", b, "differ",
						       contest->result.injections_differ, "missed",
						       contest->result.injection_missed);
}

static bool is_cause(const struct finding *finding)
{
	return finding_is_reported_failure(finding) && finding->weight == WEIGHT_FAILURE;
}

static bool is_fatal_cause(const struct finding *finding)
{
	return is_cause(finding) && finding->fatal;
}

static const struct finding *first_that(const struct side *side,
					bool (*holds)(const struct finding *))
{
	vec_foreach(finding, &side->analysis->findings)
		if (holds(finding))
			return finding;
	return NULL;
}

static const struct finding *first_failure(const struct side *side)
{
	return first_that(side, is_cause) ?: first_that(side, finding_is_reported_failure);
}

static const struct finding *reported_primary(const struct side *side)
{
	const struct finding *primary = side->analysis->primary;

	return primary && finding_is_reported_failure(primary) ? primary : NULL;
}

/* `a` and `b` play one part in their runs. Threads may swap reports, so a twin anywhere will do. */
static bool differ_in(struct contest *contest, const char *part, const struct finding *a,
		      const struct finding *b)
{
	if ((!a || has_twin(contest, &contest->a, a)) && (!b || has_twin(contest, &contest->b, b)))
		return false;
	contest->result.finding_a = a;
	contest->result.finding_b = b;
	if (a && b)
		conclude(contest, false, BASIS_FINDING, "the %s %s", part,
			 mismatch(contest, a, b) ?: "is another");
	else
		conclude(contest, false, BASIS_FINDING, "only the %s run reports %s",
			 a ? "first" : "second", (a ?: b)->title);
	return true;
}

/* If a run's failure is that it leaks, each direct leak counts: tools sort them by size. */
static bool leaks_alone(struct contest *contest, const struct side *side)
{
	const struct finding *first = first_failure(side);
	bool is_a = side == &contest->a;

	if (!first || first->leak == LEAK_NONE)
		return false;
	vec_foreach(leak, &side->analysis->findings)
		if (leak->leak == LEAK_DIRECT &&
		    differ_in(contest, "leak", is_a ? leak : NULL, is_a ? NULL : leak))
			return true;
	return false;
}

static bool findings_differ(struct contest *contest)
{
	const struct side *a = &contest->a, *b = &contest->b;
	const struct finding *stack_a = first_that(a, finding_is_taken_crash);
	const struct finding *stack_b = first_that(b, finding_is_taken_crash);

	return differ_in(contest, "failure", reported_primary(a), reported_primary(b)) ||
	       differ_in(contest, "first failure", first_failure(a), first_failure(b)) ||
	       differ_in(contest, "fatal failure", first_that(a, is_fatal_cause),
			 first_that(b, is_fatal_cause)) ||
	       leaks_alone(contest, a) || leaks_alone(contest, b) ||
	       (stack_a && stack_b && differ_in(contest, "crash", stack_a, stack_b));
}

static bool ended_knowably(const struct contest *contest)
{
	return contest->a.analysis->outcome.ending != ENDING_UNKNOWN &&
	       contest->b.analysis->outcome.ending != ENDING_UNKNOWN;
}

static bool endings_differ(struct contest *contest)
{
	const struct analysis *a = contest->a.analysis, *b = contest->b.analysis;
	cleanup_free char *ending_a = outcome_describe(&a->outcome);
	cleanup_free char *ending_b = outcome_describe(&b->outcome);

	if (!outcome_same(&a->outcome, &b->outcome))
		conclude(contest, false, BASIS_STATUS, "the runs ended differently: %s, then %s",
			 ending_a, ending_b);
	else if (ended_knowably(contest) && a->failed != b->failed)
		conclude(contest, false, BASIS_CONSOLE, "only the %s run failed: %s",
			 a->failed ? "first" : "second", (a->failed ? a : b)->title);
	else
		return false;
	return true;
}

static int need_diff(struct contest *contest, bool for_show, struct error *err)
{
	if (contest->result.diff.compared)
		return 0;
	return (for_show ? console_diff_preview : console_diff_compute)(
		&contest->a.console, &contest->b.console, &contest->result.diff, err);
}

static bool complains(const struct diff_line *line)
{
	return line->text && line_complains(line->text) && !strstr(line->text, "TEST FAILED");
}

/* "TEST FAILED" fits any failure, so what the consoles complain of has to agree as well. */
static int check_bare_verdict(struct contest *contest, struct error *err)
{
	const char *words_a = contest->a.analysis->last_words,
		   *words_b = contest->b.analysis->last_words;
	int r = need_diff(contest, false, err);
	bool differ = contest->result.diff.rows.count >= DIFF_LINE_LIMIT && (words_a || words_b) &&
		      !str_equal(contest->a.analysis->signature, contest->b.analysis->signature);

	vec_foreach(row, &contest->result.diff.rows)
		differ |= complains(&row->a) || complains(&row->b);
	if (differ)
		conclude(contest, false, BASIS_CONSOLE,
			 "both runs say that they failed, but complain of different things");
	return r;
}

static int judge_by_console(struct contest *contest, struct error *err)
{
	const struct console_diff *diff = &contest->result.diff;
	int r = need_diff(contest, false, err);

	if (diff->empty)
		conclude(contest, true, BASIS_STATUS,
			 "neither run printed anything, so only the way they ended agrees");
	else if (diff->equal)
		conclude(contest, true, BASIS_CONSOLE,
			 "there is no finding, and the consoles agree");
	else
		conclude(contest, false, BASIS_CONSOLE,
			 "there is no finding, and the consoles differ");
	return r;
}

static int judge_strictly(struct contest *contest, struct error *err)
{
	const struct finding *primary = reported_primary(&contest->a);

	if (findings_differ(contest) || endings_differ(contest))
		return 0;
	if (primary) {
		conclude(contest, true, BASIS_FINDING, "both runs report %s", primary->title);
		return finding_is_bare_verdict(primary) ? check_bare_verdict(contest, err) : 0;
	}
	if (!ended_knowably(contest) || contest->a.analysis->failed)
		return judge_by_console(contest, err);
	conclude(contest, true, BASIS_STATUS, "both runs %s",
		 contest->a.analysis->skipped ? "were skipped" : "passed");
	return 0;
}

static void judge_loosely(struct contest *contest)
{
	const struct analysis *a = contest->a.analysis, *b = contest->b.analysis;
	const struct finding *primary_a = reported_primary(&contest->a);
	const struct finding *primary_b = reported_primary(&contest->b);
	bool both_have_stacks =
		finding_is_taken_crash(a->primary) && finding_is_taken_crash(b->primary);
	enum basis basis = primary_a || primary_b || both_have_stacks ? BASIS_FINDING
			   : a->last_words || b->last_words	      ? BASIS_CONSOLE
								      : BASIS_STATUS;
	bool same = a->failed == b->failed &&
		    (both_have_stacks ? str_equal(a->group, b->group)
				      : str_equal(a->console_group, b->console_group));

	/* One cause may be reported with more or less detail, or after another. */
	if (!same && primary_a && primary_b && !finding_is_bare_verdict(primary_a))
		same = !mismatch(contest, primary_a, primary_b) ||
		       (has_twin(contest, &contest->a, primary_a) &&
			has_twin(contest, &contest->b, primary_b));
	if (same)
		conclude(contest, true, basis, "both runs: %s", a->title);
	else
		conclude(contest, false, basis, "the first run: %s; the second: %s", a->title,
			 b->title);
}

int compare_runs(const struct compared_run *a, const struct compared_run *b,
		 const struct compare_options *options, struct comparison *ret, struct error *err)
{
	cleanup(contest_release) struct contest contest = { .options = options };
	/* One project's masks apply to both sides, or equal lines would come out unequal. */
	cleanup_free char *config = xstrdup_or_null(options->config) ?: config_find(a->record) ?:
									   config_find(b->record);
	struct comparison *result = &contest.result;
	int r;

	if ((r = side_load(&contest.a, a, config, err)) < 0 ||
	    (r = side_load(&contest.b, b, config, err)) < 0)
		return r;
	add_learned_noise(&contest.a, &contest.b, a->record);
	add_learned_noise(&contest.a, &contest.b, b->record);
	share_workspace(&contest.a, &contest.b);
	share_workspace(&contest.b, &contest.a);
	result->finding_a = a->analysis->primary;
	result->finding_b = b->analysis->primary;
	compare_injections(&contest);
	if (options->loose)
		judge_loosely(&contest);
	else if ((r = judge_strictly(&contest, err)) < 0)
		return r;
	if ((result->same ? options->strict : options->want_diff) &&
	    (r = need_diff(&contest, !result->same, err)) < 0)
		return r;
	if (result->same && options->strict && !result->diff.equal)
		conclude(
			&contest, false, BASIS_CONSOLE,
			"the outcome is the same, but the consoles differ, which --strict forbids");
	*ret = *result;
	*result = (struct comparison){ 0 };
	return 0;
}

void comparison_release(struct comparison *comparison)
{
	free(comparison->reason);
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
	if (comparison->injections)
		json_set(object, "injections", json_incref(comparison->injections));
}
