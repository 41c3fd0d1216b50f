/* Keeps what the parsers find: each site once, within bounds. */
#include <inttypes.h>

#include "analyze/logs/finding/site.h"
#include "analyze/logs/scan/internal.h"
#include "base/text.h"

/* So that a flood of injected faults leaves room for the crash. */
#define CONTEXT_LIMIT (FINDING_LIMIT / 2)
#define BYTES_LIMIT (4 * MIB)
#define WARNING_LIMIT 20

static size_t text_size(const char *text)
{
	return text ? strlen(text) : 0;
}

static size_t finding_size(const struct finding *finding)
{
	size_t size = sizeof(*finding) + text_size(finding->message) + text_size(finding->check) +
		      text_size(finding->values) + text_size(finding->title) +
		      text_size(finding->function);

	vec_foreach(stack, &finding->stacks)
		vec_foreach(frame, stack)
			size += sizeof(*frame) + text_size(frame->function) +
				text_size(frame->file) + text_size(frame->module);
	return size;
}

static bool has_room(const struct scan *scan, const struct finding *finding)
{
	size_t count = scan->result->findings.count;

	if (!finding_fails(finding))
		return scan->context_count < CONTEXT_LIMIT && count < FINDING_LIMIT &&
		       scan->bytes_kept < BYTES_LIMIT / 2;
	/* Verdicts rest on the first fatal finding, however late it comes. */
	return (finding->fatal && !scan->has_fatal) ||
	       (count < FINDING_LIMIT && scan->bytes_kept < BYTES_LIMIT);
}

static struct finding *add_repeat(struct finding *earlier, struct finding *finding)
{
	uint64_t count = earlier->count + finding->count;
	bool fatal = earlier->fatal || finding->fatal;
	bool quoted = earlier->quoted && finding->quoted;

	/* A whole report says more than a garbled one. */
	if (earlier->damage && !finding->damage) {
		finding->first_line = earlier->first_line;
		finding->last_line = earlier->last_line;
		finding_release(earlier);
		*earlier = *finding;
		*finding = (struct finding){ 0 };
	}
	/* An exception that was logged at first may escape later. */
	if (finding->kind && !finding_fails(earlier) && finding_fails(finding)) {
		earlier->weight = finding->weight;
		earlier->expected = false;
		earlier->first_line = finding->first_line;
		earlier->last_line = finding->last_line;
		str_replace(&earlier->test, take_ptr(finding->test));
	}
	earlier->count = count;
	earlier->fatal = fatal;
	earlier->quoted = quoted;
	finding_release(finding);
	return earlier;
}

struct finding *scan_emit(struct scan *scan, struct finding *finding)
{
	struct findings *findings = &scan->result->findings;
	struct finding *stored;
	struct map_entry *site;

	finding->count = finding->count ?: 1;
	if (!finding->first_line)
		finding->first_line = scan->current ? scan->current->first_line : scan->line_number;
	if (!finding->last_line)
		finding->last_line = scan->current ? scan->current->last_line : scan->line_number;
	finding->last_line = MAX_OF(finding->last_line, finding->first_line);
	cases_take_finding(scan, finding);

	buf_set_length(&scan->key, 0);
	finding_add_site(finding, finding->check, &scan->key);
	if ((site = map_find(&scan->sites, buf_str(&scan->key)))) {
		flood_note_repeat(&scan->flood, site->index, finding);
		return add_repeat(&findings->items[site->index], finding);
	}
	flood_interrupt(&scan->flood);
	if (!has_room(scan, finding)) {
		scan->dropped += finding->count;
		finding_release(finding);
		return NULL;
	}
	map_add(&scan->sites, buf_str(&scan->key), NULL)->index = findings->count;
	scan->bytes_kept += scan->key.length + finding_size(finding);
	scan->context_count += !finding_fails(finding);
	scan->has_fatal |= finding->fatal;
	stored = vec_push(findings, *finding);
	*finding = (struct finding){ 0 };
	return stored;
}

struct findings *scan_findings(struct scan *scan)
{
	return &scan->result->findings;
}

void scan_warn(struct scan *scan, const char *format, ...)
{
	cleanup_free char *text = NULL;
	va_list arguments;

	if (scan->result->warnings.count >= WARNING_LIMIT)
		return;
	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	strv_push_unique(&scan->result->warnings, text);
}

/* Stable, and quick because the findings come nearly in order. */
static void sort_by_line(struct findings *findings)
{
	for (size_t i = 1; i < findings->count; i++) {
		struct finding moved = findings->items[i];
		size_t at = i;

		for (; at && findings->items[at - 1].first_line > moved.first_line; at--)
			findings->items[at] = findings->items[at - 1];
		findings->items[at] = moved;
	}
}

/* A line that a pattern matched needs no finding of its own if it is part of a parser's. */
static bool is_redundant(const struct finding *finding, const struct findings *findings)
{
	bool is_pattern = str_equal(finding->kind, KIND_PATTERN);

	if (!is_pattern && !str_equal(finding->kind, KIND_ERROR))
		return false;
	vec_foreach(other, findings) {
		if (other == finding || !finding_fails(other) ||
		    other->first_line > finding->first_line ||
		    other->last_line < finding->first_line)
			continue;
		/* But a project's name for an "ERROR:" line says more than ours. */
		if (is_pattern ? !str_equal(other->kind, KIND_PATTERN) &&
					 !(finding->type && str_equal(other->kind, KIND_ERROR))
			       : str_equal(other->kind, KIND_PATTERN) && other->type)
			return true;
	}
	return false;
}

static void drop_redundant(struct findings *findings)
{
	cleanup_free bool *redundant = xcalloc(findings->count + 1, sizeof(*redundant));
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		redundant[i] = is_redundant(&findings->items[i], findings);
	for (size_t i = 0; i < findings->count; i++)
		if (redundant[i])
			finding_release(&findings->items[i]);
		else
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

void emit_finish(struct scan *scan)
{
	if (scan->dropped)
		strv_push_owned(
			&scan->result->warnings,
			xasprintf("cut: only the first %zu distinct findings are kept; %" PRIu64
				  " more report%s left out",
				  scan->result->findings.count, scan->dropped,
				  scan->dropped == 1 ? " was" : "s were"));
	if (scan->rules->lines.count)
		drop_redundant(&scan->result->findings);
	sort_by_line(&scan->result->findings);
	map_release(&scan->sites);
	buf_release(&scan->key);
}
