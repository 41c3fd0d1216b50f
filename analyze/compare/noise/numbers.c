#include "analyze/compare/noise/numbers.h"

#include "analyze/logs/reader/shape.h"
#include "analyze/logs/rules/known.h"
#include "base/text.h"

#define WORDS(...)                                                                                 \
	(const char *const[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ }))
#define LARGEST_TRANSACTION_ID 255
#define FIRST_EPHEMERAL_PORT 32768

struct word {
	uint64_t letters;
	size_t length;
};

/* A number, and the word before it. */
struct number {
	const char *line;
	const char *start;
	const char *end;
	size_t length;
	const char *digits_end; /* of those that it starts with */
	const char *label_start;
	struct word label;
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

/* Up to eight letters in lower case, and the length: a word that compares as two integers. */
static inline struct word word_at(const char *text, size_t length)
{
	struct word word = { 0, length };

#pragma GCC unroll 8
	for (size_t i = 0; i < MIN_OF(length, sizeof(word.letters)); i++)
		word.letters = word.letters << 8 | (unsigned char)(text[i] | 0x20);
	return word;
}

/* Inlined and unrolled, so that the compiler turns each of `words` into constants. */
static inline __attribute__((always_inline)) bool word_in(struct word word,
							  const char *const *words, size_t count)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < count; i++)
		if (word.letters == word_at(words[i], strlen(words[i])).letters &&
		    word.length == strlen(words[i]))
			return true;
	return false;
}

static struct word word_before_label(const struct number *number)
{
	size_t length;
	const char *start = label_before(number->line, number->label_start, &length);

	return word_at(start, length);
}

#define labelled(number, words) word_in((number)->label, words)
#define label_follows(number, words) word_in(word_before_label(number), words)

static bool preceded_by(const struct number *number, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(number->start - number->line) >= length &&
	       !memcmp(number->start - length, text, length);
}

static bool is_comparison_label(struct word label)
{
	return word_in(label, WORDS("got", "expected", "exp", "actual", "want", "wanted"));
}

