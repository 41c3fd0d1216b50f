#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/json.h"
#include "base/temporary.h"
#include "base/text.h"
#include "runner/cli/command.h"
#include "runner/cli/help.h"
#include "runner/cli/terminal.h"
#include "runner/commands/table.h"

static int dispatch(char **arguments)
{
	static char help_option[] = "--help";
	bool asks_help = str_equal(arguments[0], "help");
	const char *name = asks_help ? arguments[1] : arguments[0];

	if (!name || str_equal(name, "--help") || str_equal(name, "-h")) {
		help_print_overview(overview, arguments[0] ? stdout : stderr);
		return arguments[0] ? EXIT_YES : EXIT_TROUBLE;
	}
	if (str_equal(name, "--version")) {
		puts("refail " REFAIL_VERSION);
		return EXIT_YES;
	}
	for (const struct command *const *command = commands; *command; command++)
		if (str_equal(name, (*command)->name))
			return command_execute(*command, asks_help ? (char *[]){ help_option, NULL }
								   : arguments + 1);
	terminal_error("unknown command '%s'; see 'refail --help'", name);
	return EXIT_TROUBLE;
}

/*
 * Otherwise the first file we open would become a standard stream. A filler is close-on-exec, which
 * both marks it and leaves the descriptor closed for a test.
 */
static void fill_closed_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	fill_closed_streams();
	alloc_warm_up(64 * KIB);
	json_setup();
	/* Unpacked packs last until then. */
	atexit(temporary_remove_all);
	int status = dispatch(argc > 0 ? argv + 1 : argv);
	bool is_written = fflush(stdout) == 0 && !ferror(stdout);

	/* The reader has seen enough, and the command has tidied up: end quietly, as filters do. */
	if (interrupt_pending() == SIGPIPE) {
		temporary_remove_all();
		die_by_signal(SIGPIPE);
	}
	if (!is_written) {
		terminal_error("cannot write the result to standard output: %s", strerror(errno));
		return EXIT_TROUBLE;
	}
	return status;
}
