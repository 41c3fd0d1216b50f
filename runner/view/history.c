#include "runner/view/history.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "runner/cli/terminal.h"
#include "runner/view/bisect.h"

#define INDENT 15
#define TESTS_IN_LIST 3
#define TESTS_IN_ENTRY 8

static const enum style status_styles[] = {
	[TREND_NEW] = STYLE_BAD,
	[TREND_RETURNED] = STYLE_BAD,
	[TREND_KNOWN] = STYLE_NOTICE,
	[TREND_FIXED] = STYLE_GOOD,
};

static void add_commit(struct buf *out, const char *commit)
{
	buf_printf(out, "%.*s", git_short_length(commit), commit);
}

static char *describe_night(const struct ledger *ledger, size_t place)
{
	const struct night *night = &ledger->nights.items[place];

	if (!night->commit)
		return xstrdup(night->date);
	return xasprintf("%s at %.*s", night->date, git_short_length(night->commit), night->commit);
}

/* A night by its commit, or else by its date. */
static void add_night(struct buf *out, const struct ledger *ledger, size_t place)
{
	const struct night *night = &ledger->nights.items[place];

	add_commit(out, night->commit ? night->commit : night->date);
}

static char *describe_pattern(const struct trend *trend)
{
	cleanup_free char *labels = strv_join(&trend->only_with, ", ");
	size_t runs = trend->total.failed + trend->total.passed;

	switch (trend->pattern) {
	case PATTERN_REGRESSION:
		return xstrdup(trend->total.failed > 1 || trend->status == TREND_FIXED
				       ? "regression"
				       : "regression? only one run has failed");
	case PATTERN_ONE_OFF:
		return xstrdup("one-off, gone by the next run");
	case PATTERN_UNSTABLE:
		return xasprintf("unstable, failed %zu of %zu runs", trend->total.failed, runs);
	case PATTERN_SEED_DEPENDENT:
		return xstrdup("seed-dependent");
	case PATTERN_CONFIGURATION:
		return xasprintf("only with %s", labels);
	default:
		return xstrdup("there from the first run");
	}
}

static char *describe_tests(const struct strv *tests, size_t most)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < MIN_OF(tests->count, most); i++)
		buf_printf(&out, "%s%s", i ? ", " : "", tests->items[i]);
	if (tests->count > most)
		buf_printf(&out, " and %zu more", tests->count - most);
	return buf_take(&out);
}

static char *describe_state(const struct history_entry *entry)
{
	struct buf out = { 0 };

	if (entry->duplicate_of) {
		buf_printf(&out, "duplicate of #%" PRId64, entry->duplicate_of);
	} else if (str_equal(entry->state, "fixed") && entry->fix_commit) {
		buf_add_str(&out, "fixed by ");
		add_commit(&out, entry->fix_commit);
		buf_add_str(&out, history_entry_is_confirmed(entry) ? ", confirmed"
								    : ", not yet confirmed");
	} else {
		buf_add_str(&out, entry->state);
	}
	if (entry->owner)
		buf_printf(&out, "%s by %s", str_equal(entry->state, "claimed") ? "" : ", claimed",
			   entry->owner);
	if (entry->quarantine)
		buf_printf(&out, ", quarantined until %s", entry->quarantine);
	return buf_take(&out);
}

static void say_strip(const struct ledger *ledger, const struct trend *trend)
{
	for (size_t night = ledger_strip_start(ledger); night < ledger->nights.count; night++) {
		const struct night_tally *tally = &trend->tallies[night];

		if (tally->failed > 0)
			say(STYLE_REMOVED, "%s", tally->passed > 0 ? "x" : "X");
		else
			say(STYLE_ADDED, "%s", tally->passed > 0 ? "." : " ");
	}
}

static void say_heading(const struct history_entry *entry, size_t width)
{
	cleanup_free char *title = text_clipped(entry->title, width);

	say(status_styles[entry->trend.status], "%-9s", trend_status_name(entry->trend.status));
	say(STYLE_DIM, "#%-4" PRId64 " ", entry->id);
	say(STYLE_BOLD, "%s\n", title);
}

