#include "runner/view/replay.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/record/suspects.h"
#include "replay/sandbox/effects.h"
#include "runner/view/comparison.h"

#define MOST_DRIFT_SHOWN 8
#define WIDEST_VALUE 48
#define SUSPECTS_WIDTH 56

enum style verdict_style(enum verdict verdict)
{
	return verdict == VERDICT_REPRODUCED	 ? STYLE_GOOD
	       : verdict == VERDICT_INCONCLUSIVE ? STYLE_NOTICE
						 : STYLE_BAD;
}

static char *shown_value(const json_t *item, const char *key)
{
	const char *value = json_get_string(item, key);

	if (!value)
		return xstrdup("(none)");
	/* The sandbox's own words end in the remedy. */
	return str_equal(json_get_string(item, "what"), DRIFT_SANDBOX)
		       ? xstrdup(value)
		       : text_clipped(value, WIDEST_VALUE);
}

static void view_drift_item(const json_t *item)
{
	const char *severity = json_get_string(item, "severity");
	const char *what = json_get_string(item, "what");
	cleanup_free char *name = path_for_display(json_get_string(item, "name"));
	cleanup_free char *recorded = shown_value(item, "recorded");
	cleanup_free char *replayed = shown_value(item, "replayed");

	say(str_equal(severity, "blocking")  ? STYLE_BAD
	    : str_equal(severity, "suspect") ? STYLE_NOTICE
					     : STYLE_DIM,
	    "  %-10s", severity);
	say(STYLE_BOLD, " %s%s%s", what, str_equal(what, name) ? "" : " ",
	    str_equal(what, name) ? "" : name);
	say(STYLE_PLAIN, ": %s → %s\n", recorded, replayed);
}

static bool is_suspect(const json_t *item)
{
	return str_equal(json_get_string(item, "severity"), "suspect");
}

/* Two machines differ in many ways that seldom matter, so several suspects share one line. */
void view_drift(const json_t *drift, size_t most)
{
	size_t suspects = 0;
	size_t rows = 0;
	const json_t *item;
	size_t i;

	json_array_foreach(drift, i, item)
		suspects += is_suspect(item);
	json_array_foreach(drift, i, item)
		if ((suspects == 1 || !is_suspect(item)) && rows++ < most)
			view_drift_item(item);
	if (rows > most)
		say(STYLE_DIM, "  and %zu more; --json lists all\n", rows - most);
	if (suspects > 1) {
		cleanup_free char *summary = suspects_summarize(drift, SUSPECTS_WIDTH);

		say(STYLE_NOTICE, "  %-10s", "suspect");
		say(STYLE_PLAIN, " %s", summary);
		say(STYLE_DIM, " (see --json)\n");
	}
}

static void print_fidelity(const struct loaded_record *loaded, const struct replay *replay)
{
	cleanup_json json_t *drift = drift_to_json(&replay->drift);
	cleanup_free char *seeds = strv_join(&replay->pinned_seeds, ", ");
	size_t files = 0;

	vec_foreach(entry, &replay->record.manifest)
		files += entry_is_kept_file(entry) && !entry->system;
	say(STYLE_PLAIN, "\n");
	if (!loaded->record.legacy) {
		say(STYLE_BOLD, replay->faithful ? "Faithful" : "Not faithful");
		say(STYLE_PLAIN,
		    ": restored arguments, environment, limits, signals, streams and %zu kept file%s%s\n",
		    files, plural(files),
		    replay->drift.count > 0 ? ", with this drift:" : "; no drift.");
	}
	view_drift(drift, MOST_DRIFT_SHOWN);
	if (*seeds)
		say(STYLE_PLAIN, "Seeds pinned: %s\n", seeds);
	strv_foreach(note, &replay->notes)
		say(STYLE_NOTICE, "%s\n", note);
}

static bool has_requests(const struct drift *drift)
{
	vec_foreach(item, drift)
		if (item->severity == SEVERITY_REQUESTED)
			return true;
	return false;
}

void view_output_files(const struct output_files *files, size_t most)
{
	for (size_t i = 0; i < MIN_OF(files->count, most); i++) {
		cleanup_free char *path = path_for_display(files->items[i].path);
		cleanup_free char *size = format_size(files->items[i].size);

		say_field(i == 0 ? "wrote" : "", "%s (%s)", path, size);
	}
	if (files->count > most)
		say_field("", "and %zu more; --json lists all", files->count - most);
}

void view_stale_build(const char *description)
{
	if (description)
		say(STYLE_NOTICE, "%s. Rebuild, or add --build CMD.\n", description);
}

void view_replay(const struct loaded_record *loaded, const struct replay *replay)
{
	cleanup_free char *out = path_for_display(replay->record.dir);
	cleanup_free char *run = shell_quote(loaded->path);

	say(verdict_style(replay->verdict), "%s", verdict_name(replay->verdict));
	say(STYLE_PLAIN, ": %s\n", replay->reason);
	view_failures("recorded", &loaded->analysis, "replayed", &replay->analysis,
		      &replay->comparison);
	print_fidelity(loaded, replay);
	view_console_diff("recorded", "replayed", &replay->comparison.diff);

	say(STYLE_DIM, "\nThe replay is in %s\n", out);
	if (replay->verdict == VERDICT_PASSED && loaded->only)
		say(STYLE_DIM, "Does it need other test cases to fail? refail minimize %s\n", run);
	if (replay->verdict == VERDICT_PASSED && !has_requests(&replay->drift))
		say(STYLE_DIM, "Is it flaky? refail stability %s\n", run);
}
