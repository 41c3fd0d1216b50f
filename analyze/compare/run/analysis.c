#include "analyze/compare/run/analysis.h"

#include "analyze/compare/run/complete.h"
#include "analyze/compare/run/ctest_rules.h"
#include "analyze/compare/run/failures.h"
#include "analyze/compare/run/judge.h"
#include "analyze/compare/run/run_seed.h"
#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/finding/site.h"
#include "analyze/logs/scan/follower.h"
#include "analyze/logs/symbols/symbols.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

/* Of all the logs of one record. */
#define RECORD_FINDING_LIMIT (2 * FINDING_LIMIT)

struct reading {
	struct rules rules;
	struct noise noise;
	struct buf tail;  /* of the last log that the run itself wrote anything to */
	struct map sites; /* from a finding's site to its index, across the logs */
};

static void reading_release(struct reading *reading)
{
	noise_release(&reading->noise);
	rules_release(&reading->rules);
	buf_release(&reading->tail);
	map_release(&reading->sites);
}

bool log_is_own(const char *path)
{
	return str_starts(path_basename(path), "refail-") && str_ends(path, ".log");
}

/* A simulator writes each report both to the console and to its log, and it stands only once. */
static void adopt_finding(struct reading *reading, struct finding *finding, const char *log,
			  struct analysis *analysis)
{
	cleanup_buf struct buf key = { 0 };
	cleanup_buf struct buf check = { 0 };
	struct map_entry *site;

	if (finding->check)
		noise_mask_loosely(&reading->noise, finding->check, &check);
	finding_add_site(finding, buf_str(&check), &key);
	site = map_find(&reading->sites, buf_str(&key));
	if (site && site->index < analysis->findings.count) {
		struct finding *earlier = &analysis->findings.items[site->index];

		earlier->count = earlier->log || !log ? earlier->count + finding->count
						      : MAX_OF(earlier->count, finding->count);
	} else if (analysis->findings.count >= RECORD_FINDING_LIMIT) {
		strv_push_unique(&analysis->warnings,
				 "cut: the further logs hold too many findings");
	} else {
		map_add(&reading->sites, buf_str(&key), NULL)->index = analysis->findings.count;
		finding->log = xstrdup_or_null(log);
		vec_push(&analysis->findings, *finding);
		*finding = (struct finding){ 0 };
	}
}

/* Two programs may print one seed, but a further log only repeats what the console has. */
static void adopt_seeds(struct seeds *seeds, struct analysis *analysis)
{
	struct seeds *printed = &analysis->printed_seeds;
	size_t first = printed->count;

	vec_foreach(seed, seeds)
		if (!strv_contains(&analysis->seeds, seed->text))
			vec_push(printed, { .text = take_ptr(seed->text), .line = seed->line });
	for (size_t i = first; i < printed->count; i++)
		strv_push_unique(&analysis->seeds, printed->items[i].text);
}

/* `name` is NULL for the console. */
static void adopt_result(struct reading *reading, struct scan_result *result, const char *name,
			 struct analysis *analysis)
{
	vec_foreach(finding, &result->findings)
		adopt_finding(reading, finding, name, analysis);
	test_cases_take(&analysis->cases, &result->cases);
	adopt_seeds(&result->seeds, analysis);
	strv_foreach(warning, &result->warnings)
		strv_push_unique(&analysis->warnings, warning);
	if (!reading->tail.length && !(name && log_is_own(name)))
		buf_add_str(&reading->tail, buf_str(&result->tail));
}

static int read_log(struct reading *reading, const char *path, const char *name,
		    struct analysis *analysis, struct error *err)
{
	cleanup_scan_result struct scan_result result = { 0 };
	int r = scan_log(path, &reading->rules, &result, err);

	if (r == 0)
		adopt_result(reading, &result, name, analysis);
	return r;
}

/* Returns whether the follower gave both the rules and the console's findings. */
static bool read_followed(struct reading *reading, struct follower *follower,
			  struct analysis *analysis)
{
	cleanup_scan_result struct scan_result result = { 0 };

	if (!follower || !follower_finish(follower, &reading->rules, &result))
		return false;
	adopt_result(reading, &result, NULL, analysis);
	return true;
}

static int symbolize(const struct record *record, const struct analysis_options *options,
		     struct analysis *analysis, struct error *err)
{
	if (!options || !options->symbolize)
		return 0;

