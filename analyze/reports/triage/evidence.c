#include "analyze/reports/triage/evidence.h"

#include "analyze/logs/reader/reader.h"
#include "base/path.h"
#include "base/text.h"

#define EXCERPT_LINES 30
#define EXCERPT_CONTEXT 4
#define EXCERPT_WIDTH 400

static char *log_of(const struct evidence *evidence)
{
	const struct finding *finding = evidence->analysis.primary;

	if (finding && finding->log)
		return xasprintf("%s/" RECORD_LOGS "/%s", evidence->record.dir, finding->log);
	return record_path(&evidence->record, RECORD_LOG);
}

static void read_excerpt(struct evidence *evidence)
{
	const struct finding *finding = evidence->analysis.primary;
	cleanup_free char *path = log_of(evidence);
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
		if (evidence->excerpt.count == EXCERPT_LINES)
			strv_remove(&evidence->excerpt, 0);
		strv_push(&evidence->excerpt, line.whole);
		previous = line.number;
	}
	evidence->excerpt_line = previous + 1 - evidence->excerpt.count;
	vec_foreach(text, &evidence->excerpt)
		if (strlen(*text) > EXCERPT_WIDTH)
			str_replace(text, text_clipped(*text, EXCERPT_WIDTH));
}

static struct evidence *gather(const struct cause *cause, const char *config)
{
	const struct analysis_options options = { .config = config, .symbolize = true };
	struct evidence *evidence = xcalloc(1, sizeof(*evidence));

	if (record_load(cause->shortest->dir, &evidence->record, NULL) < 0)
		return evidence;
	record_load_manifest(&evidence->record, NULL);
	analysis_of_record(&evidence->record, &options, &evidence->analysis, NULL);
	read_excerpt(evidence);
	return evidence;
}

const struct evidence *evidence_of(struct evidences *evidences, const struct cause *cause)
{
	const struct triage *triage = evidences->triage;
	size_t index = (size_t)(cause - triage->causes.items);

	if (triage_rank(triage, cause) >= EVIDENCE_LIMIT)
		return NULL;
	if (!evidences->of_cause)
		evidences->of_cause = xcalloc(triage->causes.count, sizeof(*evidences->of_cause));
	if (!evidences->of_cause[index])
		evidences->of_cause[index] = gather(cause, evidences->config);
	return evidences->of_cause[index];
}

void evidences_release(struct evidences *evidences)
{
	for (size_t i = 0; evidences->of_cause && i < evidences->triage->causes.count; i++) {
		struct evidence *evidence = evidences->of_cause[i];

		if (!evidence)
			continue;
		record_release(&evidence->record);
		analysis_release(&evidence->analysis);
		strv_release(&evidence->excerpt);
		free(evidence);
	}
	free(evidences->of_cause);
}

char *evidence_source_path(const struct evidence *evidence, const char *file)
{
	const char *workspace = evidence->record.workspace;
	cleanup_free char *normal = path_normalize(file);
	const char *inside = workspace ? path_under(normal, workspace) : NULL;

	return inside && *inside ? xstrdup(inside) : take_ptr(normal);
}

char *evidence_location(const struct evidence *evidence)
{
	const struct finding *finding = evidence ? evidence->analysis.primary : NULL;

	if (!finding || !finding->file)
		return NULL;
	cleanup_free char *path = evidence_source_path(evidence, finding->file);

	return format_place(path, finding->line);
}
