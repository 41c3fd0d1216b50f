/* One pass over a log, which hands its lines to the parsers and to the user's patterns. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/finding/test_cases.h"
#include "analyze/logs/reader/reader.h"
#include "analyze/logs/rules/rules.h"
#include "analyze/logs/rules/seeds.h"
#include "base/buf.h"

/* Of distinct findings in one log. Repeats are counted without limit. */
#define FINDING_LIMIT 1000

#define KIND_PATTERN "pattern"
#define KIND_ERROR "error"

struct scan_result {
	struct findings findings; /* in order of their first line, without title or signature */
	struct test_cases cases;
	struct seeds seeds;
	struct strv warnings;
	struct buf tail; /* the last lines of the log */
	uint64_t lines;
};

#define cleanup_scan_result cleanup(scan_result_release)

/* Both also set `matched` in the rules that matched a line. */
int scan_log(const char *path, struct rules *rules, struct scan_result *ret, struct error *err);
int scan_reader(struct reader *reader, struct rules *rules, struct scan_result *ret,
		struct error *err);
void scan_result_release(struct scan_result *result);
