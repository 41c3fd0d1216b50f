#include "analyze/compare/noise/numbers.h"

#include "analyze/compare/noise/number_rules.h"
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "base/text.h"

#define LARGEST_TRANSACTION_ID 255
#define FIRST_EPHEMERAL_PORT 32768
#define HEADING_REACH 64

/* A word with a digit in it, and what the words before it say. */
struct number {
	const char *line;
	const char *start;
	const char *end;
	size_t length;
	const char *digits_end; /* of those that it starts with */
	const char *label_start;
	size_t label_length;
	unsigned meanings; /* enum label_meaning */
};

/* The word before `at`, across the punctuation of "pid=", "pid: " and "pid (". */
static const char *label_before(const char *line, const char *at, size_t *ret_length)
{
	const char *start;

	while (at > line && (at[-1] == ' ' || at[-1] == '=' || at[-1] == ':' || at[-1] == '#' ||
			     at[-1] == '(' || at[-1] == '[' || at[-1] == '"' || at[-1] == '\t'))
		at--;
	for (start = at; start > line && is_letter(start[-1]);)
		start--;
	start -= start == at && start > line && start[-1] == '@';
	*ret_length = (size_t)(at - start);
	return start;
}

/* As the tables spell it. A word that is too long for them becomes "?", which none holds. */
static void spell_word(char word[WORD_SIZE], const char *text, size_t length)
{
	memset(word, 0, WORD_SIZE);
	if (length >= WORD_SIZE)
		word[0] = '?';
	for (size_t i = 0; length < WORD_SIZE && i < length; i++)
		word[i] = (char)(is_upper(text[i]) ? text[i] | 0x20 : text[i]);
}

static bool word_precedes(const char *line, const char *at, const char expected[WORD_SIZE])
{
	size_t length;
	const char *start = label_before(line, at, &length);
	char word[WORD_SIZE];

	spell_word(word, start, length);
	return !memcmp(word, expected, WORD_SIZE);
}

/* The rules from the first for a word to the last. */
struct rule_range {
	char word[WORD_SIZE];
	const struct label_rule *start;
	const struct label_rule *end;
};

/* A log has a few labels on millions of lines, so the latest searches are remembered. */
static const struct rule_range *rules_for(const char word[WORD_SIZE])
{
	static _Thread_local struct rule_range latest[64];
	struct rule_range *range =
		&latest[(size_t)(word[0] + 5 * word[1] + 11 * word[2]) % ARRAY_SIZE(latest)];

	if (!memcmp(range->word, word, WORD_SIZE))
		return range;
	memcpy(range->word, word, WORD_SIZE);
	range->start = range->end = NULL;
	for (const struct label_rule *rule = label_rules; rule->meanings; rule++) {
		if (!memcmp(rule->word, word, WORD_SIZE)) {
			range->start = range->start ?: rule;
			range->end = rule + 1;
		}
	}
	return range;
}

static void read_label(struct number *number)
{
	char word[WORD_SIZE];

	number->label_start = label_before(number->line, number->start, &number->label_length);
	if (!number->label_length)
		return;
	spell_word(word, number->label_start, number->label_length);

	const struct rule_range *range = rules_for(word);

	for (const struct label_rule *rule = range->start; rule != range->end; rule++)
		if (!memcmp(rule->word, word, WORD_SIZE) && number->length >= rule->least_digits &&
		    (!*rule->earlier ||
		     word_precedes(number->line, number->label_start, rule->earlier)))
			number->meanings |= rule->meanings;
}

static bool preceded_by(const struct number *number, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(number->start - number->line) >= length &&
	       !memcmp(number->start - length, text, length);
}

/* In "got 2024-03-01 13:00:00" the label of the date holds for the time too. */
static bool is_compared_value(const struct number *number)
{
	static const char date[] = "9999-99-99 ";
	const size_t date_length = sizeof(date) - 1;

	if ((size_t)(number->start - number->line) < date_length ||
	    !shape_skip(number->start - date_length, date))
		return number->meanings & LABEL_COMPARED;
	struct number whole = { .line = number->line, .start = number->start - date_length };

	read_label(&whole);
	return whole.meanings & LABEL_COMPARED;
}

