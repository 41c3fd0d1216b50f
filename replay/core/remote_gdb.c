#include "replay/core/remote_gdb.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <termios.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/keep/program.h"
#include "replay/core/interactive.h"

/* The run has begun by the time gdb connects, but people and scripts type "run" all the same. */
static const char script_format[] =
	"set confirm off\n"
	"set sysroot /\n"
	"set remotetimeout 86400\n"
	"set breakpoint pending on\n"
	"set $refail_has_run = 0\n"
	"define run\n"
	"  if $refail_has_run\n"
	"    echo To run it from the start, leave gdb and replay the record again.\\n\n"
	"  else\n"
	"    set $refail_has_run = 1\n"
	"    continue\n"
	"  end\n"
	"end\n"
	"define start\n"
	"  tbreak main\n"
	"  run\n"
	"end\n"
	"target remote %s\n";

/* Returns our end. `ret_far_end` is held open, or ours would be hung up until gdb connects. */
static int open_line(int *ret_far_end, struct error *err)
{
	cleanup_fd int fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct termios mode;

	if (fd < 0 || unlockpt(fd) < 0 ||
	    (*ret_far_end = open(ptsname(fd), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
	    tcgetattr(*ret_far_end, &mode) < 0)
		return error_set(err, errno, "cannot open a pseudo-terminal for gdb");
	cfmakeraw(&mode);
	tcsetattr(*ret_far_end, TCSANOW, &mode);
	return take_fd(&fd);
}

static int run_gdb(const char *gdb, const char *program, const char *line, struct error *err)
{
	cleanup_fd int script = memfd_create("refail-gdb-script", 0);
	cleanup_free char *text = xasprintf(script_format, line);
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv env = { 0 };
	/* The supervisor has SIGINT blocked, and gdb needs it for Ctrl-C. */
	cleanup_json json_t *conditions = json_pack("{s:{}}", "signals");

	if (script < 0 || fd_write_all(script, text, strlen(text)) < 0)
		return error_set(err, errno, "cannot create a file in memory");
	strv_push(&argv, gdb);
	strv_push(&argv, "-q");
	strv_push(&argv, "-x");
	strv_push_owned(&argv, xasprintf("/dev/fd/%d", script));
	strv_push(&argv, program);
	strv_extend_array(&env, environ);
	return interactive_run_program(&argv, &env, conditions, err);
}

int remote_gdb_fork(const struct record *record, int *ret_fd, struct error *err)
{
	const char *program = record->pin.log.failed_program;
	cleanup_free char *gdb = program_find_own("gdb", "/");
	cleanup_fd int far_end = -1;

	*ret_fd = -1;
	if (!gdb)
		return error_say(err, ENOENT, "--gdb needs gdb in PATH; install it");
	if (!program || program[0] != '/')
		return error_say(err, ENOENT,
				 "the record does not say which program failed; pin it again");
	cleanup_fd int fd = open_line(&far_end, err);

	if (fd < 0)
		return fd;
	cleanup_free char *line = xstrdup(ptsname(fd));

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t child = fork();

	if (child < 0)
		return error_set(err, errno, "cannot start a process");
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		/* The test may get a /proc of its own, in which gdb would not find itself. */
		unshare(CLONE_NEWNS);
		*ret_fd = take_fd(&fd);
		return 0;
	}
	fd_close(&fd);
	return run_gdb(gdb, program, line, err);
}
