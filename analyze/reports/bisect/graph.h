/* The commits between a good and a bad one, by number, with parents before their children. */
#pragma once

#include "base/vec.h"

/* Node 0 stands for the good end and all that it descends from. The last node is the bad end. */
#define GRAPH_GOOD_END ((size_t)0)

struct graph_node {
	VEC_OF(size_t); /* its parents */
};

struct graph {
	VEC_OF(struct graph_node);
};

/* Returns the new node's number. Its parents are added next, and must have lower numbers. */
size_t graph_add_node(struct graph *graph);
void graph_add_parent(struct graph *graph, size_t node, size_t parent);
void graph_release(struct graph *graph);

static inline size_t graph_bad_end(const struct graph *graph)
{
	return graph->count - 1;
}

/* Extends the marks, one for each node, to every ancestor of a marked node. */
void graph_mark_ancestors(const struct graph *graph, bool *marks);
/* One mark for each node: whether `node` contains it. A commit contains itself. */
ALLOCATES bool *graph_contents(const struct graph *graph, size_t node);
/* For each node, the sum of `weights` over the nodes that it contains. */
ALLOCATES double *graph_contained_weights(const struct graph *graph, const double *weights);
/* For each node, the steps to the nearest marked ancestor or descendant, or infinity. */
ALLOCATES double *graph_distances(const struct graph *graph, const bool *marks);
