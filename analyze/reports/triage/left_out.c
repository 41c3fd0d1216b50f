#include "analyze/reports/triage/left_out.h"

void cause_list_left_out(const struct cause *cause, struct strv *files)
{
	cleanup_record struct record record = { 0 };

	if (record_load(cause->shortest->dir, &record, NULL) == 0)
		strv_extend(files, &record.manifest_totals.left_out);
}