static struct noisy_span match_form(const struct number *number)
{
	for (const struct form_rule *rule = form_rules; rule->shape; rule++) {
		const char *end;

		if (rule->next == *number->end && (end = shape_skip(number->start, rule->shape)) &&
		    (!*rule->after || shape_skip(end, rule->after)) &&
		    (*rule->before == '^'
			     ? number->line + strspn(number->line, " ") == number->start
			     : preceded_by(number, rule->before)))
			return (struct noisy_span){ number->start, end, rule->mask };
	}
	return (struct noisy_span){ 0 };
}

/* Only what lies where Linux puts heaps, stacks, libraries and itself: other values are data. */
static bool is_address(const struct number *number)
{
	bool prefixed = number->start[0] == '0' && number->start[1] == 'x';
	const char *digits = number->start + (prefixed ? 2 : 0);
	size_t length;

	for (const char *at = digits; at < number->end; at++)
		if (!is_hex(*at))
			return false;
	if (is_compared_value(number) || number->meanings & LABEL_DATA)
		return false;
	while (*digits == '0')
		digits++;
	length = (size_t)(number->end - digits);
	/* A row of a memory dump, such as ASan's shadow bytes. */
	if (prefixed && number->length == 14 && shape_skip(number->end, ": ff"))
		return true;
	if (length == 16)
		return str_starts(digits, "ffff") && !str_starts(digits, "fffffffff");
	if (length == 12 && !prefixed)
		return (str_starts(digits, "7f") || str_starts(digits, "55") ||
			str_starts(digits, "56")) &&
		       strspn(digits, "0123456789") < length;
	if (!prefixed)
		return false;
	if (length == 12)
		return strchr("567", *digits) || str_starts(digits, "aaa") ||
		       str_starts(digits, "fff");
	if (length == 10 && str_starts(digits, "c00")) /* Go's heap */
		return true;
	return length >= 6 && number->meanings & LABEL_POINTER;
}

/* bash: "t.sh: line 1:  1234 Segmentation fault      (core dumped) ./crash" */
static bool is_in_job_report(const struct number *number)
{
	const char *at = number->start;

	if (number->end[0] != ' ' || !(is_upper(number->end[1]) || number->end[1] == ' '))
		return false;
	while (at > number->line && at[-1] == ' ')
		at--;
	if (at == number->start || at == number->line || *--at != ':')
		return false;
	while (at > number->line && is_digit(at[-1]))
		at--;
	return at - number->line >= 7 && str_starts(at - 7, ": line ");
}

/* On a bus, a "tid" is a transaction's. */
static bool is_thread_id(const struct number *number)
{
	static const char *const signs[] = { "pid", "PID", "hread" };

	array_foreach(sign, signs)
		if (memmem(number->line, (size_t)(number->start - number->line), *sign,
			   strlen(*sign)))
			return true;
	return strtol(number->start, NULL, 10) > LARGEST_TRANSACTION_ID;
}

/* GLib's "(name:1234): " */
static bool is_in_glib_prefix(const struct number *number)
{
	return str_starts(number->end, "):") && preceded_by(number, ":") &&
	       number->line[strspn(number->line, "* ")] == '(';
}

static bool is_pid(const struct number *number)
{
	if (number->meanings & LABEL_TID)
		return is_thread_id(number);
	return number->meanings & LABEL_PID || is_in_job_report(number) ||
	       is_in_glib_prefix(number);
}

static bool is_ephemeral_port(const struct number *number)
{
	return number->length == 5 && strtol(number->start, NULL, 10) >= FIRST_EPHEMERAL_PORT &&
	       (number->meanings & LABEL_PORT || preceded_by(number, "127.0.0.1:") ||
		preceded_by(number, "0.0.0.0:") || preceded_by(number, "[::1]:"));
}

