/* Waitcheck, the static check for missing wait instructions: inside ConSan's hook, or by itself. */
#include "analyze/logs/parsers/gpu/hooks.h"
#include "base/path.h"
#include "base/text.h"

#define PREFIX "rocjitsu-waitcheck: "
#define HAZARD ": missing s_wait"
#define PATIENCE 4

struct hazard {
	struct reader reader;
	bool has_reader;
	char *object; /* the file that rj_waitcheck was given */
	struct instruction pair[2];
	struct finding finding;
};

struct waitcheck {
	struct kernel_names kernels;
	struct {
		VEC_OF(struct hazard);
	} hazards;
	struct reader reader; /* of the latest preflight */
	bool has_reader;
};

/* The "+0x1a4" that ends at or before the first ": " in `text`. */
static struct instruction read_instruction(const char *text, const char *role)
{
	const char *end = strstr(text, ": ") ?: strchr(text, '\0');
	const char *plus = memrchr(text, '+', (size_t)(end - text));
	bool known = plus && str_starts(plus, "+0x");

	return (struct instruction){ known ? strtoull(plus + 1, NULL, 16) : 0, known, role };
}

/* "OBJECT:GFX[0]:.text+0x1a4: MESSAGE", or PREFIX ".text+0x5c: MESSAGE; producer .text+0x50: …" */
static bool read_hazard(struct waitcheck *waitcheck, const struct log_line *line, struct scan *scan)
{
	const char *message = strstr(line->text, HAZARD) + 2;
	const char *in_hook = strstr(line->text, PREFIX);
	const char *place = message - 2;

	while (place > line->text && place[-1] != ' ')
		place--;

	const char *producer = strstr(message, "; producer ");
	struct hazard hazard = {
		.reader = waitcheck->reader,
		.has_reader = in_hook && waitcheck->has_reader,
		.pair = { read_instruction(producer ?: "", "producer"),
			  read_instruction(place, "consumer") },
		.finding = { .kind = "waitcheck",
			     .first_line = line->number,
			     .last_line = line->number },
	};

	if (!hazard.pair[1].known)
		return false;
	if (waitcheck->hazards.count >= HOOK_SITE_LIMIT) {
		scan_warn(scan, "Waitcheck reports more than %d hazards; the rest are left out",
			  HOOK_SITE_LIMIT);
		return false;
	}
	if (!in_hook && strstr(place, "]:")) {
		cleanup_free char *path = xstrndup(place, strcspn(place, ":"));

		hazard.object = xstrdup(path_basename(path));
	}
	hazard.finding.type = xstrdup("wait_hazard");
	hazard.finding.message = xstrndup(message, KIB);
	vec_push(&waitcheck->hazards, hazard);
	return true;
}

static enum parse_result read_sequel(struct hazard *hazard, const struct log_line *line)
{
	const char *text = str_after(line->text, PREFIX) ?: line->text;

	text += strspn(text, " ");
	if (line->number > hazard->finding.last_line + PATIENCE)
		return PARSE_IGNORED;
	if (str_starts(text, "producer ") && !hazard->pair[0].known)
		hazard->pair[0] = read_instruction(text, "producer");
	else if (!str_starts(text, "consumer"))
		return PARSE_IGNORED;
	finding_add_message(&hazard->finding, text);
	hazard->finding.last_line = line->number;
	return str_starts(text, "consumer") ? PARSE_DONE : PARSE_OPEN;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct waitcheck *waitcheck = state;
	const char *record = hook_record(line->text);
	const char *own = strstr(line->text, PREFIX);

	/* The record is left for the ConSan parser, which comes next. */
	if (record) {
		kernel_names_read(&waitcheck->kernels, record, scan);
		return PARSE_IGNORED;
	}
	if (strstr(line->text, HAZARD))
		return read_hazard(waitcheck, line, scan) ? PARSE_OPEN : PARSE_IGNORED;
	if (own && strstr(own, " preflight ")) {
		waitcheck->reader.process = waitcheck->kernels.process;
		waitcheck->has_reader = hook_number(own, "reader", &waitcheck->reader.handle);
		if (strstr(own, "reason=analysis-failed"))
			scan_warn(scan, "Waitcheck failed to analyse a code object");
		return PARSE_DONE;
	}
	if (own && strstr(own, " omitted ")) {
		scan_warn(scan, "Waitcheck found more hazards than it printed");
		return PARSE_DONE;
	}
	if (!waitcheck->hazards.count)
		return PARSE_IGNORED;
	return read_sequel(&waitcheck->hazards.items[waitcheck->hazards.count - 1], line);
}

static void finish(void *state, struct scan *scan)
{
	struct waitcheck *waitcheck = state;

	vec_foreach(hazard, &waitcheck->hazards) {
		const char *message = hazard->finding.message;
		cleanup_free char *what =
			xasprintf("Waitcheck: %.*s", (int)strcspn(message, ";\n"), message);
		const char *kernel = NULL;

		for (size_t i = 0; i < 2 && !kernel && hazard->has_reader; i++)
			kernel = kernel_names_find(&waitcheck->kernels, hazard->reader,
						   &hazard->pair[i].offset);
		if (!hazard->pair[0].known)
			finding_set_damage(&hazard->finding, "cut off: its producer is missing");
		hook_describe(&hazard->finding, what, kernel, hazard->object, hazard->pair);
		scan_emit(scan, &hazard->finding);
		free(hazard->object);
	}
	vec_release(&waitcheck->hazards);
	kernel_names_release(&waitcheck->kernels);
}

const struct parser parser_waitcheck = {
	.triggers = TRIGGERS(HAZARD, PREFIX, HOOK_MARKER),
	.state_size = sizeof(struct waitcheck),
	.patience = PATIENCE,
	.feed = feed,
	.finish = finish,
};