/* What a test compared is its result, however much it looks like a date or an address. */
static bool is_compared_value(const struct number *number)
{
	static const char date[] = "9999-99-99 ";
	const size_t date_length = sizeof(date) - 1;
	const char *label;
	size_t length;

	if ((size_t)(number->start - number->line) < date_length ||
	    !shape_skip(number->start - date_length, date))
		return is_comparison_label(number->label);
	label = label_before(number->line, number->start - date_length, &length);
	return is_comparison_label(word_at(label, length));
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
	if (is_compared_value(number) || labelled(number, WORDS("data", "rdata", "wdata", "value")))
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
	return length >= 6 && (labelled(number, WORDS("ptr", "pointer", "this")) ||
			       label_follows(number, WORDS("object")));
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

static bool is_pid(const struct number *number)
{
	const char *after = number->end;

	if (labelled(number, WORDS("pid", "ppid", "tgid", "pgid", "lwp", "goroutine")))
		return true;
	if (labelled(number, WORDS("tid")))
		return is_thread_id(number);
	if (number->length >= 3 &&
	    (labelled(number, WORDS("process", "child")) ||
	     (labelled(number, WORDS("id")) && label_follows(number, WORDS("process", "thread")))))
		return true;
	if (number->length >= 4 && labelled(number, WORDS("thread")))
		return true;
	switch (*after) {
	case '=':
		return after[1] == '=' &&
		       (preceded_by(number, "==") || str_starts(number->line, "=="));
	case ' ': /* the kernel's "CPU: 1 PID: 26" */
		return str_starts(after, " PID: ") || str_starts(after, " UID: ") ||
		       is_in_job_report(number);
	case '-':
		return after[1] == '-' && preceded_by(number, "--");
	case '/':
		return preceded_by(number, "/proc/");
	case ')': /* GLib's "(name:1234): " and Rust's "(1234) panicked" */
		return (after[1] == ':' && preceded_by(number, ":") &&
			number->line[strspn(number->line, "* ")] == '(') ||
		       str_starts(after, ") panicked");
	default:
		return false;
	}
}

static bool is_ephemeral_port(const struct number *number)
{
	return number->length == 5 && strtol(number->start, NULL, 10) >= FIRST_EPHEMERAL_PORT &&
	       (labelled(number, WORDS("port", "localhost")) || preceded_by(number, "127.0.0.1:") ||
		preceded_by(number, "0.0.0.0:") || preceded_by(number, "[::1]:"));
}

/* Seconds, milliseconds or nanoseconds since 1970, where nothing suggests a simulator's time. */
static const char *skip_epoch(const struct number *number)
{
	const char *fraction_end = shape_skip(number->end, ".#");

	if ((number->length != 10 && number->length != 13 && number->length != 19) ||
	    number->start[0] != '1' || number->start[1] < '6')
		return NULL;
	if (labelled(number, WORDS("ts", "timestamp", "epoch", "date", "now", "started")))
		return fraction_end ?: number->end;
	return number->length == 10 && !shape_skip(fraction_end, "_as") ? fraction_end : NULL;
}

static bool is_wall_time_label(const struct number *number)
{
	return labelled(number, WORDS("took", "elapsed", "duration", "real", "user", "sys", "wall",
				      "runtime", "latency")) ||
	       (labelled(number, WORDS("time", "ms")) &&
		label_follows(number, WORDS("elapsed", "wall", "cpu", "real", "run", "total")));
}

static bool is_simulated_time_label(const struct number *number)
{
	return labelled(number, WORDS("at", "@", "t")) ||
	       (labelled(number, WORDS("time")) &&
		label_follows(number, WORDS("at", "sim", "simulation")));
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
	const char *unit = value_end + (*value_end == ' ');
	const char *end = str_after(unit, "µ") ?: unit;
	struct word unit_word;

	while (is_letter(*end))
		end++;
	unit_word = word_at(unit, (size_t)(end - unit));
	if (is_digit(*end) || *end == '_' || *end == '=')
		return NULL;
	if (end[0] == '/' && end[1] == 's' && (!is_alnum(end[2]) || str_starts(end, "/sec")))
		return end;
	if (word_in(unit_word, WORDS("ms")) && stamps_complaint(number, end))
		return NULL;
	if (word_in(unit_word, WORDS("s", "ms", "sec", "secs", "second", "seconds", "msec", "msecs",
				     "millis", "milliseconds", "min", "minutes")))
		return is_simulated_time_label(number) ? NULL : end;
	if (word_in(unit_word, WORDS("us", "µs", "usec", "microseconds")))
		return is_wall_time_label(number) || labelled(number, WORDS("in")) ? end : NULL;
	if (value_end > digits_end && word_in(unit_word, WORDS("mhz", "bogomips")))
		return str_starts(end, " processor") || *unit == 'B' ? end : NULL;
	if (word_in(unit_word, WORDS("ns", "nanoseconds")))
		return labelled(number, WORDS("took", "elapsed")) ? end : NULL;
	return value_end > digits_end && is_wall_time_label(number) ? value_end : NULL;
}

/* "Fri Dec 25 11:27:56 UTC 2026" and "Fri, 25 Dec 2026 11:27:56", from their day of the month. */
static struct noisy_span spelled_date(const struct number *number)
{
	const char *start = number->start;
	const char *end = shape_skip_time(shape_skip(number->end, " aaa 9999 "));

	if (!end && number->label.length == 3 && is_upper(*number->label_start) &&
	    (end = shape_skip_time(shape_skip(number->end, " ")))) {
		if (!labelled(number, WORDS("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug",
					    "sep", "oct", "nov", "dec")))
			return (struct noisy_span){ 0 };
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
	if (*number->end == ':') {
		const char *end = shape_skip_time(number->start);
		bool follows_pair = number->start - number->line >= 3 && number->label.length < 3 &&
				    shape_skip(number->start - 3, "ff:");

		/* valgrind --time-stamp=yes */
		if (preceded_by(number, "=="))
			return shape_skip(number->start, "#:#:#:#.#");

		/* With more pairs before or after, it is a MAC address. */
		return follows_pair || shape_skip(end, ":ff") ? NULL : end;
	}
	if (number->length == 8 && str_starts(number->start, "20"))
		return shape_skip(number->end, "-999999") ?: shape_skip(number->end, "\\_999999");
	return number->length == 4 ? shape_skip_date(number->start) : NULL;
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
	struct number number = {
		line, word, word_end, (size_t)(word_end - word), word, NULL, { 0 }
	};
	size_t label_length;
	struct noisy_span span = { 0 };
	const char *end = word;

	if (!is_hex(*word) || (!is_digit(*word) && number.length < 8))
		return span;
	number.label_start = label_before(line, word, &label_length);
	number.label = word_at(number.label_start, label_length);
	if (number.length == 8 && *word_end == '-' &&
	    (end = shape_skip(word, "ffffffff-ffff-ffff-ffff-ffffffffffff")))
		return (struct noisy_span){ word, end, "<uuid>" };
	if (number.length >= 8 && is_address(&number))
		return (struct noisy_span){ word, word_end, "<address>" };
	if (!is_digit(*word))
		return span;
	while (is_digit(*number.digits_end))
		number.digits_end++;
	if (number.digits_end == word_end)
		span = classify_decimal(&number);
	if (!span.mask && (end = skip_duration(&number)) && !is_fraction(&number))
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
