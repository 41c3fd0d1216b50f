/* go test. A test's messages follow its verdict, or under -v come before it. */
#include "analyze/logs/parsers/common/verdict.h"
#include "base/map.h"

#define REMEMBERED_LIMIT 1000

struct state {
	struct finding finding;
	char *running;
	struct map messages; /* the last message of each test, under -v */
};

static void forget_messages(struct state *state)
{
	map_foreach(entry, &state->messages)
		free(entry->pointer);
	map_release(&state->messages);
}

/* t.Log looks the same as t.Error, so the last message is the likeliest to say why. */
static bool read_message(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match(text, "{file}.go:{line}:{text}", &fields))
		return false;
	fields.file.length += strlen(".go");
	str_replace(&finding->file, span_copy(fields.file));
	str_replace(&finding->message, span_copy(fields.text));
	str_replace(&finding->check, span_copy(fields.text));
	finding->line = span_number(fields.line);
	finding->weight = WEIGHT_FAILURE;
	return true;
}

static void begin(struct state *state, struct span name, uint64_t line_number)
{
	struct finding *finding = &state->finding;

	finding_release(finding);
	test_begin(finding, "go", name);
	finding->weight = WEIGHT_VERDICT;
	finding->first_line = line_number;

	struct map_entry *entry = map_find(&state->messages, finding->function);

	if (entry)
		read_message(finding, entry->pointer);
}

static void remember_message(struct state *state, const char *text)
{
	if (state->messages.count >= REMEMBERED_LIMIT)
		forget_messages(state);

	struct map_entry *entry = map_add(&state->messages, state->running, &(bool){ false });

	free(entry->pointer);
	entry->pointer = xstrndup(text, KIB);
}

static bool read_other_result(const char *text, struct scan *scan)
{
	struct fields fields;

	if (strstr(text, "no tests to run"))
		scan_cases_counted(scan, 0);
	if (!form_match(text, "--- {type}: {scope} ({*}s)", &fields))
		return false;

	cleanup_free char *name = span_copy(fields.function);

	scan_case_end(scan, "go", name, span_is(fields.type, "SKIP") ? CASE_SKIPPED : CASE_PASSED);
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;
	const char *text = line_body(line);
	struct fields fields;

	if (form_match(text, "--- FAIL: {scope} ({*}s)", &fields)) {
		/* A test fails with its subtest, which says more. */
		const char *rest =
			finding->kind ? str_after(fields.function.start, finding->function) : "/";

		if (!rest || *rest != '/')
			return PARSE_ENDED;
		begin(state, fields.function, line->number);
		scan_case_end(scan, "go", finding->test, CASE_FAILED);
		return PARSE_OPEN;
	}
	if (finding->kind && *line->text != ' ' && *line->text != '\t')
		return PARSE_ENDED;
	if (read_other_result(text, scan))
		return PARSE_IGNORED;
	if (finding->kind)
		return read_message(finding, text) ? PARSE_OPEN : PARSE_IGNORED;
	if (form_match(text, "=== {word} {_}{scope}", &fields))
		str_replace(&state->running, span_copy(fields.function));
	else if (state->running && form_match(text, "{word}_test.go:{line}:{*}", NULL))
		remember_message(state, text);
	return PARSE_IGNORED;
}

static void finish(void *opaque, struct scan *scan)
{
	struct state *state = opaque;

	(void)scan;
	forget_messages(state);
	free(state->running);
}

const struct parser parser_go_test = {
	.triggers = TRIGGERS("--- FAIL: ", "--- PASS: ", "--- SKIP: ", "no tests to run",
			     "=== RUN ", "=== CONT ", "=== NAME ", "_test.go:"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = draft_close,
	.finish = finish,
};
