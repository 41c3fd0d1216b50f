/* Go's panics and fatal errors, and its race detector, whose stacks look the same. */
#include "analyze/logs/parsers/common/draft.h"

struct state {
	struct finding finding;
	char *function; /* a frame is two lines, and this is from the first */
	bool in_stack;
	bool ended;
};

/* What the runtime itself panics with. The numbers in these vary at one site. */
static const char *const *const types =
	LIST_OF("index out of range", "slice bounds out of range", "nil pointer dereference",
		"integer divide by zero", "assignment to entry in nil map", "interface conversion",
		"negative shift amount", "len out of range", "cap out of range",
		"send on closed channel", "close of closed channel", "close of nil channel",
		"all goroutines are asleep", "concurrent map writes",
		"concurrent map read and map write", "concurrent map iteration and map write",
		"stack overflow", "out of memory", "test timed out");

static bool begin_panic(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("panic: {text} [recovered{*}]", "panic: {text}",
				    "fatal error: {text}", "{*}... panic: {text}"),
			    &fields))
		return false;
	finding->message = span_copy(fields.text);
	for (const char *const *type = types; *type && !finding->type; type++)
		if (strstr(fields.text.start, *type))
			finding->type = xstrdup(*type);
	if (!finding->type)
		finding->check = span_copy(fields.text);
	if (str_equal(finding->type, "stack overflow"))
		finding->match = MATCH_RECURSION;
	finding->fatal = true;
	return true;
}

/* A package of the standard library has no dot in its path, and lies under Go's own src/. */
static bool is_library(const char *function, const char *path)
{
	return form_match_any(function,
			      LIST_OF("panic", "runtime.{*}", "runtime/{*}", "testing.{*}",
				      "sync.{*}", "reflect.{*}", "internal/{*}"),
			      NULL) ||
	       form_match_any(path,
			      LIST_OF("{*}/pkg/mod/{*}", "_testmain.go", "/usr/local/go/src/{*}",
				      "/usr/lib/go{*}/src/{*}", "{*}/hostedtoolcache/go/{*}"),
			      NULL);
}

static bool read_frame(struct state *state, const char *text)
{
	struct fields fields;

	if (state->function && form_match(text, "{path}:{line}{*}", &fields)) {
		cleanup_free char *function = take_ptr(state->function);
		cleanup_free char *path = span_copy(fields.file);

		fields.function = span_of(function);
		draft_add_frame(finding_last_stack(&state->finding), &fields,
				is_library(function, path ?: ""));
		return true;
	}

	const char *arguments = strrchr(text, '(');

	if (!arguments || !str_ends(text, ")") || memchr(text, ' ', (size_t)(arguments - text)))
		return false;
	str_replace(&state->function, xstrndup(text, (size_t)(arguments - text)));
	return true;
}

/* A deadlock or a timeout lists every goroutine; the first with code of the user's is to blame. */
static bool begin_goroutine(struct state *state, const char *text)
{
	struct finding *finding = &state->finding;
	struct stack *stack = finding_last_stack(finding);

	if (!form_match(text, "goroutine {number} {*}]:", NULL))
		return false;
	if (stack)
		stack_release(&finding->stacks.items[--finding->stacks.count]);
	finding->kind = "panic";
	draft_set_text(finding, "language", span_of("go"));
	finding_add_stack(finding, "raised", true)->heading = xstrdup(text);
	return true;
}

static bool begin_race_stack(struct finding *finding, const char *text)
{
	if (form_match(text, "Previous {*} by {*}:", NULL))
		finding_add_stack(finding, "previous", true);
	else if (form_match(text, "{*} at 0x{hex} by {*}:", NULL))
		finding_add_stack(finding, "access", true);
	else if (form_match(text, "Goroutine {*} created at:", NULL))
		finding_add_stack(finding, "thread", false);
	else
		return false;
	finding_last_stack(finding)->heading = xstrdup(text);
	return true;
}

static enum parse_result begin(struct finding *finding, const char *text)
{
	if (!str_equal(text, "WARNING: DATA RACE"))
		return begin_panic(finding, text) ? PARSE_OPEN : PARSE_IGNORED;
	finding->kind = "tsan";
	finding->type = xstrdup("data race");
	finding->match = MATCH_UNORDERED;
	return PARSE_OPEN;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;
	const char *text = line_body(line);
	bool race = finding->kind && !finding->fatal;

	(void)scan;
	if (!finding->kind && !finding->fatal)
		return line->kernel ? PARSE_IGNORED : begin(finding, text);
	if (race ? begin_race_stack(finding, text) : begin_goroutine(state, text)) {
		state->in_stack = true;
		return PARSE_OPEN;
	}
	if (race && str_starts(text, "=========")) {
		state->ended = true;
		return PARSE_DONE;
	}
	if (!*text && state->in_stack) {
		state->in_stack = false;
		return !race && stack_user_frame(finding_last_stack(finding)) ? PARSE_DONE
									      : PARSE_OPEN;
	}
	if (state->in_stack && read_frame(state, text))
		return PARSE_OPEN;
	return str_starts(line->text, "panic: ") ? PARSE_ENDED : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;

	if (cut && state->in_stack && (state->function || !finding_last_stack(finding)->count))
		draft_cut_off(finding, "stack ends");
	/* Without a goroutine, only the runtime's own words show that the line was Go's. */
	if (!finding->kind && str_starts(finding->message ?: "", "runtime error: ")) {
		finding->kind = "panic";
		draft_cut_off(finding, "stack");
	}
	if (!finding->fatal && !state->ended)
		draft_cut_off(finding, "last line");
	draft_emit(scan, finding);
	free(state->function);
	*state = (struct state){ 0 };
}

const struct parser parser_go = {
	.triggers = TRIGGERS("panic: ", "fatal error: ", "WARNING: DATA RACE"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