static void say_row(const struct ledger *ledger, const struct history_entry *entry)
{
	const struct trend *trend = &entry->trend;
	const char *culprit = json_get_string(entry->bisection, "commit");
	cleanup_free char *pattern = describe_pattern(trend);
	cleanup_free char *tests = describe_tests(&entry->tests, TESTS_IN_LIST);
	cleanup_free char *clipped = text_clipped(tests, terminal_width() / 2);
	cleanup_free char *state = describe_state(entry);
	cleanup_buf struct buf onset = { 0 };

	if (culprit) {
		buf_add_str(&onset, ", bisected to ");
		add_commit(&onset, culprit);
	} else if (trend->last_good != NO_NIGHT && trend->pattern != PATTERN_ONE_OFF) {
		buf_add_str(&onset, ", in ");
		add_night(&onset, ledger, trend->last_good);
		buf_add_str(&onset, "..");
		add_night(&onset, ledger, trend->first_bad);
	}
	say(STYLE_PLAIN, "\n");
	say_heading(entry, terminal_width() - INDENT);
	say(STYLE_DIM, "%*s[", INDENT, "");
	say_strip(ledger, trend);
	say(STYLE_DIM, "] ");
	say(STYLE_PLAIN, "%s%s\n", pattern, buf_str(&onset));
	say(STYLE_DIM, "%*s%s", INDENT, "", clipped);
	if (!str_equal(entry->state, "detected") || entry->owner || entry->quarantine)
		say(STYLE_PLAIN, "  (%s)", state);
	say(STYLE_PLAIN, "\n");
}

static void say_counts(const size_t counts[static TREND_FIXED + 1])
{
	const char *separator = "";

	for (enum trend_status status = TREND_NEW; status <= TREND_FIXED; status++) {
		if (counts[status] == 0)
			continue;
		say(STYLE_PLAIN, "%s", separator);
		say(status_styles[status], "%zu %s", counts[status], trend_status_name(status));
		separator = ", ";
	}
	say(STYLE_GOOD, "%s\n", *separator ? "" : "no open failures");
}

static json_t *entries_to_json(const struct ledger *ledger, bool all)
{
	json_t *entries = json_array();

	vec_foreach(entry, ledger)
		if (all || history_entry_is_current(ledger, entry))
			json_append(entries, history_entry_to_json(ledger, entry));
	return entries;
}

void view_history_list(const struct ledger *ledger, bool all, bool json)
{
	size_t counts[TREND_FIXED + 1] = { 0 };
	size_t nights = ledger->nights.count;
	size_t hidden = 0;

	vec_foreach(entry, ledger) {
		if (all || history_entry_is_current(ledger, entry))
			counts[entry->trend.status]++;
		else
			hidden++;
	}
	if (json) {
		cleanup_json json_t *result =
			json_pack("{s:I, s:I, s:o}", "nights", (json_int_t)nights, "hidden",
				  (json_int_t)hidden, "entries", entries_to_json(ledger, all));

		terminal_print_json(result);
		return;
	}
	cleanup_free char *last = nights ? describe_night(ledger, nights - 1) : NULL;

	say(STYLE_PLAIN, "%zu night%s%s%s: ", nights, plural(nights), last ? ", to " : "",
	    last ? last : "");
	say_counts(counts);
	vec_foreach(entry, ledger)
		if (all || history_entry_is_current(ledger, entry))
			say_row(ledger, entry);
	if (hidden < ledger->count)
		say(STYLE_DIM,
		    "\nOne mark a night, oldest first: X failed, x some runs failed, . passed\n");
	if (hidden > 0)
		say(STYLE_DIM, "%zu closed or long fixed; --all shows them\n", hidden);
}

static void say_left_out(size_t count, const char *what)
{
	if (count > 0)
		say(STYLE_DIM, "left out: %zu %s\n", count, what);
}

