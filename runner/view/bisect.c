#include "runner/view/bisect.h"

#include <inttypes.h>
#include <math.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "replay/core/pinned.h"
#include "runner/cli/terminal.h"

/* For "%.*s". */
#define SHORT(commit) git_short_length(commit), (commit)

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_get_string(object, key);

	return text ? text : "";
}

/* For "%.1f": never rounded up, and never 100, which no number of replays gives. */
static double percent_sure(const json_t *result)
{
	return fmin(floor(json_get_number(result, "confidence") * 1000 + 1e-6) / 10, 99.9);
}

char *describe_bisection(const json_t *result)
{
	const char *commit = json_get_string(result, "commit");
	const json_t *range = json_object_get(result, "range");
	const char *oldest = json_string_value(json_array_get(range, 0));
	const char *newest = json_string_value(json_array_get(range, json_array_size(range) - 1));

	if (commit)
		return xasprintf("%.*s %s (%.1f%% sure)", SHORT(commit), text_at(result, "subject"),
				 percent_sure(result));
	if (oldest && newest)
		return xasprintf("one of %zu commits, from %.*s to %.*s", json_array_size(range),
				 SHORT(oldest), SHORT(newest));
	return NULL;
}

void view_bisect_start(const struct bisection *bisection)
{
	const struct strv *names = &bisection->commits.names;
	size_t count = names->count - 1;

	if (bisection->commits.forked)
		terminal_note("%s is on another branch, so the search starts where the two forked",
			      bisection->request->good);
	terminal_note("searching %zu commit%s, %.*s..%.*s, for: %s", count, plural(count),
		      SHORT(names->items[0]), SHORT(names->items[count]),
		      bisection->loaded->analysis.title);
	if (bisection->resumed > 0)
		terminal_note("resuming, with %zu commit%s tried before; --restart forgets them",
			      bisection->resumed, plural(bisection->resumed));
}

static int64_t replays_of(const json_t *step)
{
	return json_get_integer(step, "reproduced") + json_get_integer(step, "passed") +
	       json_get_integer(step, "other");
}

static char *describe_step(const json_t *step)
{
	if (str_equal(text_at(step, "result"), "skipped"))
		return xstrdup(text_at(step, "reason"));
	return pinned_quote_search(json_object_get(step, "search"))
		       ?: xasprintf("failed %" PRId64 " of %" PRId64,
				    json_get_integer(step, "reproduced"), replays_of(step));
}

void view_bisect_step(const json_t *step)
{
	cleanup_free char *outcome = describe_step(step);
	cleanup_free char *subject = text_clipped(text_at(step, "subject"), 32);

	terminal_note("%-7s %.*s %s%*s %s", text_at(step, "result"), SHORT(text_at(step, "commit")),
		      subject, 32 - (int)text_width(subject), "", outcome);
}

static const json_t *step_of(const json_t *result, const char *commit)
{
	const json_t *step;
	size_t index;

	json_array_foreach(json_object_get(result, "steps"), index, step)
		if (str_equal(json_get_string(step, "commit"), commit))
			return step;
	return NULL;
}

static void say_range(const json_t *result)
{
	const json_t *range = json_object_get(result, "range");
	const json_t *name;
	size_t index;

	say(STYLE_NOTICE, "one of these %zu commits brought the failure", json_array_size(range));
	say(STYLE_PLAIN, "; skipped commits hide which\n");
	json_array_foreach(range, index, name) {
		const json_t *step = step_of(result, json_string_value(name));
		cleanup_free char *outcome = step ? describe_step(step) : xstrdup("not tried");

		say(STYLE_BOLD, "  %.*s ", SHORT(json_string_value(name)));
		say(STYLE_PLAIN, "%s", text_at(step, "subject"));
		say(STYLE_DIM, "  (%s)\n", outcome);
	}
}

