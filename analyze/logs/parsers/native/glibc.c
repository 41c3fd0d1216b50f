/* The one line that glibc prints before it aborts: its allocator's checks and its fortification. */
#include "analyze/logs/parsers/common/draft.h"

static const char *const *const allocator_functions =
	LIST_OF("free", "malloc", "realloc", "calloc", "munmap_chunk", "mremap_chunk",
		"malloc_consolidate", "int_mallinfo", "_int_memalign", "memalign", "tcache_get",
		"tcache_thread_shutdown", "_int_free", "sysmalloc");

/* How the allocator's complaints begin, which sets them apart from a program's own. */
static const char *const *const complaints = LIST_OF(
	"invalid {*}", "double free {*}", "corrupted {*}", "unaligned {*}", "memory corruption{*}",
	"unsorted {*}", "smallbin {*}", "largebin {*}", "mismatching {*}", "too many chunks {*}");

static bool match_allocator(const char *text, struct fields *fields)
{
	if (form_match_any(text,
			   LIST_OF("double free or corruption ({*})",
				   "corrupted size vs. prev_size{*}",
				   "corrupted double-linked list{*}"),
			   fields)) {
		fields->text = span_of(text);
		return true;
	}
	if (!form_match(text, "{scope}(): {text}", fields))
		return false;

	cleanup_free char *function = span_copy(fields->function);

	return str_in(function, allocator_functions) &&
	       form_match_any(fields->text.start, complaints, NULL);
}

/* "double free detected in tcache 2" and "invalid next size (fast)" lose their last words. */
static char *type_of(const char *complaint)
{
	struct fields fields;

	if (form_match_any(complaint,
			   LIST_OF("{words} in {*}", "{words} ({*}", "{words} while {*}"), &fields))
		return span_copy(fields.type);
	return xstrdup(complaint);
}

static bool read_abort(struct finding *finding, const char *text)
{
	struct fields fields;

	if (form_match(text, "{*}*** {words} detected ***: {*}terminated", &fields)) {
		finding->type =
			xasprintf("%.*s detected", (int)fields.type.length, fields.type.start);
		return true;
	}
	if (form_match(text, "Fatal glibc error: {text}", &fields)) {
		finding->type = xstrdup("Fatal glibc error");
		finding->check = span_copy(fields.text);
		return true;
	}

	/* Until 2.26 the complaint stood between the program's name and an address. */
	cleanup_free char *complaint =
		form_match_any(text,
			       LIST_OF("*** Error in `{*}': {text}: 0x{hex} ***",
				       "*** glibc detected *** {word}: {text}: 0x{hex} ***"),
			       &fields)
			? span_copy(fields.text)
			: xstrdup(text);

	if (!complaint || !match_allocator(complaint, &fields))
		return false;
	finding->type = type_of(fields.text.start);
	finding->check = take_ptr(complaint);
	return true;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct finding finding = { .kind = "glibc", .fatal = true };
	const char *text = line_body(line);
	/* The abort may follow an unfinished line, such as a test's name. */
	const char *later = strstr(text, " free(): ") ?: strstr(text, " malloc(): ") ?: strstr(text, " double free or ");

	(void)state;
	if (!read_abort(&finding, text) && !(later && read_abort(&finding, later + 1)))
		return PARSE_IGNORED;
	finding_add_message(&finding, finding.check ?: text);
	draft_emit(scan, &finding);
	return PARSE_DONE;
}

const struct parser parser_glibc = {
	.triggers = TRIGGERS("free(): ", "alloc(): ", "_chunk(): ", "(): unaligned ",
			     "(): invalid ", "double free or ", "corrupted size ",
			     "corrupted double-", " detected ***", "Fatal glibc error"),
	.feed = feed,
};