/* Seconds, milliseconds or nanoseconds since 1970, where nothing suggests a simulator's time. */
static const char *skip_epoch(const struct number *number)
{
	const char *fraction_end = shape_skip(number->end, ".#");

	if ((number->length != 10 && number->length != 13 && number->length != 19) ||
	    number->start[0] != '1' || number->start[1] < '6')
		return NULL;
	if (number->meanings & LABEL_EPOCH)
		return fraction_end ?: number->end;
	return number->length == 10 && !shape_skip(fraction_end, "_as") ? fraction_end : NULL;
}

/* "[5 ms] mismatch" or "5 ms: mismatch". A test bench stamps a complaint with its simulated time.
 */
static bool stamps_complaint(const struct number *number, const char *unit_end)
{
	const char *start = number->start;

	while (start > number->line && (start[-1] == ' ' || start[-1] == '#'))
		start--;
	if (start == number->line ? *unit_end != ':'
				  : start[-1] != '[' || !(shape_skip(unit_end, "] ")
								  ?: shape_skip(unit_end, "]: ")))
		return false;

	cleanup_free char *line = xstrndup(number->line, strcspn(number->line, "\n"));

	return line_complains(line);
}

/* "12 ms", "0.53s", "1m30.5s", "41.2 MB/s" */
static const char *skip_duration(const struct number *number)
{
	const char *first_end = number->digits_end;
	const char *digits_end = shape_skip(first_end, "h#m#") ?: shape_skip(first_end, "m#") ?: first_end;
	const char *value_end = shape_skip(digits_end, ".#") ?: digits_end;
	const char *unit = shape_skip(value_end, " ") ?: value_end;
	const char *end = str_after(unit, "µ") ?: unit;
	char word[WORD_SIZE];

	while (is_letter(*end))
		end++;
	if (is_digit(*end) || *end == '_' || *end == '=' || number->meanings & LABEL_COMPARED)
		return NULL;
	if (end[0] == '/' && end[1] == 's' && (!is_alnum(end[2]) || str_starts(end, "/sec")))
		return end;
	spell_word(word, unit, (size_t)(end - unit));
	for (const struct unit_rule *rule = unit_rules; *word && *rule->unit; rule++) {
		if (memcmp(rule->unit, word, WORD_SIZE) != 0)
			continue;
		if (str_equal(word, "ms") && stamps_complaint(number, end))
			return NULL;
		if (rule->needs)
			return number->meanings & rule->needs ? end : NULL;
		return number->meanings & LABEL_SIMULATED ? NULL : end;
	}
	return value_end > digits_end && number->meanings & LABEL_WALL ? value_end : NULL;
}

static bool mentions_any(const char *text, const char *const *words)
{
	for (; *words; words++)
		if (strcasestr(text, *words))
			return true;
	return false;
}

/* "Elapsed time (seconds): 12", "Maximum resident set size (kbytes): 5120" */
static const char *skip_cost(const struct number *number)
{
	const char *end = number->start, *start;
	const char *value_end = number->start + strspn(number->start, "0123456789:.");
	char heading[HEADING_REACH + 1];

	while (end > number->line && end[-1] == ' ')
		end--;
	/* A bare number ends such a line; in a sentence it may be anything. */
	if (end == number->line || end[-1] != ':' || (*value_end && *value_end != '\n'))
		return NULL;
	for (start = end; start > number->line && end - start < HEADING_REACH &&
			  !is_digit(start[-1]) && start[-1] != ',';)
		start--;
	memcpy(heading, start, (size_t)(end - start));
	heading[end - start] = '\0';
	return mentions_any(heading, cost_headings) && !mentions_any(heading, simulated_headings) &&
			       !line_complains(heading)
		       ? value_end
		       : NULL;
}

/* "Fri Dec 25 11:27:56 UTC 2026" and "Fri, 25 Dec 2026 11:27:56", from their day of the month. */
static struct noisy_span spelled_date(const struct number *number)
{
	const char *start = number->start;
	const char *end = shape_skip_time(shape_skip(number->end, " aaa 9999 "));