	struct symbol_sources sources = { .record = record, .paths = options->symbols };

	return symbols_resolve(&analysis->findings, &sources, &analysis->warnings, err);
}

static void conclude(struct reading *reading, const struct analysis_options *options,
		     struct analysis *analysis)
{
	failures_attach_reports(&analysis->findings);
	if (options && options->only)
		failures_narrow(analysis, options->only);
	failures_add_unfinished(analysis);
	vec_foreach(finding, &analysis->findings)
		finding_complete(finding, &reading->rules, &reading->noise);
	vec_foreach(rule, &reading->rules.lines)
		if (pattern_gave_up(rule->pattern))
			strv_push_owned(
				&analysis->warnings,
				xasprintf(
					"the pattern '%s' backtracks too much, so lines were passed over",
					pattern_expression(rule->pattern)));
	analysis_judge(analysis, &reading->rules, &reading->noise, buf_str(&reading->tail));
	seeds_mark_deciding(analysis);
}

int analysis_of_record(const struct record *record, const struct analysis_options *options,
		       struct analysis *ret, struct error *err)
{
	cleanup(reading_release) struct reading reading = { 0 };
	cleanup_analysis struct analysis analysis = { .outcome = record->outcome };
	cleanup_strv struct strv paths = { 0 };

	noise_init(&reading.noise, &reading.rules, record);
	bool has_console = read_followed(&reading, options ? options->follower : NULL, &analysis);
	int r = has_console
			? 0
			: rules_load(&reading.rules, record, options ? options->config : NULL, err);

	if (r < 0)
		return r;
	record_list_logs(record, &paths);
	for (size_t i = has_console; i < paths.count; i++) {
		const char *path = paths.items[i];
		struct stat status;

		if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
			strv_push_owned(&analysis.warnings,
					xasprintf("%s is missing, or not a file", path));
		else if (status.st_size > 0 &&
			 (r = read_log(&reading, path, i ? path_basename(path) : NULL, &analysis,
				       err)) < 0)
			return r;
	}
	if ((r = symbolize(record, options, &analysis, err)) < 0)
		return r;
	ctest_rules_apply(record, &analysis);
	conclude(&reading, options, &analysis);
	analysis.seed = seed_of_run(record, &analysis);
	*ret = analysis;
	analysis = (struct analysis){ 0 };
	return 0;
}

int analysis_of_log(const char *path, const struct analysis_options *options, struct analysis *ret,
		    struct error *err)
{
	cleanup(reading_release) struct reading reading = { 0 };
	cleanup_analysis struct analysis analysis = { 0 };
	int r;

	noise_init(&reading.noise, &reading.rules, NULL);
	if ((r = rules_load(&reading.rules, NULL, options ? options->config : NULL, err)) < 0 ||
	    (r = read_log(&reading, path, NULL, &analysis, err)) < 0 ||
	    (r = symbolize(NULL, options, &analysis, err)) < 0)
		return r;
	conclude(&reading, options, &analysis);
	*ret = analysis;
	analysis = (struct analysis){ 0 };
	return 0;
}

void analysis_release(struct analysis *analysis)
{
	findings_release(&analysis->findings);
	test_cases_release(&analysis->cases);
	vec_release(&analysis->failures);
	seeds_release(&analysis->printed_seeds);
	free(analysis->seed);
	free(analysis->title);
	free(analysis->signature);
	free(analysis->group);
	free(analysis->last_words);
	free(analysis->broken_rule);
	free(analysis->console_group);
	strv_release(&analysis->seeds);
	strv_release(&analysis->warnings);
	*analysis = (struct analysis){ 0 };
}

const struct finding *analysis_naming_finding(const struct analysis *analysis)
{
	const struct finding *first = analysis->failures.count ? analysis->failures.items[0] : NULL;

	return first && finding_is_bare_verdict(first) && !str_equal(first->kind, "hdl") ? NULL
											 : first;
}

static json_t *failures_to_json(const struct analysis *analysis)
{
	struct run_result result = { 0 };

	analysis_summarize(analysis, &result);
	json_t *json = fields_to_json(&run_failures_type, &result.failures);

	run_result_release(&result);
	return json;
}

