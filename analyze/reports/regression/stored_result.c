#include "analyze/reports/regression/stored_result.h"

#include "analyze/compare/run/analysis.h"
#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/rules/rules.h"
#include "base/path.h"

static bool is_whole(const struct run_result *result)
{
	vec_foreach(failure, &result->failures)
		if (!failure->title || !failure->signature || !failure->group)
			return false;
	return !result->failed || result->failures.count > 0;
}

static bool has_same_copy(const struct record *record, const char *config)
{
	cleanup_free char *copy = record_path(record, RECORD_CONFIG);
	struct digest then, now;

	return digest_of_file(copy, &then, NULL) == 0 && digest_of_file(config, &now, NULL) == 0 &&
	       digest_equal(&then, &now);
}

/* A record that passed keeps no copy, but its recorder must have found this very file. */
static bool was_in_place(const struct record *record, const char *config)
{
	cleanup_free char *folder = path_dirname(config);
	struct stat status;

	return path_under(record->cwd, folder) && stat(config, &status) == 0 &&
	       stamp_predates_run(status.st_ctim, record);
}

const struct run_result *stored_result(const struct record *record, const char *config)
{
	const struct run_result *result = &record->result;

	if (record->state != RECORD_SEALED || !is_whole(result) ||
	    result->rules_version != RULES_VERSION)
		return NULL;
	if (config)
		return has_same_copy(record, config) ? result : NULL;
	cleanup_free char *found = config_find(record);

	return !found || was_in_place(record, found) || has_same_copy(record, found) ? result
										     : NULL;
}

void stored_result_renew(struct record *record)
{
	cleanup_analysis struct analysis analysis = { 0 };
	struct error cause;

	if (analysis_of_record(record, &(struct analysis_options){ .symbolize = true }, &analysis,
			       &cause) == 0)
		analysis_summarize(&analysis, &record->result);
}
