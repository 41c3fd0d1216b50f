#include "runner/cli/run_operand.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/terminal.h"

const struct option_spec log_option_specs[] = {
	OPTION(LIST, struct log_options, symbols, 0, "symbols", "PATH",
	       "a program, vmlinux, module, debug file or folder of them"),
	OPTION(STRING, struct log_options, config, 0, "config", "FILE",
	       "use this refail.json, not the nearest one"),
	{ 0 },
};

/* The copy has no name, so nothing is left behind however the command ends. */
static int copy_pipe(const char *path, struct run_operand *operand, struct error *err)
{
	cleanup_fd int from =
		str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char chunk[64 * KIB];
	ssize_t got;

	if (from < 0)
		return error_set(err, errno, "cannot open %s", path);
	if (!(operand->copy = tmpfile()))
		return error_set(err, errno, "cannot make a temporary copy of %s", path);
	while ((got = fd_read(from, chunk, sizeof(chunk))) > 0)
		if ((got = fd_write_all(fileno(operand->copy), chunk, (size_t)got)) < 0)
			break;
	if (got < 0)
		return error_set(err, (int)-got, "cannot make a temporary copy of %s", path);
	operand->log = xasprintf("/proc/self/fd/%d", fileno(operand->copy));
	return 0;
}

static int open_log(const char *path, const struct analysis_options *options, bool rereadable,
		    struct run_operand *operand, struct error *err)
{
	int r;

	if (str_equal(path, "-") && isatty(STDIN_FILENO))
		return error_say(err, EINVAL,
				 "standard input is a terminal; pipe a log in, or name one");
	if (!rereadable || (!str_equal(path, "-") && file_is_regular(path)))
		operand->log = xstrdup(path);
	else if ((r = copy_pipe(path, operand, err)) < 0)
		return r;
	return analysis_of_log(operand->log, options, &operand->loaded.analysis, err);
}

int run_operand_open(const char *path, const struct log_options *options, bool rereadable,
		     struct run_operand *operand, struct error *err)
{
	struct analysis_options analysis = { .config = options->config,
					     .symbols = &options->symbols,
					     .symbolize = true };
	int r;

	strv_foreach(symbols, &options->symbols)
		if (access(symbols, R_OK) < 0)
			return error_set(err, errno, "--symbols: cannot read %s", symbols);
	operand->is_record = file_is_directory(path) || pack_recognize(path);
	r = operand->is_record ? loaded_record_open_with(path, &analysis, &operand->loaded, err)
			       : open_log(path, &analysis, rereadable, operand, err);
	if (r < 0)
		return r;
	strv_foreach(warning, &operand->loaded.analysis.warnings)
		terminal_warn("%s: %s", path, warning);
	return 0;
}

struct compared_run run_operand_as_run(const struct run_operand *operand)
{
	return (struct compared_run){ .record = operand->is_record ? &operand->loaded.record : NULL,
				      .log = operand->log,
				      .analysis = &operand->loaded.analysis };
}

void run_operand_release(struct run_operand *operand)
{
	loaded_record_release(&operand->loaded);
	if (operand->copy)
		fclose(operand->copy);
	free(operand->log);
}
