#include "analyze/compare/run/judge.h"

#include "analyze/compare/run/failures.h"
#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/reader/reader.h"
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "analyze/logs/scan/scan.h"
#include "base/text.h"

#define LAST_LINES 10
#define LAST_LINES_BEFORE_VERDICT 40
#define LAST_WORDS_WIDTH 160

/* A closing count: "Tested: 3 | Passing: 2 | Failing: 1", "1 of 12 tests failed". */
static bool is_tally(const char *text)
{
	static const char *const stems[] = { "test",  "pass",	   "fail",   "error",
					     "skip",  "total",	   "case",   "check",
					     "crash", "assertion", "ignore", "ok" };
	cleanup_strv struct strv words = { 0 };
	size_t numbers = 0, counted = 0;

	strv_split(&words, text, " \t:=,;|()[]/%!.*-");
	strv_foreach(word, &words) {
		numbers += is_digit(*word);
		array_foreach(stem, stems)
			counted += !strncasecmp(word, *stem, strlen(*stem)) &&
				   !strpbrk(word, "_0123456789");
	}
	/* "test 7 failed" names a test, so a count has a plural or several numbers. */
	return numbers && counted >= 2 && 4 * (numbers + counted) >= 3 * words.count &&
	       (numbers > 1 || !strcasestr(text, "test ") || is_digit(*words.items[0]));
}

/* What shells, make and simulators print after any failure. */
static bool is_boilerplate(const char *text)
{
	static const char *const phrases[] = { "TEST FAILED",
					       "make: ***",
					       "]: ***",
					       "Leaving directory",
					       "$finish",
					       "ninja: build stopped",
					       "Process completed with exit code" };
	bool has_word = false;

	array_foreach(phrase, phrases)
		if (strstr(text, *phrase))
			return true;
	for (const char *at = text; *at && !has_word; at++)
		has_word = is_letter(*at);
	return !has_word || line_announces_seed(text) || is_tally(text);
}

/* "ERROR!" or "*** FAILED ***": it says that the run failed, and nothing of why. */
static bool is_lone_verdict(const char *text)
{
	static const char *const verdicts[] = { "error", "fail", "failed", "failure" };
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, text, " \t!.:*#=-[]<>");
	array_foreach(verdict, verdicts)
		if (words.count == 1 && !strcasecmp(words.items[0], *verdict))
			return true;
	return false;
}

static bool is_line_of_finding(const struct findings *findings, const char *text)
{
	vec_foreach(finding, findings)
		if (finding_fails(finding) && finding->message && *finding->message &&
		    (finding_is_bare_verdict(finding) || str_equal(finding->kind, KIND_ERROR)) &&
		    (strstr(text, finding->message) || str_ends(finding->message, text)))
			return true;
	return false;
}

/*
 * The last of the final lines that complains; or, where no finding says anything, simply the last.
 * After a plain "ERROR:" line, only what came later counts. A lone verdict yields to a complaint
 * before it, even beyond a dump of registers.
 */
static char *find_last_words(const struct findings *findings, const struct finding *reported,
			     const char *tail, const struct rules *rules)
{
	cleanup_free char *storage = xmalloc(strlen(tail) + 1);
	cleanup_strv struct strv lines = { 0 };
	cleanup_free char *last = NULL;
	size_t most = LAST_LINES;
	size_t seen = 0;

	strv_split(&lines, tail, "\r\n");
	for (size_t i = lines.count; i-- > 0 && seen < most;) {
		struct log_line line;

		line_parse(&line, storage, lines.items[i], strlen(lines.items[i]));
		if (is_line_of_finding(findings, line.text)) {
			if (reported && str_equal(reported->kind, KIND_ERROR))
				break;
			continue;
		}
		if (is_boilerplate(line.text) || noise_is_line(line.text) ||
		    rules_ignore_line(rules, &line))
			continue;
		if (is_lone_verdict(line.text)) {
			if (most == LAST_LINES)
				str_replace(&last, str_trimmed(line.text));
			most = LAST_LINES_BEFORE_VERDICT;
		} else if (line_complains(line.text)) {
			return str_trimmed(line.text);
		}
		if (!seen++ && !reported && !last)
			last = str_trimmed(line.text);
	}
	return take_ptr(last);
}

static char *digest_of_failure(const struct analysis *analysis, const struct finding *reported,
			       const struct noise *noise, enum sameness level)
{
	const struct outcome *outcome = &analysis->outcome;
	const char *words = analysis->last_words;
	const char *own = !reported		? NULL
			  : level == SAME_GROUP ? reported->group
						: reported->signature;
	cleanup_buf struct buf key = { 0 };

	if (reported && !finding_is_bare_verdict(reported) && !words)
		return xstrdup(own);
	if (reported)
		buf_add_str(&key, own);
	else if (outcome_was_cut_short(outcome))
		buf_add_str(&key, "cut short\n");
	else
		buf_printf(&key, "status %d %s\n", outcome->status, analysis->broken_rule ?: "");
	if (level == SAME_GROUP && analysis->infrastructure) {
		buf_set_length(&key, 0);
		buf_add_str(&key, analysis->infrastructure->group);
	} else if (words && level == SAME_GROUP) {
		noise_mask_loosely(noise, words, &key);
	} else if (words) {
		noise_mask(noise, words, strlen(words), &key);
	}
	return key_digest(&key);
}