void view_history_intake(const char *path, const struct batch *batch, const struct intake *intake,
			 const struct ledger *ledger, bool json)
{
	strv_foreach(error, &batch->damaged)
		terminal_warn("%s", error);
	if (json) {
		cleanup_json json_t *result = json_pack(
			"{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o}", "db", json_text(path),
			"added", (json_int_t)intake->added, "failed", (json_int_t)intake->failed,
			"present", (json_int_t)intake->present, "new_nights",
			(json_int_t)intake->nights, "skipped", (json_int_t)batch->skipped,
			"infrastructure", (json_int_t)batch->infrastructure, "running",
			(json_int_t)batch->running, "damaged", json_texts(&batch->damaged),
			"entries", entries_to_json(ledger, true));

		terminal_print_json(result);
		return;
	}
	say(STYLE_PLAIN, "added %zu run%s to %s", intake->added, plural(intake->added), path);
	if (intake->failed > 0)
		say(STYLE_PLAIN, ": %zu failed, from %zu cause%s", intake->failed, ledger->count,
		    plural(ledger->count));
	say(STYLE_PLAIN, "\n");
	say_left_out(intake->present, "added before");
	say_left_out(batch->skipped, "skipped, or failed as expected");
	say_left_out(batch->infrastructure, "failed by the infrastructure");
	say_left_out(batch->running, "still running");
	say_left_out(batch->damaged.count, "damaged");
	vec_foreach(entry, ledger)
		if (entry->trend.status <= TREND_RETURNED || str_equal(entry->state, "reopened"))
			say_row(ledger, entry);
}

static void say_night(const char *label, const struct ledger *ledger, size_t place)
{
	cleanup_free char *night = place == NO_NIGHT ? NULL : describe_night(ledger, place);

	if (night)
		say_field(label, "%s", night);
}

static void say_events(const struct history_entry *entry)
{
	say(STYLE_PLAIN, "\n");
	vec_foreach(event, &entry->events) {
		cleanup_free char *time = format_utc(event->time_ns);
		const char *value = event->value ? event->value : "";

		say(STYLE_DIM, "  %s  ", time);
		say(STYLE_PLAIN, "%s%s%.*s\n", event->what, *value ? " " : "",
		    git_short_length(value), value);
	}
}

void view_history_entry(const struct ledger *ledger, const struct history_entry *entry, bool json)
{
	if (json) {
		cleanup_json json_t *result = history_entry_to_json(ledger, entry);

		terminal_print_json(result);
		return;
	}
	cleanup_free char *pattern = describe_pattern(&entry->trend);
	cleanup_free char *tests = describe_tests(&entry->tests, TESTS_IN_ENTRY);
	cleanup_free char *state = describe_state(entry);
	cleanup_free char *bisection = describe_bisection(entry->bisection);
	cleanup_free char *record = entry->record ? path_for_display(entry->record) : NULL;

	say_heading(entry, SIZE_MAX);
	say_field("pattern", "%s", pattern);
	say(STYLE_DIM, "  %-12s [", "nights");
	say_strip(ledger, &entry->trend);
	say(STYLE_DIM, "]\n");
	say_field("tests", "%s", tests);
	if (entry->trend.first_seen != entry->trend.first_bad)
		say_night("first seen", ledger, entry->trend.first_seen);
	say_night("last good", ledger, entry->trend.last_good);
	say_night("first bad", ledger, entry->trend.first_bad);
	say_night("last seen", ledger, entry->trend.last_seen);
	say_night("passes since", ledger, entry->trend.passing_since);
	say_field("state", "%s%s", state, entry->owner ? "" : ", unclaimed");
	say_field("report", "%s", entry->report ? entry->report : "none");
	say_field("patch", "%s", entry->patch ? entry->patch : "none");
	say_field("bisected", "%s", bisection ? bisection : "no");
	if (record)
		say_field("record", "%s", record);
	say_events(entry);
}
