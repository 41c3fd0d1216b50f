#include "analyze/reports/bisect/graph.h"

#include <math.h>

size_t graph_add_node(struct graph *graph)
{
	vec_push(graph, (struct graph_node){ 0 });
	return graph->count - 1;
}

void graph_add_parent(struct graph *graph, size_t node, size_t parent)
{
	vec_push(&graph->items[node], parent);
}

void graph_release(struct graph *graph)
{
	vec_foreach(node, graph)
		vec_release(node);
	vec_release(graph);
}

void graph_mark_ancestors(const struct graph *graph, bool *marks)
{
	for (size_t node = graph->count; node-- > 0;)
		if (marks[node])
			vec_foreach(parent, &graph->items[node])
				marks[*parent] = true;
}

bool *graph_contents(const struct graph *graph, size_t node)
{
	bool *marks = xcalloc(graph->count, sizeof(*marks));

	marks[node] = true;
	graph_mark_ancestors(graph, marks);
	return marks;
}

/* The parents of a merge share ancestors, so their sums cannot simply be added. */
static double weight_of_merge(const struct graph *graph, size_t merge, const double *weights)
{
	cleanup_free bool *contained = graph_contents(graph, merge);
	double sum = 0;

	for (size_t node = 0; node <= merge; node++)
		sum += contained[node] ? weights[node] : 0;
	return sum;
}

double *graph_contained_weights(const struct graph *graph, const double *weights)
{
	double *sums = xcalloc(graph->count, sizeof(*sums));

	for (size_t node = 0; node < graph->count; node++) {
		const struct graph_node *parents = &graph->items[node];

		if (parents->count > 1)
			sums[node] = weight_of_merge(graph, node, weights);
		else
			sums[node] = weights[node] + (parents->count ? sums[parents->items[0]] : 0);
	}
	return sums;
}

double *graph_distances(const struct graph *graph, const bool *marks)
{
	double *steps = xcalloc(graph->count, sizeof(*steps));

	for (size_t node = 0; node < graph->count; node++) {
		steps[node] = marks[node] ? 0 : INFINITY;
		vec_foreach(parent, &graph->items[node])
			steps[node] = fmin(steps[node], steps[*parent] + 1);
	}
	for (size_t node = graph->count; node-- > 0;)
		vec_foreach(parent, &graph->items[node])
			steps[*parent] = fmin(steps[*parent], steps[node] + 1);
	return steps;
}
