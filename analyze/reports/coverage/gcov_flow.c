/*
 * Only the arcs off a spanning tree are counted. The rest follow from the rule that each block is
 * left as often as it is entered. A crash breaks the rule in one block, and the gcov program then
 * reports lines that never ran and misses lines that did. Here that block, which the stack names,
 * is allowed to swallow one entry, and the counts come out right.
 */
#include "analyze/reports/coverage/gcov_flow.h"

#include "base/text.h"

/* Counts wrap around, so that a negative one is well defined. */
struct block_flow {
	uint64_t entered;
	uint64_t left;
	uint32_t unknown_count; /* of the arcs in and out that are yet to be derived */
	uint32_t unknown_arcs;	/* their indices XORed together: the index, once one remains */
};

struct flow {
	const struct gcov_function *function;
	struct gcov_cursor counters;
	struct block_flow *blocks;
};

static void add_count(struct flow *flow, const struct gcov_arc *arc, uint64_t count)
{
	flow->blocks[arc->from].left += count;
	flow->blocks[arc->to].entered += count;
}

static void mark_unknown(struct flow *flow, uint32_t index, bool unknown)
{
	const struct gcov_arc *arc = &flow->function->arcs.items[index];
	const uint32_t ends[] = { arc->from, arc->to };

	array_foreach(end, ends) {
		flow->blocks[*end].unknown_count += unknown ? 1 : UINT32_MAX;
		flow->blocks[*end].unknown_arcs ^= index;
	}
}

/* Works inwards from a leaf of the tree. False if an arc comes out negative. */
static bool derive_from(struct flow *flow, uint32_t at)
{
	bool possible = true;

	while (at >= GCOV_FIRST_BLOCK && flow->blocks[at].unknown_count == 1) {
		const struct block_flow *block = &flow->blocks[at];
		uint32_t index = block->unknown_arcs;
		const struct gcov_arc *arc = &flow->function->arcs.items[index];
		bool outward = arc->from == at;
		uint64_t count =
			outward ? block->entered - block->left : block->left - block->entered;

		possible &= (int64_t)count >= 0;
		add_count(flow, arc, count);
		mark_unknown(flow, index, false);
		at = outward ? arc->to : arc->from;
	}
	return possible;
}

/* Supposes that the run ended inside block `stopped`, or NO_ID. False if it cannot have. */
static bool solve(struct flow *flow, uint32_t stopped)
{
	const struct gcov_function *function = flow->function;
	struct gcov_cursor counters = flow->counters;
	bool possible = true;

	memset(flow->blocks, 0, function->block_count * sizeof(flow->blocks[0]));
	if (stopped != NO_ID)
		flow->blocks[stopped].left = 1;
	for (uint32_t i = 0; i < function->arcs.count; i++) {
		if (function->arcs.items[i].counted)
			add_count(flow, &function->arcs.items[i], gcov_counter(&counters));
		else
			mark_unknown(flow, i, true);
	}
	for (uint32_t block = GCOV_FIRST_BLOCK; block < function->block_count; block++)
		possible &= derive_from(flow, block);
	return possible;
}

/* `stop` is the line at which the run ended, or NULL. */
static void add_lines(const struct flow *flow, const struct gcov_line *stop,
		      struct coverage *coverage)
{
	vec_foreach(line, &flow->function->lines) {
		const struct block_flow *block = &flow->blocks[line->block];
		int64_t runs = MAX_OF((int64_t)block->entered, (int64_t)block->left);

		if (stop && line->block == stop->block && line > stop)
			runs--;
		if (runs > 0)
			coverage_add(coverage, line->line, (uint64_t)runs);
	}
}

/* A frame without a line, from a build without -g, may be anywhere in its function. */
static bool frame_is_at(const struct frame *frame, const struct flow *flow,
			const struct gcov_line *line, const struct catalog *catalog)
{
	const struct catalog_line *place = &catalog->lines.items[line->line];

	if (!frame->file || !frame->line)
		return str_equal(frame->function,
				 catalog_function_name(catalog, flow->function->function));
	return frame->line == place->number &&
	       source_path_matches(catalog->files.items[place->file].path, frame->file);
}

/* A line may have several blocks. Whatever ran under any that fits the counters is added. */
static bool add_lines_up_to(struct flow *flow, const struct frame *frame,
			    const struct catalog *catalog, struct coverage *coverage)
{
	bool found = false;

	vec_foreach(line, &flow->function->lines) {
		if (line->block >= GCOV_FIRST_BLOCK && frame_is_at(frame, flow, line, catalog) &&
		    solve(flow, line->block)) {
			add_lines(flow, line, coverage);
			found = true;
		}
	}
	return found;
}

/* Only a function's innermost frame matters: gcc allows for calls that do not return. */
static bool add_lines_if_stopped(struct flow *flow, const struct catalog *catalog,
				 struct coverage *coverage)
{
	const char *name = catalog_function_name(catalog, flow->function->function);
	size_t stem = strcspn(name, "<");

	vec_foreach(stop, &coverage->stops) {
		bool on_stack = false;

		vec_foreach(frame, stop)
			on_stack |= frame->function && strncmp(frame->function, name, stem) == 0;
		vec_foreach(frame, stop)
			if (on_stack && add_lines_up_to(flow, frame, catalog, coverage))
				return true;
	}
	return false;
}

void gcov_flow_add_lines(const struct gcov_function *function, struct gcov_cursor counters,
			 const struct catalog *catalog, struct coverage *coverage)
{
	cleanup_free struct block_flow *blocks =
		xcalloc((size_t)function->block_count + 1, sizeof(*blocks));
	struct flow flow = { function, counters, blocks };

	if (add_lines_if_stopped(&flow, catalog, coverage))
		return;
	solve(&flow, NO_ID);
	add_lines(&flow, NULL, coverage);
}