	if (!end && number->meanings & LABEL_MONTH && is_upper(*number->label_start) &&
	    (end = shape_skip_time(shape_skip(number->end, " ")))) {
		start = number->label_start;
		end = shape_skip(end, " 9999") ?: shape_skip(end, " * 9999") ?: end;
	}
	if (!end)
		return (struct noisy_span){ 0 };
	if (start - number->line >= 5 && shape_skip(start - 5, "aaa, "))
		start -= 5;
	else if (start - number->line >= 4 && is_upper(start[-4]) && shape_skip(start - 4, "aaa "))
		start -= 4;
	return (struct noisy_span){ start, end, "<time>" };
}

static const char *skip_clock(const struct number *number)
{
	if (*number->end != ':')
		return number->length == 4 ? shape_skip_date(number->start) : NULL;

	const char *end = shape_skip_time(number->start);
	bool follows_pair = number->start - number->line >= 3 && number->label_length < 3 &&
			    shape_skip(number->start - 3, "ff:");

	/* With more pairs before or after, it is a MAC address. */
	return follows_pair || shape_skip(end, ":ff") ? NULL : end;
}

static struct noisy_span classify_decimal(const struct number *number)
{
	const char *end;

	if ((end = skip_clock(number)) || (end = skip_epoch(number)))
		return is_compared_value(number)
			       ? (struct noisy_span){ 0 }
			       : (struct noisy_span){ number->start, end, "<time>" };
	if (is_pid(number))
		return (struct noisy_span){ number->start, number->end, "<pid>" };
	if (is_ephemeral_port(number))
		return (struct noisy_span){ number->start, number->end, "<port>" };
	return number->length <= 2 && *number->end == ' ' ? spelled_date(number)
							  : (struct noisy_span){ 0 };
}

/* A fraction is judged with its whole part, which has the label: "at 1.500 ms". */
static bool is_fraction(const struct number *number)
{
	return number->start - number->line >= 2 && shape_skip(number->start - 2, "9.");
}

struct noisy_span number_classify(const char *line, const char *word, const char *word_end)
{
	struct number number = { .line = line,
				 .start = word,
				 .end = word_end,
				 .length = (size_t)(word_end - word),
				 .digits_end = word };
	struct noisy_span span = match_form(&number);
	const char *end;

	if (span.mask || !is_hex(*word) || (!is_digit(*word) && number.length < 8))
		return span;
	read_label(&number);
	if (number.length >= 8 && is_address(&number))
		return (struct noisy_span){ word, word_end, "<address>" };
	if (!is_digit(*word))
		return span;
	while (is_digit(*number.digits_end))
		number.digits_end++;
	if (number.digits_end == word_end)
		span = classify_decimal(&number);
	if (!span.mask && !is_fraction(&number) &&
	    (end = skip_duration(&number) ?: skip_cost(&number)))
		span = (struct noisy_span){ word, end, "<duration>" };
	return span;
}

/* The noisy span that holds `at`, or that ends just before it. */
static struct noisy_span span_around(const char *line, const char *at)
{
	for (const char *word = at;; word--) {
		const char *word_end = word;
		struct noisy_span span;

		while (word > line && is_alnum(word[-1]))
			word--;
		while (is_alnum(*word_end))
			word_end++;
		span = number_classify(line, word, word_end);
		if (span.mask && span.end >= at)
			return span;
		if (word == line || (word[-1] != ':' && word[-1] != '.') || at - word > 16)
			return (struct noisy_span){ 0 };
	}
}

bool skip_noisy_numbers(const char *line_a, const char **a, const char *line_b, const char **b)
{
	struct noisy_span span_a = span_around(line_a, *a);
	struct noisy_span span_b = span_a.mask ? span_around(line_b, *b) : span_a;

	if (!span_a.mask || !str_equal(span_a.mask, span_b.mask) ||
	    *a - span_a.start != *b - span_b.start || (span_a.end == *a && span_b.end == *b))
		return false;
	*a = span_a.end;
	*b = span_b.end;
	return true;
}
