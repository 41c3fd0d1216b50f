/* The card of one cause. */
#include "analyze/reports/triage/history_note.h"
#include "analyze/reports/triage/page/parts.h"
#include "base/text.h"

#define TESTS_NAMED 3
#define REPLAY_DOT_LIMIT 20

static void add_badge(struct buf *out, const char *tone, const char *text, const char *tooltip)
{
	if (text)
		markup_printf(out, "<span class=\"badge %s\" title=\"%s\">%s</span>", tone, tooltip,
			      text);
}

static void add_badges(struct buf *out, const struct triage *triage, const struct cause *cause)
{
	if (triage_has_history(triage, cause)) {
		const char *status = cause->history_status;
		cleanup_free char *state = history_state_note(cause->history);
		bool is_news = str_equal(status, "new") || str_equal(status, "returned");

		add_badge(out, is_news ? "bad" : "", status, "in the history");
		add_badge(out, "info", state, "in the history");
	}
	for (size_t i = 0; i < triage->axes.count; i++) {
		const struct spread *spread = &cause->spreads[i];

		if (!triage_spread_matters(triage, spread))
			continue;
		cleanup_free char *text = spread_note(spread);
		cleanup_free char *counts = spread_evidence(spread);

		add_badge(out, spread->significant ? "warn" : "", text, counts);
	}
	if (cause_is_flaky(cause))
		add_badge(out, "warn", "flaky", "it passed when it was tried again");
	if (cause->measured.commit) {
		cleanup_free char *text = xasprintf("bisected to %.10s", cause->measured.commit);

		add_badge(out, "info", text, cause->measured.commit);
	}
}

static void add_header(struct buf *out, const struct triage *triage, const struct cause *cause,
		       const struct cause_detail *detail)
{
	cleanup_free char *tests = cause_test_names(triage, cause, TESTS_NAMED);
	cleanup_free char *location = cause_detail_location(detail);

	markup_printf(out,
		      "<header><a class=\"chip\" href=\"#cause-%s\">%s</a><h3>%s</h3>"
		      "<p class=\"tally\"><b>%zu</b> run%s</p>\n<p class=\"facts\">",
		      cause->id, cause->id, cause->failure->title, cause->runs.count,
		      plural(cause->runs.count));
	add_badges(out, triage, cause);
	markup_printf(out, "<span>%s</span>", tests);
	if (location)
		markup_printf(out, "<code>%s</code>", location);
	buf_add_str(out, "</p></header>\n");
}

static void add_diagnosis(struct buf *out, const char *name, const struct cause_detail *detail)
{
	const char *advice = NULL;

	if (detail)
		vec_foreach(finding, &detail->analysis.findings)
			if (!advice && str_equal(finding->type, name))
				advice = json_get_string(finding->details, "advice");
	markup_printf(out, "<p class=\"diagnosis\"><b>%s</b>%s%s</p>\n", name, advice ? ": " : "",
		      advice);
}

static void add_stability(struct buf *out, const struct measured *measured)
{
	cleanup_free char *description = measured_describe(measured);
	size_t dots = MIN_OF(measured->replays, REPLAY_DOT_LIMIT);

	markup_printf(out, "<div class=\"strip stability\" title=\"%s\"><span>Replays</span><div>",
		      description);
	for (size_t i = 0; i < dots; i++)
		markup_printf(out, "<i class=\"%s\"></i>",
			      i * measured->replays < measured->reproduced * dots ? "hit"
										  : "passed");
	markup_printf(out, "</div><span><b>%s</b>", measured->verdict);
	if (measured->replays)
		markup_printf(out, ", %zu of %zu", measured->reproduced, measured->replays);
	buf_add_str(out, "</span></div>\n");
}

static void add_story(struct buf *out, const struct strv *story)
{
	cleanup_free char *text = strv_join(story, "\n");

	markup_printf(
		out,
		"<p><b>Pinned.</b> It fails every time when:</p>\n<pre class=\"story\">%s</pre>\n",
		text);
}

static void add_night(struct buf *out, const json_t *night)
{
	const char *commit = json_get_string(night, "commit");
	long failed = (long)json_get_integer(night, "failed");
	long passed = (long)json_get_integer(night, "passed");
	cleanup_free char *short_commit =
		xasprintf("%s%.10s", commit ? " " : "", commit ? commit : "");

	markup_printf(out, "<i class=\"%s\" title=\"%s%s: %ld failed, %ld passed\"></i>",
		      failed && passed ? "hit partly"
		      : failed	       ? "hit"
		      : passed	       ? "passed"
				       : "absent",
		      json_get_string(night, "date"), short_commit, failed, passed);
}

static void add_history(struct buf *out, const json_t *entry)
{
	const json_t *nights = json_object_get(entry, "nights");
	cleanup_free char *pattern = history_pattern_note(entry);

	buf_add_str(out, "<div class=\"strip history\"><span>Nights</span><div>");
	for (size_t i = 0; i < json_array_size(nights); i++)
		add_night(out, json_array_get(nights, i));
	markup_printf(out, "</div><span>%s</span></div>\n", pattern);
}

void page_add_cause(struct buf *out, const struct cause *cause, struct cause_details *details)
{
	const struct triage *triage = details->triage;
	const struct cause_detail *detail = cause_detail_of(details, cause);
	cleanup_free char *command = failure_replay_command(cause->shortest, cause->failure);
	cleanup_last_replay struct last_replay replay = { 0 };

	markup_printf(out, "<article class=\"card cause %s\" id=\"cause-%s\" data-cause=\"%s\">\n",
		      page_cause_class(triage, cause), cause->id, cause->id);
	add_header(out, triage, cause, detail);
	if (cause->diagnosis)
		add_diagnosis(out, cause->diagnosis, detail);
	buf_add_str(out, "<div class=\"strips\">");
	if (cause->measured.verdict)
		add_stability(out, &cause->measured);
	if (cause->history)
		add_history(out, cause->history);
	buf_add_str(out, "</div>\n");
	html_add_command(out, command);
	if (cause->measured.story.count)
		add_story(out, &cause->measured.story);
	if (detail) {
		page_add_stacks(out, detail);
		page_add_log(out, detail);
		if (last_replay_find(triage, cause, details->config, &replay))
			page_add_replay(out, &replay);
	}
	page_add_runs(out, triage, cause);
	buf_add_str(out, "</article>\n");
}
