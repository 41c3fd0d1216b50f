/* What follows a "not ok" line: the comments of bats and Test::More, or a block of YAML. */
#pragma once

#include "analyze/logs/finding/finding.h"

struct tap_yaml {
	bool error_follows;
	bool only_subtests_failed;
};

/* Returns whether the comment was about the failure. */
bool tap_read_comment(struct finding *finding, const char *text);
void tap_read_yaml(struct tap_yaml *yaml, struct finding *finding, const char *text);
