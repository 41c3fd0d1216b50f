#include "runner/view/pinning.h"

#include <inttypes.h>

#include "analyze/reports/story/story.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"

static const enum style styles[] = {
	[PIN_INCONCLUSIVE] = STYLE_NOTICE, [PIN_NOT_FOUND] = STYLE_BAD, [PIN_PINNED] = STYLE_GOOD
};

static void print_story(const struct pinning *pinning)
{
	const struct seed_search *search = &pinning->pin.search;
	cleanup_strv struct strv lines = { 0 };

	story_tell(&pinning->pin, &lines);
	say(STYLE_PLAIN, "\n");
	strv_foreach(line, &lines)
		say(STYLE_PLAIN, "  %s\n", line);
	say(STYLE_BAD, "  it failed");
	say(STYLE_PLAIN, ": %s\n\n", pinning->title);
	say(STYLE_PLAIN, "It failed for %" PRIu64 " of %" PRIu64 " seed%s.\n", search->failed,
	    search->tried, plural(search->tried));
}

void view_pinning(const struct pinning *pinning)
{
	say(styles[pinning->verdict], "%s", pin_verdict_name(pinning->verdict));
	say(STYLE_PLAIN, ": %s\n", pinning->reason);
	if (pinning->dir)
		print_story(pinning);
	strv_foreach(note, &pinning->notes)
		say(STYLE_NOTICE, "%s\n", note);
	if (!pinning->dir)
		return;
	cleanup_free char *shown = path_for_display(pinning->dir);
	cleanup_free char *quoted = shell_quote(shown);

	say(STYLE_DIM, "The %s record is in %s; to debug it: refail replay --gdb %s\n",
	    pinning->verdict == PIN_PINNED ? "pinned" : "best", shown, quoted);
}