static char *compose_title(const struct analysis *analysis, const struct finding *primary)
{
	cleanup_free char *ending = NULL;
	cleanup_free char *words = NULL;

	if (!analysis->failed)
		return xstrdup(analysis->skipped			    ? "skipped"
			       : analysis->outcome.ending == ENDING_UNKNOWN ? "no failure found"
									    : "passed");
	if (primary && !finding_is_bare_verdict(primary) && !str_equal(primary->kind, KIND_ERROR))
		return xstrdup(primary->title);
	if (primary)
		ending = xstrdup(primary->title);
	else if (analysis->broken_rule && !outcome_is_failure(&analysis->outcome))
		ending = xstrdup(analysis->broken_rule);
	else
		ending = outcome_describe(&analysis->outcome);
	if (!analysis->last_words)
		return take_ptr(ending);
	words = text_clipped(analysis->last_words, LAST_WORDS_WIDTH);
	return xasprintf(primary && !finding_is_bare_verdict(primary) ? "%s; then %s" : "%s: %s",
			 ending, words);
}

/* A diagnosis explains a failure. Without one it stays only if no passing run would print it. */
static void drop_idle_diagnoses(struct analysis *analysis, const char *tail)
{
	struct findings *findings = &analysis->findings;
	size_t kept = 0;

	vec_foreach(finding, findings) {
		bool idle = str_equal(finding->kind, KIND_DIAGNOSIS);

		if (idle && analysis->outcome.ending == ENDING_UNKNOWN) {
			const struct diagnosis *known = diagnosis_of_line(finding->message);
			const char *seen = strstr(tail, finding->message);

			idle = known && known->harmless_too &&
			       (!seen || count_newlines(seen, strchr(seen, '\0')) > LAST_LINES);
		}
		if (idle)
			finding_release(finding);
		else
			findings->items[kept++] = *finding;
	}
	findings->count = kept;
}

/* Why a diagnosis that can blame the machine does not blame it in this run, or NULL. */
static const char *reason_to_excuse(const struct findings *findings,
				    const struct finding *diagnosis)
{
	const struct diagnosis *known = diagnosis_of_line(diagnosis->message);

	if (!known || !known->harmless_too)
		return NULL;
	vec_foreach(finding, findings) {
		if (str_equal(finding->kind, KIND_INJECTION))
			return "look at the injected faults, which can cause this";
		if (finding > diagnosis && finding->first_line != diagnosis->first_line &&
		    finding_blames_code(finding))
			return "the run went on, and failed for a reason of its own";
	}
	return NULL;
}

static const struct finding *find_infrastructure(struct findings *findings)
{
	const struct finding *found = NULL;

	vec_foreach(finding, findings) {
		const char *excuse = str_equal(finding->kind, KIND_DIAGNOSIS)
					     ? reason_to_excuse(findings, finding)
					     : NULL;

		if (excuse) {
			finding->infrastructure = false;
			finding_set_detail(finding, "advice", json_text(excuse));
		}
		if (finding->infrastructure && !found)
			found = finding;
	}
	return found;
}

static void decide(struct analysis *analysis, const struct rules *rules)
{
	const struct outcome *outcome = &analysis->outcome;
	bool skip_status = outcome->ending == ENDING_EXIT && outcome->status == STATUS_SKIPPED;

	vec_foreach(rule, &rules->lines)
		if (rule->meaning == MEANS_PASS && !rule->matched && !skip_status &&
		    !analysis->broken_rule)
			analysis->broken_rule = xasprintf("no line matches '%s'",
							  pattern_expression(rule->pattern));
	analysis->failed = (outcome_is_failure(outcome) && !analysis->status_is_expected) ||
			   analysis->broken_rule;
	vec_foreach(finding, &analysis->findings) {
		if (finding->quoted && outcome->ending == ENDING_EXIT && outcome->status == 0) {
			finding->weight = WEIGHT_CONTEXT;
			finding->fatal = false;
		}
		analysis->failed |= finding_fails(finding);
	}
	analysis->skipped =
		!analysis->failed &&
		(skip_status || (analysis->cases.any_left_out && !analysis->cases.any_ran));
}

/* Whether the console's last words may say more than the finding that names the run. */
static bool needs_last_words(const struct analysis *analysis, const struct finding *reported)
{
	return !reported || finding_is_bare_verdict(reported) ||
	       (str_equal(reported->kind, KIND_ERROR) && !reported->test &&
		outcome_is_failure(&analysis->outcome));
}

/* A case that dies without a word is one cause, whether or not other cases failed before it. */
static char *group_of_silent_case(const struct analysis *analysis, const struct noise *noise)
{
	cleanup_finding struct finding unfinished = { 0 };

	if (analysis->failures.count || analysis->infrastructure ||
	    !failure_of_unfinished_case(analysis, &unfinished) ||
	    (analysis->last_words && !strstr(analysis->last_words, unfinished.test) &&
	     line_complains(analysis->last_words)))
		return NULL;
	return finding_key((struct finding_in_run){ &unfinished, noise }, SAME_GROUP);
}

void analysis_judge(struct analysis *analysis, const struct rules *rules, const struct noise *noise,
		    const char *tail)
{
	const struct finding *reported = NULL, *primary;

	decide(analysis, rules);
	if (!analysis->failed)
		drop_idle_diagnoses(analysis, tail);
	analysis->infrastructure = find_infrastructure(&analysis->findings);
	if (analysis->failed) {
		failures_collect(analysis);
		reported = analysis_naming_finding(analysis);
		if (needs_last_words(analysis, reported))
			analysis->last_words =
				find_last_words(&analysis->findings, reported, tail, rules);
	}
	primary = analysis->primary;
	if (!reported && primary && finding_is_reported_failure(primary) && analysis->last_words)
		primary = NULL;
	analysis->title = compose_title(analysis, primary);
	analysis->signature = digest_of_failure(analysis, reported, noise, SAME_SIGNATURE);
	analysis->console_group =
		group_of_silent_case(analysis, noise)
			?: digest_of_failure(analysis, reported, noise, SAME_GROUP);
	analysis->group =
		xstrdup(finding_is_taken_crash(primary) ? primary->group : analysis->console_group);
}