json_t *analysis_to_json(const struct analysis *analysis)
{
	json_t *json = json_object();

	json_set(json, "failed", json_boolean(analysis->failed));
	json_set(json, "title", json_text(analysis->title));
	json_set(json, "signature", json_text(analysis->signature));
	json_set(json, "group", json_text(analysis->group));
	json_set(json, "outcome", outcome_to_json(&analysis->outcome));
	json_set(json, "failures", failures_to_json(analysis));
	json_set(json, "findings", findings_to_json(&analysis->findings));
	json_set(json, "seed", json_text(analysis->seed));
	json_set(json, "seeds", json_texts(&analysis->seeds));
	json_set(json, "warnings", json_texts(&analysis->warnings));
	return json;
}

/* Scripts read a result's members as strings, so bytes that are not UTF-8 are spelled out. */
static char *valid_text(const char *bytes)
{
	cleanup_json json_t *text = json_text(bytes);

	return xstrdup_or_null(json_string_value(text));
}

/* The run's own title and keys stand for its first failure, which may have no finding. */
static void summarize_failures(const struct analysis *analysis, struct run_failures *failures)
{
	for (size_t i = 0; i < MAX_OF(analysis->failures.count, 1); i++) {
		const struct finding *finding = i ? analysis->failures.items[i] : analysis->primary;
		struct run_failure *failure = vec_push(
			failures,
			{ .title = valid_text(i ? finding->title : analysis->title),
			  .signature = xstrdup(i ? finding->signature : analysis->signature),
			  .group = xstrdup(i ? finding->group : analysis->group) });

		failure->test =
			valid_text(finding && finding->test   ? finding->test
				   : analysis->failures.count ? NULL
							      : analysis_unfinished_case(analysis));
		if (!finding)
			continue;
		failure->check_site = xstrdup_or_null(finding->check_site);
		failure->kind = valid_text(finding->kind);
		failure->type = valid_text(finding->type);
		failure->time = valid_text(json_get_string(finding->details, "time"));
	}
}

const struct finding *analysis_failure_of_group(const struct analysis *analysis, const char *group)
{
	vec_foreach(failure, &analysis->failures)
		if (!str_equal(analysis->group, group) && str_equal((*failure)->group, group))
			return *failure;
	return analysis->primary;
}

const char *analysis_unfinished_case(const struct analysis *analysis)
{
	const struct test_cases *cases = &analysis->cases;
	const struct test_case *last = cases->count ? &cases->items[cases->count - 1] : NULL;

	return last && !last->last_line ? last->name : NULL;
}

bool analysis_ran_all_cases(const struct analysis *analysis)
{
	vec_foreach(finding, &analysis->findings)
		if (finding_is_reported_failure(finding) && failure_ends_run(analysis, finding))
			return false;
	vec_foreach(failure, &analysis->failures)
		if (!(*failure)->test && !finding_is_survived(*failure))
			return false;
	return analysis->failures.count && analysis->outcome.ending != ENDING_SIGNAL &&
	       !outcome_was_cut_short(&analysis->outcome);
}

void analysis_summarize(const struct analysis *analysis, struct run_result *result)
{
	const struct finding *primary = analysis->primary;
	const struct finding *diagnosis = analysis->infrastructure;

	vec_foreach(finding, &analysis->findings)
		if (!diagnosis && str_equal(finding->kind, KIND_DIAGNOSIS))
			diagnosis = finding;
	run_result_release(result);
	*result = (struct run_result){
		.is_present = true,
		.failed = analysis->failed,
		.skipped = analysis->skipped,
		.title = valid_text(analysis->title),
		.signature = valid_text(analysis->signature),
		.group = valid_text(analysis->group),
		.kind = valid_text(primary ? primary->kind : NULL),
		.type = valid_text(primary ? primary->type : NULL),
		.diagnosis = valid_text(diagnosis ? diagnosis->type : NULL),
		.infrastructure = analysis->infrastructure,
		.seed = valid_text(analysis->seed),
		.rules_version = RULES_VERSION,
		.ran_all_cases = analysis_ran_all_cases(analysis),
	};
	if (analysis->failed)
		summarize_failures(analysis, &result->failures);
}

int analysis_check_patterns(const struct settings *settings, struct error *err)
{
	cleanup_patterns struct patterns stop = { 0 };
	cleanup_rules struct rules rules = { 0 };
	int r = patterns_compile(&stop, &settings->stop_patterns, err);

	return r < 0 ? error_wrap(err, r, "--stop-pattern")
		     : rules_add_settings(&rules, settings, err);
}
