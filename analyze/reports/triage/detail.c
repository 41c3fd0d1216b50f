#include "analyze/reports/triage/detail.h"

#include "analyze/logs/reader/reader.h"
#include "base/path.h"
#include "base/text.h"

#define EXCERPT_LINES 30
#define EXCERPT_CONTEXT 4
#define EXCERPT_WIDTH 400

static char *log_of(const struct cause_detail *detail)
{
	const struct finding *finding = detail->finding;

	if (finding && finding->log)
		return xasprintf("%s/" RECORD_LOGS "/%s", detail->record.dir, finding->log);
	return record_path(&detail->record, RECORD_LOG);
}

static void read_excerpt(struct cause_detail *detail)
{
	const struct finding *finding = detail->finding;
	cleanup_free char *path = log_of(detail);
	cleanup_reader struct reader reader = { 0 };
	uint64_t first = 0, last = UINT64_MAX, previous = 0;
	struct log_line line;

	if (finding && finding->first_line) {
		first = finding->first_line - MIN_OF(finding->first_line - 1, EXCERPT_CONTEXT);
		last = MIN_OF(finding->last_line + EXCERPT_CONTEXT, first + EXCERPT_LINES - 1);
	}
	if (reader_open(&reader, path, NULL) < 0)
		return;
	while (reader_next_line(&reader, &line, NULL) > 0 && line.number <= last) {
		if (line.number < first || line.number == previous)
			continue;
		if (detail->excerpt.count == EXCERPT_LINES)
			strv_remove(&detail->excerpt, 0);
		strv_push(&detail->excerpt, line.whole);
		previous = line.number;
	}
	detail->excerpt_line = previous + 1 - detail->excerpt.count;
	vec_foreach(text, &detail->excerpt)
		if (strlen(*text) > EXCERPT_WIDTH)
			str_replace(text, text_clipped(*text, EXCERPT_WIDTH));
}

static struct cause_detail *gather(const struct cause *cause, const char *config)
{
	const struct analysis_options options = { .config = config, .symbolize = true };
	struct cause_detail *detail = xcalloc(1, sizeof(*detail));

	if (record_load(cause->shortest->dir, &detail->record, NULL) < 0)
		return detail;
	record_load_manifest(&detail->record, NULL);
	analysis_of_record(&detail->record, &options, &detail->analysis, NULL);
	detail->finding = analysis_failure_of_group(&detail->analysis, cause->failure->group);
	read_excerpt(detail);
	return detail;
}

const struct cause_detail *cause_detail_of(struct cause_details *details, const struct cause *cause)
{
	const struct triage *triage = details->triage;
	size_t index = (size_t)(cause - triage->causes.items);

	if (triage_rank(triage, cause) >= DETAILED_CAUSE_LIMIT)
		return NULL;
	if (!details->of_cause)
		details->of_cause = xcalloc(triage->causes.count, sizeof(*details->of_cause));
	if (!details->of_cause[index])
		details->of_cause[index] = gather(cause, details->config);
	return details->of_cause[index];
}

void cause_details_release(struct cause_details *details)
{
	for (size_t i = 0; details->of_cause && i < details->triage->causes.count; i++) {
		struct cause_detail *detail = details->of_cause[i];

		if (!detail)
			continue;
		record_release(&detail->record);
		analysis_release(&detail->analysis);
		strv_release(&detail->excerpt);
		free(detail);
	}
	free(details->of_cause);
}

char *cause_detail_source_path(const struct cause_detail *detail, const char *file)
{
	const char *workspace = detail->record.workspace;
	cleanup_free char *normal = path_normalize(file);
	const char *inside = workspace ? path_under(normal, workspace) : NULL;

	return inside && *inside ? xstrdup(inside) : take_ptr(normal);
}

char *cause_detail_location(const struct cause_detail *detail)
{
	const struct finding *finding = detail ? detail->finding : NULL;

	if (!finding || !finding->file)
		return NULL;
	cleanup_free char *path = cause_detail_source_path(detail, finding->file);

	return format_place(path, finding->line);
}