static void say_evidence(enum search_status status, const json_t *result)
{
	const json_t *rate = json_object_get(result, "rate");
	size_t builds = (size_t)json_get_integer(result, "builds");
	size_t replays = (size_t)json_get_integer(result, "replays");
	cleanup_free char *file = path_for_display(text_at(result, "file"));

	say_field("failure", "%s", text_at(result, "title"));
	if (status != SEARCH_UNFINISHED)
		say_field("confidence", "%.1f%%", percent_sure(result));
	if (json_get_integer(rate, "reproduced") > 0)
		say_field("bad commits", "failed in %" PRId64 " of %" PRId64 " replays",
			  json_get_integer(rate, "reproduced"), json_get_integer(rate, "replays"));
	say_field("work", "%zu %s%s and %zu replay%s for %" PRId64 " commits", builds,
		  json_get_string(result, "build") ? "build" : "checkout", plural(builds), replays,
		  plural(replays), json_get_integer(result, "commits"));
	say_field("stored in", "%s", file);
}

static void say_untestable(const json_t *result, const char *end)
{
	const char *commit = text_at(result, end);
	cleanup_strv struct strv lines = { 0 };

	say(STYLE_NOTICE, "the %s end, %.*s, cannot be tested\n", end, SHORT(commit));
	say(STYLE_PLAIN, "  %s\n", text_at(step_of(result, commit), "reason"));
	strv_split(&lines, text_at(result, "build_output"), "\r\n");
	strv_foreach(line, &lines)
		say(STYLE_DIM, "  | %s\n", line);
	if (json_get_string(result, "build"))
		say(STYLE_PLAIN,
		    "Check that --build works in a fresh clone, or name another --%s.\n", end);
	else
		say(STYLE_PLAIN,
		    "Give --build CMD if the test must be built, or name another --%s.\n", end);
	if (str_equal(end, "good") &&
	    str_starts(text_at(step_of(result, commit), "reason"), REASON_OTHER_FAILURE))
		say(STYLE_PLAIN,
		    "If that failure cannot hide the recorded one, give --other-is-good.\n");
	if (!json_object_get(result, "held"))
		say(STYLE_PLAIN, "If that commit lacks the test, lay it over with --hold PATH.\n");
}

static void say_wrong_end(enum search_status status, const json_t *result)
{
	const char *bad = text_at(result, "bad");

	if (status == SEARCH_GOOD_FAILS) {
		say(STYLE_BAD, "the good end, %.*s, has the failure too\n",
		    SHORT(text_at(result, "good")));
		say(STYLE_PLAIN,
		    "Name an earlier --good. If the program is built outside the repository, see --map.\n");
		return;
	}
	say(STYLE_BAD, "the bad end, %.*s, did not show the failure in %" PRId64 " replays\n",
	    SHORT(bad), replays_of(step_of(result, bad)));
	say(STYLE_PLAIN,
	    "It may need uncommitted files (--hold), other flags in --build, or more --tries.\n");
}

void view_bisect_result(enum search_status status, const json_t *result)
{
	switch (status) {
	case SEARCH_FOUND:
		say(STYLE_GOOD, "%s", text_at(result, "commit"));
		say(STYLE_PLAIN, " brought the failure\n");
		say_field("subject", "%s", text_at(result, "subject"));
		say_field("author", "%s", text_at(result, "author"));
		say_field("date", "%s", text_at(result, "date"));
		break;
	case SEARCH_RANGE:
		say_range(result);
		break;
	case SEARCH_UNFINISHED:
		say(STYLE_NOTICE, "stopped with %" PRId64 " of the commits still suspect",
		    json_get_integer(result, "suspects"));
		say(STYLE_PLAIN, "; the same command resumes\n");
		break;
	case SEARCH_BAD_UNTESTABLE:
	case SEARCH_GOOD_UNTESTABLE:
		say_untestable(result, status == SEARCH_BAD_UNTESTABLE ? "bad" : "good");
		return;
	default:
		say_wrong_end(status, result);
		return;
	}
	say_evidence(status, result);
}
