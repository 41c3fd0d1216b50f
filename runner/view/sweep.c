#include "runner/view/sweep.h"

#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"

#define CALLERS_SHOWN 3

/* "parse_line (config.c:31)", or "prog+0x11a9" without symbols */
static void add_frame(struct buf *out, const json_t *frame)
{
	const char *function = json_get_string(frame, "function");
	const char *file = json_get_string(frame, "file");
	const char *module = json_get_string(frame, "module");
	const char *offset = json_get_string(frame, "module_offset");

	if (function)
		buf_add_str(out, function);
	else
		buf_printf(out, "%s+%s", module ? path_basename(module) : "?",
			   offset ? offset : "?");
	if (file)
		buf_printf(out, " (%s:%lld)", path_basename(file),
			   (long long)json_get_integer(frame, "line"));
}

/* The innermost frames of the program's own code, or else whatever place it has. */
static char *describe_place(const json_t *finding, size_t most)
{
	const json_t *stack = json_array_get(json_object_get(finding, "stacks"), 0);
	json_t *frames = json_object_get(stack, "frames");
	struct buf text = { 0 };
	json_t *frame;
	size_t shown = 0;
	size_t i;

	json_array_foreach(frames, i, frame) {
		if (!json_get_bool(frame, "user") || shown == most)
			continue;
		buf_add_str(&text, shown++ ? " < " : " in ");
		add_frame(&text, frame);
	}
	if (shown == 0 && json_array_size(frames) > 0) {
		buf_add_str(&text, " in ");
		add_frame(&text, json_array_get(frames, 0));
	} else if (shown == 0 && json_get_string(finding, "function")) {
		buf_add_str(&text, " in ");
		add_frame(&text, finding);
	}
	return buf_take(&text);
}

static void view_record(const struct bug *bug, const struct probe *probe)
{
	cleanup_free char *shown = bug->record ? path_for_display(bug->record) : probe_rule(probe);
	cleanup_free char *quoted = shell_quote(shown);

	if (!bug->record)
		say_field("  seen once", "not recorded; try refail replay RUN --inject %s", quoted);
	else if (bug->replays == 0)
		say_field("  replay", "refail replay %s", quoted);
	else
		say_field("  replay", "refail replay %s  (%zu of %zu reproduced)", quoted,
			  bug->reproduced, bug->replays);
}

static void view_bug(const struct bug *bug, const struct probe *probe)
{
	const struct reaction *reaction = &probe->reaction;
	const char *type = json_get_string(reaction->finding, "type")
				   ?: json_get_string(reaction->finding, "kind");
	const char *error = json_get_string(reaction->fault, "error");
	const char *file = json_get_string(reaction->fault, "path");
	cleanup_free char *place = describe_place(reaction->finding, 1);
	cleanup_free char *callers = describe_place(reaction->fault, CALLERS_SHOWN);

	say(STYLE_BAD, "\n%s: ", reaction_kind_name(reaction->kind));
	say(STYLE_BOLD, "%s%s\n", type ? type : reaction->ending, place);
	say_field("  after", "%s%s%s failed with %s%s", probe->call, file ? " of " : "",
		  file ? path_basename(file) : "", error ? error : "an error", callers);
	if (bug->call_paths > 1)
		say_field("  also", "after %zu other call path%s", bug->call_paths - 1,
			  plural(bug->call_paths - 1));
	view_record(bug, probe);
}

static void view_counts(const struct sweep *sweep)
{
	const char *separator = ": ";

	if (sweep->tried < sweep->probes.count)
		say(STYLE_NOTICE, "Stopped after %zu of %zu call paths", sweep->tried,
		    sweep->probes.count);
	else
		say(STYLE_PLAIN, "Failed %zu call path%s in turn", sweep->tried,
		    plural(sweep->tried));
	for (enum reaction_kind kind = 0; kind < REACTION_KIND_COUNT; kind++) {
		if (sweep->counts[kind] == 0)
			continue;
		say(STYLE_PLAIN, "%s%zu %s", separator, sweep->counts[kind],
		    kind == REACTION_MISSED ? "not reached again" : reaction_kind_name(kind));
		separator = ", ";
	}
	say(STYLE_PLAIN, ".\n");
}

void view_sweep(const struct sweep *sweep)
{
	if (sweep->obstacle) {
		say(STYLE_NOTICE, "inconclusive: ");
		say(STYLE_PLAIN, "%s\n", sweep->obstacle);
		return;
	}
	view_counts(sweep);
	if (sweep->bugs.count == 0)
		say(STYLE_GOOD,
		    "No bug found. Leaks show only in a build with -fsanitize=address.\n");
	else
		say(STYLE_BOLD, "%zu bug%s found.\n", sweep->bugs.count, plural(sweep->bugs.count));
	vec_foreach(bug, &sweep->bugs)
		view_bug(bug, &sweep->probes.items[bug->probe]);
}
