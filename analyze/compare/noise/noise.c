#include "analyze/compare/noise/noise.h"

#include "analyze/compare/noise/numbers.h"
#include "analyze/logs/finding/site.h"
#include "analyze/logs/reader/shape.h"
#include "base/path.h"
#include "base/text.h"

#define TEMPORARY_MASK "<random>"
#define TEST_NAME_LIMIT 8

/* How the lines begin that only tell of the tools around a test. */
static const char *const noise_lines[] = {
	/* Turning waves on adds these. */
	"VCD info: ",  "VCD warning: ", "FST info: ",	    "FST warning: ", "LXT info: ",
	"LXT2 info: ", "*Verdi* ",	"FSDB Dumper for ", "VCD+ Writer ",
};

/* UVM's sequences are named after their tests, by convention with one of these. */
static const char *const sequence_suffixes[] = { "_seq", "_vseq", "_sequence" };

static bool is_name_byte(char c)
{
	return is_alnum(c) || c == '_' || c == '-' || c == '.';
}

/* Each step of the masking rewrites `text`, and most have nothing to do. */
struct rewrite {
	const char *text;
	size_t length;
	const char *copied; /* how much of `text` is in `next` */
	struct buf next;
	struct buf current;
};

static void rewrite_span(struct rewrite *rewrite, const char *start, const char *end,
			 const char *with)
{
	buf_add(&rewrite->next, rewrite->copied, (size_t)(start - rewrite->copied));
	buf_add_str(&rewrite->next, with);
	rewrite->copied = end;
}

static void rewrite_finish_step(struct rewrite *rewrite)
{
	if (rewrite->copied == rewrite->text)
		return;
	buf_add_str(&rewrite->next, rewrite->copied);
	buf_release(&rewrite->current);
	rewrite->current = rewrite->next;
	rewrite->next = (struct buf){ 0 };
	rewrite->copied = rewrite->text = buf_str(&rewrite->current);
	rewrite->length = rewrite->current.length;
}

/* Only where `name` stands whole: /ci/job is no part of /ci/job2. */
static void replace_name(struct rewrite *rewrite, const char *name, const char *with)
{
	size_t length = name ? strlen(name) : 0;

	if (length < 2)
		return;
	for (const char *at = rewrite->text; (at = strstr(at, name)); at += length) {
		const char *end = at + length;

		if ((at == rewrite->text || !is_alnum(at[-1]) || *name == '/') &&
		    (!is_name_byte(*end) || (*end == '.' && (*name != '/' || !is_alnum(end[1])))))
			rewrite_span(rewrite, at, end, with);
	}
	rewrite_finish_step(rewrite);
}

/* A test called "timeout" must not take that word out of a sentence, only out of "[timeout]". */
static void replace_test_name(struct rewrite *rewrite, const char *name)
{
	size_t length = strlen(name);

	if (strpbrk(name, "_-./0123456789")) {
		replace_name(rewrite, name, "<test>");
		return;
	}
	for (const char *at = rewrite->text; length && (at = strstr(at, name)); at += length) {
		const char *before = at > rewrite->text ? at - 1 : " ";
		bool introduced = strchr("[(='\"", *before) ||
				  (at - rewrite->text >= 5 && !strncasecmp(at - 5, "test ", 5));

		if (!is_name_byte(*before) && !is_name_byte(at[length]) &&
		    (introduced || at[length] == ':'))
			rewrite_span(rewrite, at, at + length, "<test>");
	}
	rewrite_finish_step(rewrite);
}

static void apply_mask(struct rewrite *rewrite, struct pattern *mask)
{
	size_t start, end;

	for (size_t from = 0;
	     from < rewrite->length &&
	     pattern_find(mask, rewrite->text, rewrite->length, from, &start, &end);
	     from = MAX_OF(end, from + 1))
		if (end > start && start >= from)
			rewrite_span(rewrite, rewrite->text + start, rewrite->text + end,
				     "<masked>");
	rewrite_finish_step(rewrite);
}

/* As mkstemp and its kin make them, or a pid. */
static bool looks_random(const char *start, const char *end, bool ends_name)
{
	size_t length = (size_t)(end - start), digits = 0, capitals = 0;

	for (const char *at = start; at < end; at++) {
		digits += is_digit(*at);
		capitals += at > start && is_upper(*at);
	}
	if (digits >= 3 || (length >= 6 && (digits || capitals)))
		return true;
	return ends_name && (length == 6 || length == 10) && start[-1] != '/';
}

