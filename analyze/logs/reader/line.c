/* Strips the prefixes that CI systems, loggers and the kernel put before a line. */
#include "analyze/logs/reader/line.h"

#include "analyze/logs/reader/shape.h"
#include "analyze/logs/reader/wrapped.h"
#include "base/text.h"

/* A kernel's line, in ctest's output, in a container, on a CI server. */
#define PREFIX_DEPTH 6

/* The space after a prefix, which an empty line has lost. */
static const char *skip_separator(const char *at)
{
	return !at || !*at ? at : *at == ' ' ? at + 1 : NULL;
}

/* Sources nest, as a kernel's task in a container does. */
static void add_source(struct log_line *line, const char *start, const char *end)
{
	size_t used = strlen(line->source);
	size_t length;

	if (used && used < LINE_SOURCE_SIZE - 1)
		line->source[used++] = '/';
	length = MIN_OF((size_t)(end - start), LINE_SOURCE_SIZE - 1 - used);
	memcpy(line->source + used, start, length);
	line->source[used + length] = '\0';
}

/* "host kernel: " or "host tag[12]: ", after syslog's time. */
static const char *skip_syslog_tag(const char *at, struct log_line *line, bool needs_pid)
{
	const char *tag = shape_skip(at, "* ");
	const char *pid = shape_skip(tag, "*[");
	const char *end;

	if ((end = skip_separator(shape_skip(tag, "kernel:")))) {
		line->kernel = true;
	} else if ((end = skip_separator(shape_skip(pid, "#]:")))) {
		add_source(line, pid, strchr(pid, ']'));
	} else if (!needs_pid) {
		end = skip_separator(shape_skip(tag, "*:"));
	}
	return end;
}

/* "7215  7260 F libc    : ", after logcat's time. */
static const char *skip_logcat_tag(const char *pid, struct log_line *line)
{
	const char *tag = shape_skip(pid, "# _# a ");
	const char *end = tag ? strstr(tag, ": ") ?: strchr(tag, ':') : NULL;

	if (!end)
		return NULL;
	add_source(line, pid, strchr(pid, ' '));
	return skip_separator(end + 1) ?: end + 1;
}

/* GitHub Actions, GitLab, docker -t, journalctl -o short-iso and logcat -v year. */
static const char *skip_dated(const char *at, struct log_line *line)
{
	const char *end = shape_skip_date(at);

	if (!end || end - at < 19 || !(end = skip_separator(end)))
		return NULL;
	return skip_separator(shape_skip(end, "99O")) ?:
	       skip_separator(shape_skip(end, "99E")) ?:
	       skip_syslog_tag(end, line, true)	      ?:
	       (at[10] == ' ' ? skip_logcat_tag(shape_skip(end, "_"), line) : NULL) ?:
							end;
}

/* Jenkins's timestamper leaves two spaces. */
static const char *skip_clock(const char *at, struct log_line *line)
{
	const char *end = skip_separator(shape_skip_time(at));

	(void)line;
	return end ? end + (*end == ' ') : NULL;
}

static const char *skip_bracketed_time(const char *at, struct log_line *line)
{
	(void)line;
	return skip_separator(shape_skip(shape_skip_date(at + 1) ?: shape_skip_time(at + 1), "]"));
}

/* "06-11 14:02:33.301  7215  7260 F libc    : " */
static const char *skip_logcat(const char *at, struct log_line *line)
{
	const char *pid = shape_skip(at, "99-99 99:99:99.# _");

	return skip_logcat_tag(pid, line) ?: pid;
}

/* "F/libc    ( 7215): " */
static const char *skip_brief_logcat(const char *at, struct log_line *line)
{
	const char *pid =
		at[1] == '/' ? shape_skip(shape_skip(at, "a/*(") ?: shape_skip(at, "a/* _("), "_")
			     : NULL;
	const char *end = skip_separator(shape_skip(pid, "#):"));

	if (end)
		add_source(line, pid, strchr(pid, ')'));
	return end;
}

static const char *skip_ctest(const char *at, struct log_line *line)
{
	const char *colon = shape_skip(at, "#:");
	const char *end = colon && colon - at <= 6 ? skip_separator(colon) : NULL;

	if (end)
		add_source(line, at, colon - 1);
	return end;
}

/* "Jan  1 00:00:02 host kernel: " */
static const char *skip_syslog(const char *at, struct log_line *line)
{
	const char *day = is_lower(at[1]) && is_lower(at[2]) ? at + 3 : NULL;
	const char *host = shape_skip(shape_skip_time(shape_skip(day, " _# ")), " ");

	return host ? skip_syslog_tag(host, line, false) : NULL;
}

