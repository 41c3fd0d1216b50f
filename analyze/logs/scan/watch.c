/* What is read from single lines, beside the parsers: the user's patterns, diagnoses and seeds. */
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "analyze/logs/scan/internal.h"
#include "base/text.h"

#define SEED_LIMIT 256
#define TITLE_WIDTH 200

void watch_add_triggers(struct prefilter *filter)
{
	for (const struct diagnosis *known = diagnoses; known->trigger; known++)
		prefilter_add(filter, known->trigger, OWNER_DIAGNOSES);
	for (const struct seed_source *source = seed_sources; source->tool; source++)
		prefilter_add(filter, source->trigger, OWNER_SEEDS);
	for (const char *const *word = seed_words; *word; word++)
		prefilter_add(filter, *word, OWNER_SEEDS);
}

static struct finding finding_of_line(const char *kind, const char *name, const char *advice,
				      const struct log_line *line)
{
	struct finding finding = { .kind = kind, .type = xstrdup_or_null(name) };
	cleanup_free char *text = NULL;

	finding_add_message(&finding, line->text + strspn(line->text, " \t"));
	text = text_clipped(finding.message, TITLE_WIDTH);
	finding.title = name ? xasprintf("%s: %s", name, text) : take_ptr(text);
	if (advice)
		finding_set_detail(&finding, "advice", json_text(advice));
	return finding;
}

static void emit_diagnosis(struct scan *scan, const struct diagnosis *known,
			   const struct log_line *line)
{
	struct finding finding = finding_of_line(KIND_DIAGNOSIS, known->name, known->advice, line);

	finding.weight = WEIGHT_CONTEXT;
	finding.infrastructure = known->infrastructure;
	finding.cause = xstrdup(known->trigger ? "" : "the project's");
	scan_emit(scan, &finding);
}

/* Takes over `text`, which may be NULL. A line gives one seed, and a project's rule comes first. */
static void note_seed(struct scan *scan, char *text, const struct log_line *line)
{
	struct seeds *seeds = &scan->result->seeds;

	if (text && seeds->count < SEED_LIMIT &&
	    (!seeds->count || seeds->items[seeds->count - 1].line != line->number)) {
		vec_push(seeds, { .text = text, .line = line->number });
		flood_interrupt(&scan->flood);
	} else {
		free(text);
	}
}

/* The seed is the last word of the match. */
static char *seed_by_rule(const struct line_rule *rule, const struct log_line *line)
{
	size_t start, end, word;

	if (!pattern_find(rule->pattern, line->text, line->length, 0, &start, &end))
		return NULL;
	while (end > start && !is_alnum(line->text[end - 1]))
		end--;
	for (word = end; word > start && is_alnum(line->text[word - 1]);)
		word--;
	return word < end ? xasprintf("%s=%.*s", rule->name, (int)(end - word), line->text + word)
			  : NULL;
}

static void apply_rule(struct scan *scan, const struct line_rule *rule, const struct log_line *line)
{
	if (rule->meaning == MEANS_FAILURE) {
		struct finding finding =
			finding_of_line(KIND_PATTERN, rule->name, rule->advice, line);

		finding.check = xstrdup(finding.message);
		scan_emit(scan, &finding);
	} else if (rule->meaning == MEANS_SEED) {
		note_seed(scan, seed_by_rule(rule, line), line);
	} else if (rule->meaning != MEANS_PASS) {
		struct diagnosis known = { .name = rule->name ?: pattern_expression(rule->pattern),
					   .advice = rule->advice,
					   .infrastructure =
						   rule->meaning == MEANS_INFRASTRUCTURE };

		emit_diagnosis(scan, &known, line);
	}
}

bool watch_line(struct scan *scan, const struct log_line *line, struct owners owners)
{
	const struct diagnosis *known;
	bool failed = false;

	if (rules_ignore_line(scan->rules, line))
		return false;
	vec_foreach(rule, &scan->rules->lines) {
		if (rule->meaning == MEANS_IGNORE || (rule->meaning == MEANS_FAILURE && failed) ||
		    (rule->meaning == MEANS_PASS && rule->matched) ||
		    !line_rule_matches(rule, line))
			continue;
		rule->matched = true;
		failed |= rule->meaning == MEANS_FAILURE;
		apply_rule(scan, rule, line);
	}
	if (owners_have(owners, OWNER_DIAGNOSES) && (known = diagnosis_of_line(line->text)))
		emit_diagnosis(scan, known, line);
	if (owners_have(owners, OWNER_SEEDS))
		note_seed(scan, seed_in_line(line->text), line);
	return true;
}
