#include "runner/cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/text.h"
#include "runner/cli/progress.h"

static const char *const style_codes[] = {
	[STYLE_BOLD] = "1",
	[STYLE_DIM] = "2",
	[STYLE_GOOD] = "1;32",
	[STYLE_BAD] = "1;31",
	[STYLE_NOTICE] = "1;33",
	[STYLE_REMOVED] = "31",
	[STYLE_ADDED] = "32",
	[STYLE_REMOVED_WORD] = "1;7;31",
	[STYLE_ADDED_WORD] = "1;7;32",
};

static int json_fd = -1;
static bool warnings_are_muted;

bool terminal_has_color(void)
{
	static int answer = -1;

	if (answer < 0) {
		const char *no_color = getenv("NO_COLOR");

		answer = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
			 !str_equal(getenv("TERM"), "dumb");
	}
	return answer;
}

size_t terminal_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
		return 100;
	return MAX_OF(size.ws_col, 40);
}

static PRINTF_LIKE(2, 0) void say_list(enum style style, const char *format, va_list arguments)
{
	cleanup_free char *text = xvasprintf(format, arguments);
	cleanup_buf struct buf printable = { 0 };
	size_t format_length = strlen(format);
	size_t length = strlen(text);
	size_t leading = strspn(format, "\n");
	size_t trailing = 0;

	while (leading + trailing < format_length && format[format_length - 1 - trailing] == '\n')
		trailing++;
	text_add_printable(&printable, text + leading, length - leading - trailing);

	progress_clear();
	fwrite(text, 1, leading, stdout);
	if (style != STYLE_PLAIN && terminal_has_color())
		printf("\033[%sm%s\033[0m", style_codes[style], buf_str(&printable));
	else
		fputs(buf_str(&printable), stdout);
	fputs(text + length - trailing, stdout);
}

void say(enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(style, format, arguments);
	va_end(arguments);
}

void say_field(const char *label, const char *format, ...)
{
	va_list arguments;

	say(STYLE_DIM, "  %-12s ", label);
	va_start(arguments, format);
	say_list(STYLE_PLAIN, format, arguments);
	va_end(arguments);
	putchar('\n');
}

/* Allocates nothing, so that it can report that memory ran out. */
static PRINTF_LIKE(2, 0) void report(const char *prefix, const char *format, va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	for (size_t at = 0, length = strlen(text), size; at < length; at += size) {
		const unsigned char *character = (const unsigned char *)text + at;

		size = utf8_char_length(text + at, length - at);
		if (size == 0 || text_is_control(character)) {
			size = 1;
			text[at] = '?';
		}
	}
	fflush(stdout);
	progress_clear();
	fprintf(stderr, "refail: %s%s\n", prefix, text);
}

void terminal_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("", format, arguments);
	va_end(arguments);
}

void terminal_mute_warnings(void)
{
	warnings_are_muted = true;
}

void terminal_warn(const char *format, ...)
{
	va_list arguments;

	if (warnings_are_muted)
		return;
	va_start(arguments, format);
	report("warning: ", format, arguments);
	va_end(arguments);
}

void terminal_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("error: ", format, arguments);
	va_end(arguments);
}

void terminal_print_json(json_t *result)
{
	cleanup_json json_t *whole = json_pack("{s:i}", "format", RESULT_FORMAT);

	json_object_update_missing(whole, result);
	/* ASCII only: the C1 controls of a log would otherwise reach the terminal. */
	cleanup_free char *text = json_format(whole, JSON_INDENT(2) | JSON_ENSURE_ASCII);

	progress_clear();
	if (json_fd >= 0)
		fd_write_all(json_fd, text, strlen(text));
	else
		puts(text);
}

void terminal_send_json_to(int fd)
{
	json_fd = fd;
}
