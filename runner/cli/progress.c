#include "runner/cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "base/text.h"

#define BAR_CELLS 24

static bool showing;

void progress_show(size_t done, size_t total, const char *format, ...)
{
	cleanup_buf struct buf line = { 0 };
	struct winsize size = { 0 };
	va_list arguments;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || str_equal(getenv("TERM"), "dumb"))
		return;
	va_start(arguments, format);
	cleanup_free char *label = xvasprintf(format, arguments);
	va_end(arguments);

	if (total > 0) {
		buf_add_char(&line, '[');
		for (size_t cell = 0; cell < BAR_CELLS; cell++)
			buf_add_char(&line, (cell + 1) * total <= done * BAR_CELLS ? '#' : '.');
		buf_printf(&line, "] %zu/%zu %s", done, total, label);
	} else {
		buf_printf(&line, "[%zu] %s", done, label);
	}
	cleanup_free char *shown = text_clipped(line.data, size.ws_col > 1 ? size.ws_col - 1U : 79);

	fflush(stdout);
	fprintf(stderr, "\r%s\033[K", shown);
	showing = true;
}

void progress_clear(void)
{
	if (showing)
		fputs("\r\033[K", stderr);
	showing = false;
}
