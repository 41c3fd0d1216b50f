#include "replay/experiments/inject/reaction.h"

#include "analyze/logs/finding/finding.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/outcome.h"

/* Their reports are bugs even when the program goes on, or exits with a plain status. */
static const char *const checkers[] = { "asan", "glibc", "hwasan",   "lsan", "msan",
					"tsan", "ubsan", "valgrind", NULL };

/* The first new finding of each sort. */
struct key_findings {
	json_t *fault;
	json_t *corruption;
	json_t *leak;
	json_t *crash;
	json_t *hang;
	json_t *last_words; /* an assertion or an exception, which counts only before a crash */
};

const char *reaction_kind_name(enum reaction_kind kind)
{
	static const char *const names[] = { "handled", "crashed", "leaked", "hung", "missed" };

	return names[kind];
}

static json_t *findings_of(const json_t *report)
{
	return json_object_get(json_object_get(report, "replayed"), "findings");
}

static bool is_in_baseline(const json_t *finding, const json_t *baseline)
{
	json_t *usual;
	size_t i;

	json_array_foreach(findings_of(baseline), i, usual)
		if (json_equal(json_object_get(usual, "group"), json_object_get(finding, "group")))
			return true;
	return false;
}

static json_t **slot_for(struct key_findings *found, const json_t *finding, const char *site)
{
	const char *kind = json_get_string(finding, "kind");
	const char *type = json_get_string(finding, "type");
	bool fails = json_get_bool(finding, "failure");

	if (str_equal(kind, KIND_INJECTION))
		return str_equal(json_get_string(finding, "site"), site) ? &found->fault : NULL;
	if (str_equal(kind, KIND_CRASH))
		return &found->crash;
	if (str_equal(kind, KIND_HANG))
		return &found->hang;
	if (!fails || !kind || str_equal(kind, KIND_TEST))
		return NULL;
	if (!str_in(kind, checkers))
		return &found->last_words;
	if (str_equal(kind, "lsan") || (type && (strstr(type, "leak") || strstr(type, "lost"))))
		return &found->leak;
	return &found->corruption;
}

static struct key_findings gather(const json_t *report, const char *site, const json_t *baseline)
{
	struct key_findings found = { 0 };
	json_t *finding;
	size_t i;

	json_array_foreach(findings_of(report), i, finding) {
		json_t **slot = slot_for(&found, finding, site);
		/* Of a hung tree of processes, the innermost comes last and the rest wait for it.
		 */
		bool takes_last = slot == &found.hang || slot == &found.fault;

		if (slot && (takes_last || (!*slot && !is_in_baseline(finding, baseline))))
			*slot = finding;
	}
	return found;
}

static const char *text_of(const json_t *finding, const char *key)
{
	const char *text = json_get_string(finding, key);

	return text ? text : "";
}

/*
 * Without symbols a finding's group takes in many callers, as any might be a static runtime's.
 * Among the trials of one build, the innermost instruction of its own code is the better cause.
 */
static void add_cause(struct buf *cause, const json_t *finding)
{
	const json_t *stack = json_array_get(json_object_get(finding, "stacks"), 0);
	json_t *frame;
	size_t i;

	json_array_foreach(json_object_get(stack, "frames"), i, frame) {
		if (json_get_string(finding, "function") || !json_get_bool(frame, "user") ||
		    !str_equal(text_of(finding, "kind"), KIND_CRASH))
			continue;
		buf_printf(cause, "%s %s+%s\n", text_of(finding, "type"),
			   path_basename(text_of(frame, "module")),
			   text_of(frame, "module_offset"));
		return;
	}
	buf_printf(cause, "%s\n", text_of(finding, "group"));
}

/* glibc's "double free detected" says what happened, and only the crash that follows says where. */
static void blame(struct reaction *reaction, const json_t *finding, const json_t *crash)
{
	static const char *const place[] = { "function", "file", "line", "stacks" };
	bool borrows = crash && !json_get_string(finding, "function");
	struct buf cause = { 0 };

	reaction->finding = json_deep_copy(finding);
	array_foreach(key, place)
		if (borrows)
			json_object_set(reaction->finding, *key, json_object_get(crash, *key));
	add_cause(&cause, finding);
	if (borrows)
		add_cause(&cause, crash);
	reaction->cause = buf_take(&cause);
}

struct reaction reaction_read(const json_t *report, const char *site, const json_t *baseline)
{
	struct key_findings found = gather(report, site, baseline);
	struct outcome outcome =
		outcome_from_json(json_object_get(json_object_get(report, "replayed"), "outcome"));
	struct reaction reaction = { .fault = json_incref(found.fault),
				     .ending = outcome_describe(&outcome) };
	bool died = found.crash || outcome.ending == ENDING_SIGNAL;
	const json_t *fatal = found.last_words ? found.last_words : found.crash;

	if (!found.fault) {
		reaction.kind = REACTION_MISSED;
	} else if (found.corruption || (died && fatal)) {
		reaction.kind = REACTION_CRASHED;
		blame(&reaction, found.corruption ? found.corruption : fatal, found.crash);
	} else if (died || outcome.ending == ENDING_TIMEOUT) {
		/* Where a busy loop is caught is chance, so these are told apart by their fault. */
		reaction.kind = died ? REACTION_CRASHED : REACTION_HUNG;
		reaction.finding = json_incref(found.hang);
		reaction.cause = xasprintf("%s %s", reaction.ending, text_of(found.fault, "group"));
	} else if (found.leak) {
		reaction.kind = REACTION_LEAKED;
		blame(&reaction, found.leak, NULL);
	}
	return reaction;
}

void reaction_release(struct reaction *reaction)
{
	json_decref(reaction->fault);
	json_decref(reaction->finding);
	free(reaction->ending);
	free(reaction->cause);
	*reaction = (struct reaction){ 0 };
}
