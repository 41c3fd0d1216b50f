#include "replay/experiments/verify/varying.h"

#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "base/text.h"

#define MOST_PATTERNS 100
#define BLANKS " \t"

static void add_literal(struct buf *pattern, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (!is_alnum(text[i]) && (unsigned char)text[i] < 0x80)
			buf_add_char(pattern, '\\');
		buf_add_char(pattern, text[i]);
	}
}

/* Of "id=a7f" and "id=c02", that is "id=". */
static size_t shared_label(const char *a, const char *b)
{
	size_t label = 0;

	for (size_t i = 0; a[i] && a[i] == b[i] && !is_digit(a[i]); i++)
		if (!is_alnum(a[i]))
			label = i + 1;
	return label;
}

/*
 * A pattern for the whole line, with any text in place of each word that differs. A word with
 * noise of a known kind may agree by chance, and so counts as differing. NULL if the lines have
 * different numbers of words, or if no letter would be left to tell them from other lines.
 */
static char *pattern_for(const struct diff_line *a, const struct diff_line *b)
{
	cleanup_strv struct strv words_a = { 0 };
	cleanup_strv struct strv words_b = { 0 };
	cleanup_buf struct buf pattern = { 0 };
	bool has_letter = false;

	strv_split(&words_a, a->text, BLANKS);
	strv_split(&words_b, b->text, BLANKS);
	if (words_a.count != words_b.count)
		return NULL;
	for (size_t i = 0; i < words_a.count; i++) {
		const char *word = words_a.items[i];
		bool is_fixed = str_equal(word, words_b.items[i]) && strstr(a->masked, word);
		size_t length = is_fixed ? strlen(word) : shared_label(word, words_b.items[i]);

		buf_add_str(&pattern, i == 0 ? "^\\s*" : "\\s+");
		add_literal(&pattern, word, length);
		buf_add_str(&pattern, is_fixed ? "" : "\\S*");
		while (length-- > 0)
			has_letter |= is_letter(word[length]);
	}
	buf_add_str(&pattern, "\\s*$");
	return has_letter ? buf_take(&pattern) : NULL;
}

static bool matches_any_line(struct pattern *pattern, const char *text)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, text ?: "", "\n");
	strv_foreach(line, &lines)
		if (pattern_matches(pattern, line, strlen(line)))
			return true;
	return false;
}

static bool spares_failure(const char *expression, const struct analysis *analysis)
{
	struct pattern *pattern;

	if (pattern_compile(expression, &pattern, NULL) < 0)
		return false;
	bool touches = matches_any_line(pattern, analysis->last_words);

	vec_foreach(finding, &analysis->findings)
		touches = touches || matches_any_line(pattern, finding->message) ||
			  matches_any_line(pattern, finding->check) ||
			  matches_any_line(pattern, finding->values);
	pattern_free(pattern);
	return !touches;
}

static bool is_failure_line(const struct diff_line *line, const struct analysis *analysis)
{
	vec_foreach(finding, &analysis->findings)
		if (line->number >= finding->first_line && line->number <= finding->last_line)
			return true;
	return line_complains(line->text);
}

static void learn_from_pair(struct loaded_record *night, const struct loaded_record *a,
			    const struct loaded_record *b)
{
	cleanup_comparison struct comparison comparison = { 0 };
	struct strv *noise = &night->record.noise;

	if (compare_runs(&(struct compared_run){ .record = &a->record, .analysis = &a->analysis },
			 &(struct compared_run){ .record = &b->record, .analysis = &b->analysis },
			 &(struct compare_options){ .strict = true, .want_diff = true },
			 &comparison, NULL) < 0)
		return;
	vec_foreach(row, &comparison.diff.rows) {
		if (!row->a.text || !row->b.text || is_failure_line(&row->a, &a->analysis) ||
		    is_failure_line(&row->b, &b->analysis))
			continue;
		cleanup_free char *pattern = pattern_for(&row->a, &row->b);

		if (pattern && noise->count < MOST_PATTERNS && !strv_contains(noise, pattern) &&
		    spares_failure(pattern, &night->analysis))
			strv_push(noise, pattern);
	}
}

/* It ended as the night did, in the same words, and only the rest of its console differs. */
static bool differs_only_in_console(const struct loaded_record *night, const struct trial *trial)
{
	const json_t *replayed = json_object_get(trial->report, "replayed");

	return trial->class == TRIAL_OTHER &&
	       str_equal(json_get_string(trial->report, "basis"), basis_name(BASIS_CONSOLE)) &&
	       str_equal(json_get_string(replayed, "signature"), night->analysis.signature);
}

bool learn_varying_lines(struct loaded_record *loaded, const struct trial *trials, size_t count)
{
	cleanup_loaded_record struct loaded_record first_other = { 0 };
	size_t known = loaded->record.noise.count;

	for (const struct trial *trial = trials; trial < trials + count; trial++) {
		cleanup_loaded_record struct loaded_record replay = { 0 };
		bool is_same = trial->class == TRIAL_SAME;

		if ((!is_same && !differs_only_in_console(loaded, trial)) ||
		    loaded_record_open_with(trial->dir, &(struct analysis_options){ 0 }, &replay,
					    NULL) < 0)
			continue;
		/*
		 * Where the console decides, a line that only the night has may be the very
		 * difference. It is noise only if the replays disagree on it among themselves.
		 */
		if (is_same) {
			learn_from_pair(loaded, loaded, &replay);
		} else if (first_other.path) {
			learn_from_pair(loaded, &first_other, &replay);
		} else {
			first_other = replay;
			replay = (struct loaded_record){ 0 };
		}
	}
	return loaded->record.noise.count > known;
}
