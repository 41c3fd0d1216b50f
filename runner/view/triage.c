#include "runner/view/triage.h"

#include "analyze/reports/triage/gate.h"
#include "analyze/reports/triage/history_note.h"
#include "analyze/reports/triage/left_out.h"
#include "base/text.h"
#include "runner/cli/terminal.h"

#define FULL_LIMIT 8
#define BRIEF_LIMIT 20
#define DAMAGED_LIMIT 5
#define VALUE_LIMIT 6
#define TEST_LIMIT 4
/* The columns before a title: the letter, the count and the margins. */
#define INDENT 9

static void show_field(const char *label, enum style style, const char *text)
{
	say(STYLE_DIM, "%*s%-10s ", INDENT, "", label);
	say(style, "%s\n", text);
}

static void show_shares(const struct spread *spread)
{
	size_t count = spread->shares.count;
	cleanup_buf struct buf text = { 0 };

	for (size_t i = 0; i < MIN_OF(count, VALUE_LIMIT); i++) {
		const struct share *share = &spread->shares.items[i];

		buf_printf(&text, "%s%s %zu/%zu", i ? ", " : "",
			   spread->axis->values.items[share->value], share->failed, share->runs);
	}
	if (count > VALUE_LIMIT)
		buf_add_str(&text, ", …");
	show_field(spread->axis->label, STYLE_PLAIN, buf_str(&text));
}

static void show_spread(const struct triage *triage, const struct spread *spread)
{
	if (triage->axes_requested)
		show_shares(spread);
	if (!triage_spread_matters(triage, spread))
		return;
	cleanup_free char *name = spread_name(spread);
	cleanup_free char *evidence = spread_evidence(spread);

	say(STYLE_DIM, "%*s%-10s ", INDENT, "", "specific");
	say(spread->significant ? STYLE_NOTICE : STYLE_PLAIN, "%s", name);
	say(STYLE_PLAIN, ": %s\n", evidence);
}

static void show_title(const struct cause *cause, size_t width)
{
	cleanup_free char *title = text_clipped(cause->failure->title, width - INDENT);

	say(STYLE_BOLD, "%s ", cause->id);
	say(cause->infrastructure ? STYLE_NOTICE : STYLE_BAD, "%*zu ×  ",
	    INDENT - 5 - (int)strlen(cause->id), cause->runs.count);
	say(STYLE_BOLD, "%s\n", title);
}

static void show_left_out(const struct cause *cause)
{
	cleanup_strv struct strv files = { 0 };

	cause_list_left_out(cause, &files);
	for (size_t i = 0; i < MIN_OF(files.count, VALUE_LIMIT); i++)
		show_field(i == 0 ? "left out" : "", STYLE_NOTICE, files.items[i]);
}

static void show_occurrences(const struct triage *triage, const struct cause *cause)
{
	cleanup_free char *seeds = cause_seeds(triage, cause, TEST_LIMIT);
	cleanup_strv struct strv cases = { 0 };

	cause_list_cases(cause, &cases);
	if (cases.count > 1 || (cases.count && !strstr(cause->failure->title, cases.items[0]))) {
		cleanup_free char *names = strv_join(&cases, ", ");
		cleanup_free char *clipped = text_clipped(names, terminal_width());

		show_field(cases.count == 1 ? "case" : "cases", STYLE_PLAIN, clipped);
	}
	if (seeds)
		show_field(cause->runs.count == 1 ? "seed" : "seeds", STYLE_PLAIN, seeds);
	else if (cause->failure->time)
		show_field("fails at", STYLE_PLAIN, cause->failure->time);
	if (cause->retried) {
		cleanup_free char *text = xasprintf("%zu of %zu passed when tried again",
						    cause->retried, cause->runs.count);

		show_field("flaky", STYLE_NOTICE, text);
	}
}

