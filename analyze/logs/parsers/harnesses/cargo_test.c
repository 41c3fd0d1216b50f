/* The verdicts of cargo test and nextest. The panic behind each is a finding of its own. */
#include "analyze/logs/parsers/harnesses/verdict.h"

struct state {
	uint64_t run_line; /* where the previous test program ended */
	bool listing;
};

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);
	struct fields fields;

	/* Under --nocapture a test's output parts its name from its verdict, but not in this list.
	 */
	if (state->listing) {
		if (!form_match(line->text, "    {scope}", &fields))
			return PARSE_ENDED;
		verdict_emit(scan, line, "cargo", &fields, true);
		return PARSE_OPEN;
	}
	state->listing = str_equal(line->text, "failures:");
	if (state->listing)
		return PARSE_OPEN;
	if (str_starts(text, "test result: ")) {
		/* Panics that passing tests expected. */
		if (str_starts(text, "test result: ok."))
			emitted_excuse(scan, "panic", state->run_line);
		state->run_line = line->number;
		return PARSE_DONE;
	}
	if (!form_match_any(text,
			    LIST_OF("test {function} - should panic ... FAILED",
				    "test {function} ... FAILED",
				    "FAIL [{_}{number}.{number}s] ({*}) {word} {scope}",
				    "FAIL [{_}{number}.{number}s] {word} {scope}"),
			    &fields))
		return PARSE_IGNORED;
	verdict_emit(scan, line, "cargo", &fields, true);
	return PARSE_DONE;
}

static void close_list(void *state, bool cut, struct scan *scan)
{
	(void)cut;
	(void)scan;
	((struct state *)state)->listing = false;
}

const struct parser parser_cargo_test = {
	.triggers = TRIGGERS("... FAILED", "failures:", "test result: ", "FAIL ["),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_list,
};
