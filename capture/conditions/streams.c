/* What descriptors 0 to 2 are, and what else is open. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "capture/conditions/rows.h"

static const char *kind_of(int fd, struct stat *status)
{
	/* No inherited descriptor is close-on-exec: main opened this one to fill the gap. */
	if (fcntl(fd, F_GETFD) != 0 || fstat(fd, status) < 0)
		return "closed";
	if (S_ISREG(status->st_mode))
		return "file";
	if (S_ISFIFO(status->st_mode))
		return "pipe";
	if (S_ISSOCK(status->st_mode))
		return "socket";
	if (S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3))
		return "null";
	return isatty(fd) ? "terminal" : "other";
}

json_t *streams_capture(void)
{
	struct stat status[3] = { 0 };
	const char *kinds[3];
	struct winsize size = { 0 };

	for (int fd = 0; fd < 3; fd++) {
		kinds[fd] = kind_of(fd, &status[fd]);
		if (str_equal(kinds[fd], "terminal"))
			ioctl(fd, TIOCGWINSZ, &size);
	}
	bool shared = status[2].st_ino != 0 && status[1].st_dev == status[2].st_dev &&
		      status[1].st_ino == status[2].st_ino;
	json_t *streams = json_pack("{s:s, s:s, s:s}", "stdin", kinds[0], "stdout", kinds[1],
				    "stderr", shared ? "stdout" : kinds[2]);

	if (size.ws_col > 0)
		json_set(streams, "window", json_sprintf("%ux%u", size.ws_col, size.ws_row));
	return streams;
}

json_t *streams_fit(const json_t *wanted, const json_t *all)
{
	json_t *streams = fit_as_wanted(wanted, all);

	/* A device or a folder on standard input is not recorded. */
	if (str_equal(json_get_string(streams, "stdin"), "other"))
		json_set(streams, "stdin", json_string("null"));
	return streams;
}

bool streams_describe(struct difference *difference, const struct sides *sides)
{
	static const char *const telling[] = { "terminal", "closed", NULL };

	(void)sides;
	if (str_equal(difference->name, "stdin"))
		difference->what = "stdin";
	if (str_equal(difference->name, "stdin") || str_equal(difference->name, "window"))
		return true;
	/* Whatever else an output was, the recorded test wrote to a pipe. */
	return (difference->a && str_in(difference->a, telling)) ||
	       (difference->b && str_in(difference->b, telling));
}

/* The terminal and the high descriptors are looked at only after a failure, as the machine is. */
bool open_describe(struct difference *difference, const struct sides *sides)
{
	long fd;
	bool is_descriptor = parse_long(difference->name, &fd);

	if (!is_descriptor)
		difference->what = "terminal";
	return (is_descriptor && fd < FIRST_HIGH_DESCRIPTOR) ||
	       (conditions_get(sides->a, "host.cpu") && conditions_get(sides->b, "host.cpu"));
}