static void show_cause(const struct triage *triage, const struct cause *cause)
{
	cleanup_free char *tests = cause_test_names(triage, cause, TEST_LIMIT);
	cleanup_free char *command = failure_replay_command(cause->shortest, cause->failure);

	say(STYLE_PLAIN, "\n");
	show_title(cause, 2 * terminal_width());
	show_field(cause->tests.count == 1 ? "test" : "tests", STYLE_PLAIN, tests);
	show_occurrences(triage, cause);
	if (cause->diagnosis && !strstr(cause->failure->title, cause->diagnosis))
		show_field("diagnosis", STYLE_PLAIN, cause->diagnosis);
	for (size_t i = 0; i < triage->axes.count; i++)
		show_spread(triage, &cause->spreads[i]);
	if (cause->measured.verdict) {
		cleanup_free char *stability = measured_describe(&cause->measured);

		show_field("stability", STYLE_PLAIN, stability);
	}
	if (cause->measured.verified > 0) {
		cleanup_free char *verified = measured_describe_verified(&cause->measured);

		show_field("files",
			   cause->measured.self_contained < cause->measured.verified ? STYLE_NOTICE
										     : STYLE_PLAIN,
			   verified);
	}
	if (triage_has_history(triage, cause)) {
		cleanup_free char *note = history_note(cause);

		show_field("history", STYLE_PLAIN, note);
	}
	if (cause->measured.commit)
		show_field("bisected", STYLE_PLAIN, cause->measured.commit);
	show_left_out(cause);
	show_field("replay", STYLE_PLAIN, command);
}

static void show_causes(const struct triage *triage, const struct cause *causes, size_t count,
			bool all)
{
	size_t full = all ? count : MIN_OF(count, FULL_LIMIT);
	size_t shown = MIN_OF(count, full + BRIEF_LIMIT);

	for (size_t i = 0; i < full; i++)
		show_cause(triage, &causes[i]);
	if (full == count)
		return;
	say(STYLE_PLAIN, "\n");
	for (size_t i = full; i < shown; i++)
		show_title(&causes[i], terminal_width());
	if (shown < count)
		say(STYLE_DIM, "%*sand %zu more\n", INDENT, "", count - shown);
	say(STYLE_DIM, "%*s--all shows every cause in full\n", INDENT, "");
}

static void show_damaged(const struct regression *regression, bool all)
{
	size_t count = regression->damaged.count;
	size_t shown = all ? count : MIN_OF(count, DAMAGED_LIMIT);

	say(STYLE_NOTICE, "\nDamaged records\n");
	for (size_t i = 0; i < shown; i++)
		say(STYLE_PLAIN, "  %s\n", regression->damaged.items[i].error);
	if (shown < count)
		say(STYLE_DIM, "  and %zu more; --all lists them\n", count - shown);
}

void view_triage(const struct triage *triage, bool all)
{
	size_t own = triage->causes.count - triage->infrastructure_causes;
	cleanup_free char *headline = triage_headline(triage);
	cleanup_free char *remainder = triage_remainder(triage);

	say(triage->causes.count ? STYLE_BAD : STYLE_GOOD, "%s", headline);
	say(STYLE_DIM, " (%s)\n", remainder);
	show_causes(triage, triage->causes.items, own, all);
	if (triage->infrastructure_causes) {
		say(STYLE_NOTICE, "\nInfrastructure: not the fault of the tests\n");
		show_causes(triage, triage->causes.items + own, triage->infrastructure_causes, all);
	}
	if (triage->regression->damaged.count)
		show_damaged(triage->regression, all);
}

void view_new_causes(const struct triage *triage)
{
	cleanup_strv struct strv letters = { 0 };

	vec_foreach(cause, &triage->causes)
		if (cause_is_new(triage, cause))
			strv_push(&letters, cause->id);
	cleanup_free char *list = strv_join(&letters, ", ");

	if (letters.count == 0)
		say(STYLE_GOOD, "\nNo new cause.\n");
	else
		say(STYLE_BAD, "\nNew%s: %s\n", triage->history ? "" : ", as there is no history",
		    list);
}