/* Masks the random parts of the file name at `name`, and returns its end. */
static const char *mask_random_parts(struct rewrite *rewrite, const char *name)
{
	while (is_name_byte(*name)) {
		const char *end = name;

		while (is_alnum(*end))
			end++;
		if (looks_random(name, end,
				 !is_name_byte(*end) || (*end == '.' && !is_alnum(end[1]))))
			rewrite_span(rewrite, name, end, TEMPORARY_MASK);
		name = end + (end == name);
	}
	return name;
}

/* Past mktemp's "tmp.Ab3dEf9hIj" or Python's "tmpab_3def9", or NULL. */
static const char *skip_temporary_name(const char *text, const char *at)
{
	const char *random = at + 3 + (at[3] == '.');
	const char *end = random;

	while (is_alnum(*end) || *end == '_')
		end++;
	if (at > text && is_alnum(at[-1]))
		return NULL;
	if (at[3] == '.')
		return end - random == 10 || end - random == 6 ? end : NULL;
	return end - random == 8 && at > text && at[-1] == '/' ? end : NULL;
}

/* On lines this short, strstr takes several times as long. */
static const char *find_tmp(const char *text)
{
	for (const char *at = text; (at = strchr(at, 'm')); at++)
		if (at[1] == 'p' && at > text && at[-1] == 't')
			return at - 1;
	return NULL;
}

static void mask_temporary_names(struct rewrite *rewrite)
{
	for (const char *at = rewrite->text, *end; (at = find_tmp(at)); at = end) {
		if ((end = skip_temporary_name(rewrite->text, at))) {
			rewrite_span(rewrite, at + 3, end, TEMPORARY_MASK);
		} else if (at[3] == '/' && at > rewrite->text && at[-1] == '/' &&
			   !skip_temporary_name(rewrite->text,
						str_starts(at + 4, "tmp") ? at + 4 : at)) {
			const char *counter;

			end = mask_random_parts(rewrite, at + 4);
			if ((counter = str_after(end, "/pytest-")) && is_digit(*counter))
				rewrite_span(rewrite, counter, end = shape_skip(counter, "#"),
					     TEMPORARY_MASK);
		} else {
			end = at + 3;
		}
	}
	rewrite_finish_step(rewrite);
}

static void mask_numbers(const char *text, size_t length, struct buf *out)
{
	const char *copied = text;

	for (const char *at = text; *at;) {
		const char *word = at;
		struct noisy_span span;

		if (!is_digit(*at++))
			continue;
		while (word > copied && is_alnum(word[-1]))
			word--;
		while (is_alnum(*at))
			at++;
		span = number_classify(text, word, at);
		if (!span.mask || span.start < copied)
			continue;
		/* Columns are padded to fit the number, so the padding is noise as well. */
		while (span.start > copied && span.start[-1] == ' ')
			span.start--;
		buf_add(out, copied, (size_t)(span.start - copied));
		if (span.start > text && !strchr("([=", span.start[-1]) && *span.start == ' ')
			buf_add_char(out, ' ');
		buf_add_str(out, span.mask);
		copied = at = span.end;
	}
	buf_add(out, copied, (size_t)(text + length - copied));
}

static void mask(const struct noise *noise, const char *text, size_t length, bool with_test_names,
		 struct buf *out)
{
	struct rewrite rewrite = { .text = text, .length = length, .copied = text };

	if (noise->masks)
		vec_foreach(pattern, noise->masks)
			apply_mask(&rewrite, *pattern);
	if (memchr(rewrite.text, '/', rewrite.length)) {
		replace_name(&rewrite, noise->relocated_to, noise->relocated_from);
		replace_name(&rewrite, noise->temporary_dir, "/tmp");
		replace_name(&rewrite, noise->workspace, WORKSPACE_MASK);
	}
	replace_name(&rewrite, noise->jobserver, "");
	mask_temporary_names(&rewrite);
	if (with_test_names)
		strv_foreach(name, &noise->test_names)
			replace_test_name(&rewrite, name);
	mask_numbers(rewrite.text, rewrite.length, out);
	buf_release(&rewrite.current);
}

void noise_mask(const struct noise *noise, const char *text, size_t length, struct buf *out)
{
	mask(noise, text, length, false, out);
}

/* The end of such a path cannot be told from the text after it. */
static bool relocates_to_words(const struct noise *noise)
{
	return noise->relocated_from && strpbrk(noise->relocated_from, " >");
}

