#include "analyze/compare/run/judge.h"

#include "analyze/compare/sameness/identity.h"
#include "analyze/logs/reader/reader.h"
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "analyze/logs/scan/scan.h"
#include "base/text.h"

#define LAST_LINES 10
#define LAST_WORDS_WIDTH 160

bool finding_is_reported_failure(const struct finding *finding)
{
	return finding_fails(finding) && !(finding->log && log_is_own(finding->log));
}

bool finding_is_bare_verdict(const struct finding *finding)
{
	return finding->weight == WEIGHT_VERDICT && !finding->function;
}

bool finding_is_taken_crash(const struct finding *finding)
{
	return finding && str_equal(finding->kind, KIND_CRASH) && finding->stacks.count;
}

/* How well a finding names the failure; 0 if not at all. */
static int rank(const struct finding *finding)
{
	if (finding->log && log_is_own(finding->log))
		return finding_is_taken_crash(finding) ||
				       (finding->line && !str_equal(finding->kind, KIND_INJECTION))
			       ? 2
			       : 0;
	if (!finding_fails(finding))
		return 0;
	if (finding->weight == WEIGHT_VERDICT)
		return finding->function ? 3 : 1;
	/* Programs log errors that they survive, but a test bench's first error is the cause. */
	return str_equal(finding->kind, KIND_ERROR) ? 4 : 5;
}

static const struct finding *choose_primary(const struct findings *findings, bool with_own)
{
	const struct finding *best = NULL;

	vec_foreach(finding, findings) {
		if (!rank(finding) || (!with_own && !finding_is_reported_failure(finding)))
			continue;
		if (best && str_equal(best->kind, KIND_ERROR) && str_equal(finding->kind, "hdl"))
			continue;
		if (!best || rank(finding) > rank(best))
			best = finding;
	}
	return best;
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
	return !has_word || seed_line_of(text);
}

/* The last of the final lines that complains; or, unless `complaint_only`, simply the last. */
static char *find_last_words(const char *tail, const struct rules *rules, bool complaint_only)
{
	cleanup_free char *storage = xmalloc(strlen(tail) + 1);
	cleanup_strv struct strv lines = { 0 };
	cleanup_free char *last = NULL;
	size_t seen = 0;

	strv_split(&lines, tail, "\r\n");
	for (size_t i = lines.count; i-- > 0 && seen < LAST_LINES;) {
		struct log_line line;

		line_parse(&line, storage, lines.items[i], strlen(lines.items[i]));
		if (is_boilerplate(line.text) || rules_ignore_line(rules, &line))
			continue;
		if (line_complains(line.text))
			return str_trimmed(line.text);
		if (!seen++ && !complaint_only)
			last = str_trimmed(line.text);
	}
	return take_ptr(last);
}

static char *digest_of_failure(const struct analysis *analysis, const struct finding *primary,
			       const struct noise *noise, enum key_level level)
{
	const struct outcome *outcome = &analysis->outcome;
	const char *words = analysis->last_words;
	cleanup_buf struct buf key = { 0 };

	if (primary && !finding_is_bare_verdict(primary))
		return xstrdup(level == KEY_GROUP ? primary->group : primary->signature);
	if (primary)
		buf_add_str(&key, level == KEY_GROUP ? primary->group : primary->signature);
	else if (outcome_was_cut_short(outcome))
		buf_add_str(&key, "cut short\n");
	else
		buf_printf(&key, "status %d %s\n", outcome->status,
			   analysis->missing_pattern ?: "");
	if (level == KEY_GROUP && analysis->infrastructure) {
		buf_set_length(&key, 0);
		buf_add_str(&key, analysis->infrastructure->group);
	} else if (words && level == KEY_GROUP) {
		noise_mask_loosely(noise, words, &key);
	} else if (words) {
		noise_mask(noise, words, strlen(words), &key);
	}
	return key_digest(&key);
}

static char *compose_title(const struct analysis *analysis)
{
	const struct finding *primary = analysis->primary;
	cleanup_free char *ending = NULL;
	cleanup_free char *words = NULL;

	if (!analysis->failed)
		return xstrdup(analysis->skipped			    ? "skipped"
			       : analysis->outcome.ending == ENDING_UNKNOWN ? "no failure found"
									    : "passed");
	if (primary && !finding_is_bare_verdict(primary))
		return xstrdup(primary->title);
	if (primary)
		ending = xstrdup(primary->title);
	else if (analysis->missing_pattern && !outcome_is_failure(&analysis->outcome))
		ending = xasprintf("no line matches '%s'", analysis->missing_pattern);
	else
		ending = outcome_describe(&analysis->outcome);
	if (!analysis->last_words)
		return take_ptr(ending);
	words = text_clipped(analysis->last_words, LAST_WORDS_WIDTH);
	return xasprintf("%s: %s", ending, words);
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

static const struct finding *find_infrastructure(struct findings *findings)
{
	const struct finding *found = NULL;
	bool injected = false;

	vec_foreach(finding, findings)
		injected |= str_equal(finding->kind, KIND_INJECTION);
	vec_foreach(finding, findings) {
		const struct diagnosis *known = injected && str_equal(finding->kind, KIND_DIAGNOSIS)
							? diagnosis_of_line(finding->message)
							: NULL;

		/* A disk that is full because a fault was injected is no fault of the machine. */
		if (known && known->harmless_too) {
			finding->infrastructure = false;
			finding_set_detail(
				finding, "advice",
				json_text("look at the injected faults, which can cause this"));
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
		    !analysis->missing_pattern)
			analysis->missing_pattern = xstrdup(pattern_expression(rule->pattern));
	analysis->failed = outcome_is_failure(outcome) || analysis->missing_pattern;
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

void analysis_judge(struct analysis *analysis, const struct rules *rules, const struct noise *noise,
		    const char *tail)
{
	const struct finding *reported = NULL;

	decide(analysis, rules);
	if (!analysis->failed)
		drop_idle_diagnoses(analysis, tail);
	analysis->infrastructure = find_infrastructure(&analysis->findings);
	if (analysis->failed) {
		analysis->primary = choose_primary(&analysis->findings, true);
		reported = choose_primary(&analysis->findings, false);
		if (!reported || finding_is_bare_verdict(reported))
			analysis->last_words = find_last_words(tail, rules, reported);
	}
	analysis->title = compose_title(analysis);
	analysis->signature = digest_of_failure(analysis, reported, noise, KEY_SIGNATURE);
	analysis->console_group = digest_of_failure(analysis, reported, noise, KEY_GROUP);
	analysis->group =
		xstrdup(finding_is_taken_crash(analysis->primary) ? analysis->primary->group
								  : analysis->console_group);
}