/* "web-1  | ". A plain word before a single " | " is more likely the cell of a table. */
static const char *skip_compose(const char *at, struct log_line *line)
{
	const char *name_end = at;
	const char *end;
	bool joined = false;

	for (; is_alnum(*name_end) || *name_end == '-' || *name_end == '_' || *name_end == '.';
	     name_end++)
		joined |= *name_end == '-' || *name_end == '_';
	if (*name_end != ' ' || !(end = skip_separator(shape_skip(name_end, "_|"))) ||
	    (!joined && name_end[1] != ' '))
		return NULL;
	add_source(line, at, name_end);
	return end;
}

/* "job<tab>step<tab>2025-…", as `gh run view --log` prints it. */
static const char *skip_job_and_step(const char *at, struct log_line *line)
{
	const char *tab = strchr(at, '\t');

	(void)line;
	tab = tab ? strchr(tab + 1, '\t') : NULL;
	return tab && shape_skip(tab + 1, "9999-99-99T") ? tab + 1 : NULL;
}

/* "<4>[    3.904017][   T26] ", of which any part may be missing, and the forms of dmesg. */
static const char *skip_printk(const char *start, struct log_line *line)
{
	const char *at = shape_skip(start, "<9>") ?:
			 shape_skip(start, "kern  :*:_") ?: shape_skip(start, "kern  :* _: ") ?: start;
	const char *level_end = at;
	const char *caller;

	at = shape_skip(at, "[_#.999999]") ?: shape_skip(at, "[aaa aaa _# 99:99:99 9999]") ?: at;
	caller = shape_skip(at, "_[_");
	if (shape_skip(caller, "T#]") || shape_skip(caller, "C#]")) {
		at = strchr(caller, ']') + 1;
		add_source(line, caller, at - 1);
	}
	if (at == start)
		return NULL;
	at += at > level_end && *at == ' ';

	/* journalctl -o short-monotonic has the kernel's time before syslog's host and tag. */
	const char *message = *start == '[' && at[strcspn(at, " :")] == ' '
				      ? skip_syslog_tag(at, line, true)
				      : NULL;

	line->kernel |= !message;
	return message ?: at;
}

/* "4,312,3904017,-,caller=T26;" as /dev/kmsg and netconsole have it. */
static const char *skip_kmsg(const char *at, struct log_line *line)
{
	const char *flags = shape_skip(at, "#,#,#,");
	const char *caller = shape_skip(flags, "-,c\\aller=");
	const char *end = shape_skip(flags, "*;");

	if (end && caller)
		add_source(line, caller, end - 1);
	line->kernel |= end != NULL;
	return end;
}

/*
 * "# " of TAP and Questa, "# COUT: " of Riviera, "##[error]" of GitHub Actions and "#12 0.345 " of
 * docker build.
 */
static const char *skip_hash(const char *at, struct log_line *line)
{
	const char *end = skip_separator(str_after(at, "# COUT:") ?: at + 1);

	line->commented |= end != NULL;
	return end ?: str_after(at, "##[error]") ?: skip_separator(shape_skip(at + 1, "# #.#"));
}

static const char *skip_prefix(const char *at, struct log_line *line)
{
	if (is_digit(*at))
		return skip_ctest(at, line) ?: skip_dated(at, line) ?: skip_clock(at, line) ?:
		       skip_logcat(at, line) ?: skip_kmsg(at, line);
	if (*at == '[')
		return skip_bracketed_time(at, line) ?: skip_printk(at, line);
	if (*at == '<' || (*at == 'k' && str_starts(at, "kern  :")))
		return skip_printk(at, line);
	if (*at == '#')
		return skip_hash(at, line);
	if (is_letter(*at))
		return skip_syslog(at, line) ?: skip_brief_logcat(at, line) ?:
		       skip_compose(at, line) ?: skip_job_and_step(at, line);
	return NULL;
}

void line_parse(struct log_line *line, char *storage, const char *bytes, size_t length)
{
	const char *text = storage;
	struct wrapped_line wrapped;

	length = MIN_OF(length, LINE_LIMIT);
	while (length && (bytes[length - 1] == ' ' || bytes[length - 1] == '\t'))
		length--;
	memcpy(storage, bytes, length);
	storage[length] = '\0';
	/* Logs that were joined have a byte-order mark in the middle. */
	text += utf8_bom_length(storage, length);

	line->whole = text;
	line->source[0] = '\0';
	line->kernel = line->commented = false;
	for (int depth = 0; depth < PREFIX_DEPTH; depth++) {
		const char *next = skip_prefix(text, line);

		if (!next && (*text == '{' || *text == '-') &&
		    wrapped_line_open(storage + (text - storage), &wrapped)) {
			if (wrapped.source)
				add_source(line, wrapped.source,
					   wrapped.source + wrapped.source_length);
			next = wrapped.text;
			length = (size_t)(wrapped.text - storage) + wrapped.length;
		}
		if (!next)
			break;
		text = next;
		/* What follows the kernel's own prefix is its message, whatever it looks like. */
		if (line->kernel && *text != '[' && *text != '#')
			break;
	}
	line->text = text;
	line->length = (size_t)(storage + length - text);
}