char *noise_unmasked_piece(const struct noise *a, const struct noise *b, const char *masked)
{
	const char *colon = strstr(masked, ": ");
	const char *best = NULL;
	size_t best_length = 0;

	if (relocates_to_words(a) || relocates_to_words(b))
		return NULL;
	/* What stands before that may be the line's source, which is no part of its text. */
	for (const char *at = colon && colon - masked < LINE_SOURCE_SIZE ? colon + 1 : masked;
	     *at;) {
		const char *start = at + strspn(at, " ");
		size_t length = strcspn(start, "</");

		at = start + length;
		at = *at == '<' ? strchrnul(at, '>') : strchrnul(at, ' ');
		at += *at != '\0';
		while (length && start[length - 1] == ' ')
			length--;
		if (length > best_length) {
			best = start;
			best_length = length;
		}
	}
	return best ? xstrndup(best, best_length) : NULL;
}

/* Past the folders of the absolute path at `at`; or `at` itself. */
static const char *skip_folders(const char *text, const char *at)
{
	const char *start = str_after(at, WORKSPACE_MASK) ?: at;

	if (*start != '/' || (at > text && is_name_byte(at[-1])))
		return at;
	return (const char *)memrchr(start, '/', strcspn(start, " :'\",)")) + 1;
}

char *text_without_sequences(const char *text)
{
	struct buf out = { 0 };

	for (const char *at = text, *end; *at; at = end) {
		for (end = at; is_alnum(*end) || *end == '_';)
			end++;
		size_t start = out.length;

		end += end == at;
		buf_add(&out, at, (size_t)(end - at));
		array_foreach(suffix, sequence_suffixes) {
			if (str_ends(out.data + start, *suffix)) {
				buf_set_length(&out, start);
				buf_add_str(&out, "<sequence>");
			}
		}
	}
	return buf_take(&out);
}

void noise_mask_loosely(const struct noise *noise, const char *text, struct buf *out)
{
	cleanup_buf struct buf masked = { 0 };
	cleanup_buf struct buf plain = { 0 };

	mask(noise, text, strlen(text), true, &masked);
	for (const char *start = buf_str(&masked), *at = start, *end; *at; at = end) {
		if ((end = skip_folders(start, at)) > at)
			continue;
		/* A number counts the same, whether or not it looked like an address. */
		if ((end = str_after(at, "<address>")))
			buf_add_char(&plain, '0');
		else
			buf_add(&plain, at, (size_t)((end = at + 1) - at));
	}
	cleanup_free char *general = text_without_sequences(buf_str(&plain));

	text_add_without_numbers(out, general);
}

bool noise_is_line(const char *text)
{
	array_foreach(start, noise_lines)
		if (**start == *text && str_starts(text, *start))
			return true;
	return false;
}

static void add_test_name(struct noise *noise, const char *name)
{
	if (name && *name)
		strv_push_unique(&noise->test_names, name);
}

/* "+UVM_TESTNAME=dma_burst", "--test dma_burst" */
static void add_test_names_in_argv(struct noise *noise, const struct strv *argv)
{
	for (size_t i = 1; i < argv->count && noise->test_names.count < TEST_NAME_LIMIT; i++) {
		cleanup_free char *option = env_entry_name(argv->items[i]);

		if ((option[0] == '-' || option[0] == '+') && strcasestr(option, "test"))
			add_test_name(noise, env_entry_value(argv->items[i]) ?: argv->items[i + 1]);
	}
}

static void learn_from_record(struct noise *noise, const struct record *record)
{
	const char *workspace = record->workspace ?: record->cwd;
	const char *temporary_dir = env_get(&record->env, "TMPDIR");
	const char *jobserver = strstr(env_get(&record->env, "MAKEFLAGS") ?: "", "--jobserver-");

	if (jobserver)
		noise->jobserver = xstrndup(jobserver, strcspn(jobserver, " "));
	if (record->relocated_from && record->relocated_to) {
		noise->relocated_from = xstrdup(record->relocated_from);
		noise->relocated_to = xstrdup(record->relocated_to);
		if (workspace)
			noise->workspace = path_rebase(workspace, record->relocated_to,
						       record->relocated_from);
	}
	if (!noise->workspace)
		noise->workspace = xstrdup_or_null(workspace);
	if (temporary_dir && temporary_dir[0] == '/' &&
	    !(noise->workspace && path_under(noise->workspace, temporary_dir)))
		noise->temporary_dir = path_normalize(temporary_dir);

	add_test_name(noise, record->name);
	add_test_name(noise, env_get(&record->labels, "test"));
	add_test_names_in_argv(noise, &record->argv);
}

void noise_init(struct noise *noise, const struct rules *rules, const struct record *record)
{
	*noise = (struct noise){ .masks = &rules->noise };
	if (record)
		learn_from_record(noise, record);
}

void noise_release(struct noise *noise)
{
	free(noise->relocated_from);
	free(noise->relocated_to);
	free(noise->workspace);
	free(noise->temporary_dir);
	free(noise->jobserver);
	strv_release(&noise->test_names);
	*noise = (struct noise){ 0 };
}
