#include "capture/console/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "capture/conditions/conditions.h"

#define OPEN_FLAGS (O_RDWR | O_NOCTTY | O_CLOEXEC)

static struct winsize parse_window(const char *text)
{
	struct winsize size = { 0 };
	char *end;

	if (!text)
		return size;
	size.ws_col = (unsigned short)strtoul(text, &end, 10);
	size.ws_row = *end == 'x' ? (unsigned short)strtoul(end + 1, NULL, 10) : 0;
	return size;
}

int terminal_open(const json_t *conditions, int model, int ends[2], struct error *err)
{
	struct winsize size = parse_window(conditions_get(conditions, "streams.window"));
	cleanup_fd int ours = posix_openpt(OPEN_FLAGS);
	int theirs = ours < 0 || unlockpt(ours) < 0 ? -1 : ioctl(ours, TIOCGPTPEER, OPEN_FLAGS);
	struct termios modes;

	if (theirs < 0)
		return error_set(err, errno, "cannot open a pseudo-terminal");
	if (tcgetattr(model, &modes) == 0 || tcgetattr(theirs, &modes) == 0) {
		/* The real terminal turns LF into CRLF once the bytes reach it. */
		modes.c_oflag &= ~(tcflag_t)OPOST;
		tcsetattr(theirs, TCSANOW, &modes);
	}
	ioctl(ours, TIOCSWINSZ, &size);
	ends[0] = take_fd(&ours);
	ends[1] = theirs;
	return 0;
}
