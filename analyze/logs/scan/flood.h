/*
 * Counts a flood of one report without parsing each line of it.
 *
 * When two lines that differ in some numbers become one finding, those numbers are no part of its
 * site. So a further line that differs only there is one more repeat. The last line of a flood is
 * always left to the parsers, since its report may go on.
 */
#pragma once

#include "analyze/logs/reader/reader.h"
#include "base/buf.h"
#include "base/vec.h"

struct varying_number {
	size_t start;
	size_t end;
	unsigned forms; /* that it has had; one of another form is left to the parsers */
};

struct varying_numbers {
	VEC_OF(struct varying_number);
};

struct flood {
	size_t finding;	 /* its index */
	struct buf line; /* one of its lines as it was read, with the newline */
	struct varying_numbers numbers;
};

/* `line` was all of a report, and a repeat of `finding`. `may_vary`: its numbers may be learnt. */
void flood_learn(struct flood *flood, size_t finding, struct block line, bool may_vary);
/*
 * `rest` starts with a line that the parsers have read. If that is of the flood, moves the start to
 * the last of the flood's lines that follow, and returns how many lie between the two.
 */
uint64_t flood_skip(const struct flood *flood, struct block *rest);
void flood_release(struct flood *flood);
