/* Failures of the infrastructure and damaged records are notifications: they blame no code. */
#include <ctype.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/reports/triage/formats/reports.h"
#include "base/path.h"
#include "base/text.h"

#define SARIF_SCHEMA                                                                               \
	"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static json_t *uri_of(const char *path)
{
	cleanup_buf struct buf uri = { 0 };

	if (path[0] == '/')
		buf_add_str(&uri, "file://");
	for (const unsigned char *c = (const unsigned char *)path; *c; c++)
		buf_printf(&uri, isalnum(*c) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
	return json_string(buf_str(&uri));
}

/* In a SARIF message, brackets make a link and braces a placeholder. */
static json_t *message_of(const char *text)
{
	cleanup_buf struct buf plain = { 0 };

	for (; *text; text++) {
		if (strchr("[]", *text))
			buf_add_char(&plain, '\\');
		else if (strchr("{}", *text))
			buf_add_char(&plain, *text);
		buf_add_char(&plain, *text);
	}
	return json_pack("{s:o}", "text", json_text(buf_str(&plain)));
}

static json_t *physical_location(const char *path, long line)
{
	return json_pack("{s:{s:o}, s:o*}", "artifactLocation", "uri", uri_of(path), "region",
			 line > 0 ? json_pack("{s:I}", "startLine", (json_int_t)line) : NULL);
}

static json_t *source_location(const struct cause_detail *detail, const char *function,
			       const char *file, long line)
{
	cleanup_free char *path = file ? cause_detail_source_path(detail, file) : NULL;
	json_t *location = json_object();

	if (path)
		json_set(location, "physicalLocation", physical_location(path, line));
	if (function)
		json_set(
			location, "logicalLocations",
			json_pack("[{s:o, s:s}]", "name", json_text(function), "kind", "function"));
	return location;
}

/* Code scanning services drop a result without a file, so the log stands in for the source. */
static json_t *cause_location(const struct cause *cause, const struct cause_detail *detail)
{
	const struct finding *finding = detail ? detail->finding : NULL;
	cleanup_free char *log = path_join(run_path(cause->shortest), RECORD_LOG);
	long line = finding && !finding->log ? (long)finding->first_line : 0;

	if (finding && finding->file)
		return source_location(detail, finding->function, finding->file, finding->line);
	return json_pack("{s:o}", "physicalLocation", physical_location(log, MAX_OF(line, 1)));
}

static json_t *stack_to_json(const struct cause_detail *detail, const struct stack *stack)
{
	json_t *frames = json_array();

	vec_foreach(frame, stack) {
		cleanup_free char *name = frame_name(frame);

		json_append(frames,
			    json_pack("{s:o}", "location",
				      source_location(detail, name, frame->file, frame->line)));
	}
	return json_pack("{s:o, s:o}", "message", message_of(stack->role), "frames", frames);
}

/* The schema wants every stack to be different. */
static void add_stacks(json_t *result, const struct cause_detail *detail)
{
	json_t *stacks = json_array();

	vec_foreach(stack, &detail->finding->stacks) {
		cleanup_json json_t *json = stack_to_json(detail, stack);
		bool repeated = false;

		for (size_t i = 0; i < json_array_size(stacks); i++)
			repeated |= json_equal(json, json_array_get(stacks, i));
		if (!repeated)
			json_append(stacks, take_ptr(json));
	}
	json_set(result, "stacks", stacks);
}

static json_t *cause_message(const struct triage *triage, const struct cause *cause)
{
	cleanup_free char *command = failure_replay_command(cause->shortest, cause->failure);
	cleanup_free char *tests = cause_test_names(triage, cause, 3);
	cleanup_buf struct buf text = { 0 };

	buf_printf(&text, "%s\nIt failed %zu run%s of %s.\n", cause->failure->title,
		   cause->runs.count, plural(cause->runs.count), tests);
	if (cause->diagnosis)
		buf_printf(&text, "Diagnosis: %s\n", cause->diagnosis);
	buf_printf(&text, "Replay: %s", command);
	return message_of(text.data);
}

static json_t *cause_to_result(const struct triage *triage, const struct cause *cause,
			       const struct cause_detail *detail)
{
	const char *group = cause->failure->group;
	json_t *result = json_object();

	json_set(result, "ruleId", json_text(group));
	json_set(result, "level", json_string("error"));
	json_set(result, "message", cause_message(triage, cause));
	json_set(result, "locations", json_pack("[o]", cause_location(cause, detail)));
	json_set_count(result, "occurrenceCount", cause->runs.count);
	json_set(result, "partialFingerprints",
		 json_pack("{s:o}", "refailGroup/v1", json_text(group)));
	if (detail && detail->finding)
		add_stacks(result, detail);
	return result;
}

static json_t *notification(json_t *message)
{
	return json_pack("{s:s, s:o}", "level", "warning", "message", message);
}

void report_sarif(const struct triage *triage, struct cause_details *details, struct buf *out)
{
	json_t *rules = json_array();
	json_t *results = json_array();
	json_t *notifications = json_array();

	vec_foreach(cause, &triage->causes) {
		if (cause->infrastructure) {
			json_append(notifications, notification(cause_message(triage, cause)));
			continue;
		}
		json_append(rules,
			    json_pack("{s:o, s:o}", "id", json_text(cause->failure->group),
				      "shortDescription", message_of(cause->failure->title)));
		json_append(results,
			    cause_to_result(triage, cause, cause_detail_of(details, cause)));
	}
	vec_foreach(record, &triage->regression->damaged)
		json_append(notifications, notification(message_of(record->error)));

	json_t *tool = json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "refail", "version",
				 REFAIL_VERSION, "rules", rules);
	json_t *invocation = json_pack("{s:b, s:o}", "executionSuccessful", true,
				       "toolExecutionNotifications", notifications);
	cleanup_json json_t *log = json_pack("{s:s, s:s, s:[{s:o, s:[o], s:o}]}", "$schema",
					     SARIF_SCHEMA, "version", "2.1.0", "runs", "tool", tool,
					     "invocations", invocation, "results", results);
	cleanup_free char *text = json_format(log, JSON_INDENT(1));

	buf_printf(out, "%s\n", text);
}
