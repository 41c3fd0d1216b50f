#include "capture/console/keyboard.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/console/terminal.h"

#define CONTROL_D '\x04'
#define ENDS_OF_INPUT 64

void keyboard_note(struct record *record)
{
	cleanup_fd int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	record->has_terminal = fd >= 0;
}

int keyboard_open(struct keyboard *keyboard, const struct record *record, struct error *err)
{
	bool is_controlling = record->has_terminal;
	char typed[ENDS_OF_INPUT];
	int ends[2];

	if (!is_controlling &&
	    !str_equal(conditions_get(record->conditions, "streams.stdin"), "terminal"))
		return 0;
	int r = terminal_open(record->conditions, -1, ends, err);

	if (r < 0)
		return r;
	*keyboard = (struct keyboard){ .ours = ends[0], .theirs = ends[1] };
	fcntl(keyboard->ours, F_SETFL, O_NONBLOCK);
	if (is_controlling)
		ioctl(keyboard->theirs, TIOCSCTTY, 0);
	memset(typed, CONTROL_D, sizeof(typed));
	r = fd_write_all(keyboard->ours, typed, sizeof(typed));
	return r < 0 ? error_set(err, -r, "cannot write to a pseudo-terminal") : 0;
}

/* What a test writes to /dev/tty is no part of its console. */
void keyboard_serve(const struct keyboard *keyboard)
{
	char screen[4 * KIB];

	fd_read(keyboard->ours, screen, sizeof(screen));
}

/* In raw mode each waiting end of input is one byte, whatever modes the test has left. */
static size_t count_unread(int fd)
{
	struct termios modes;
	char bytes[ENDS_OF_INPUT];

	/* A shell with job control may have left us in the background, where we cannot read. */
	signal(SIGTTOU, SIG_IGN);
	tcsetpgrp(fd, getpgrp());
	if (tcgetattr(fd, &modes) < 0)
		return 0;
	cfmakeraw(&modes);
	tcsetattr(fd, TCSANOW, &modes);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	ssize_t got = fd_read(fd, bytes, sizeof(bytes));

	return got < 0 ? 0 : (size_t)got;
}

void keyboard_finish(const struct keyboard *keyboard, struct record *record)
{
	if (keyboard->ours >= 0)
		record->read_terminal = count_unread(keyboard->theirs) < ENDS_OF_INPUT;
}

void keyboard_close(struct keyboard *keyboard)
{
	fd_close(&keyboard->theirs);
	fd_close(&keyboard->ours);
}
