#include "runner/cli/evidence.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/terminal.h"

const struct option_spec evidence_option_specs[] = {
	OPTION(LIST, struct evidence_options, symbols, 0, "symbols", "PATH",
	       "a program, vmlinux, module, debug file or folder of them"),
	OPTION(STRING, struct evidence_options, config, 0, "config", "FILE",
	       "use this refail.json, not the nearest one"),
	{ 0 },
};

/* The copy has no name, so nothing is left behind however the command ends. */
static int copy_pipe(const char *path, struct evidence *evidence, struct error *err)
{
	cleanup_fd int from =
		str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char chunk[64 * KIB];
	ssize_t got;

	if (from < 0)
		return error_set(err, errno, "cannot open %s", path);
	if (!(evidence->copy = tmpfile()))
		return error_set(err, errno, "cannot make a temporary copy of %s", path);
	while ((got = fd_read(from, chunk, sizeof(chunk))) > 0)
		if ((got = fd_write_all(fileno(evidence->copy), chunk, (size_t)got)) < 0)
			break;
	if (got < 0)
		return error_set(err, (int)-got, "cannot make a temporary copy of %s", path);
	evidence->log = xasprintf("/proc/self/fd/%d", fileno(evidence->copy));
	return 0;
}

static int open_log(const char *path, const struct analysis_options *options, bool rereadable,
		    struct evidence *evidence, struct error *err)
{
	int r;

	if (str_equal(path, "-") && isatty(STDIN_FILENO))
		return error_say(err, EINVAL,
				 "standard input is a terminal; pipe a log in, or name one");
	if (!rereadable || (!str_equal(path, "-") && file_is_regular(path)))
		evidence->log = xstrdup(path);
	else if ((r = copy_pipe(path, evidence, err)) < 0)
		return r;
	return analysis_of_log(evidence->log, options, &evidence->loaded.analysis, err);
}

int evidence_open(const char *path, const struct evidence_options *options, bool rereadable,
		  struct evidence *evidence, struct error *err)
{
	struct analysis_options analysis = { .config = options->config,
					     .symbols = &options->symbols,
					     .symbolize = true };
	int r;

	strv_foreach(symbols, &options->symbols)
		if (access(symbols, R_OK) < 0)
			return error_set(err, errno, "--symbols: cannot read %s", symbols);
	evidence->is_record = file_is_directory(path) || pack_recognize(path);
	r = evidence->is_record ? loaded_record_open_with(path, &analysis, &evidence->loaded, err)
				: open_log(path, &analysis, rereadable, evidence, err);
	if (r < 0)
		return r;
	strv_foreach(warning, &evidence->loaded.analysis.warnings)
		terminal_warn("%s: %s", path, warning);
	return 0;
}

struct compared_run evidence_as_run(const struct evidence *evidence)
{
	return (struct compared_run){ .record =
					      evidence->is_record ? &evidence->loaded.record : NULL,
				      .log = evidence->log,
				      .analysis = &evidence->loaded.analysis };
}

void evidence_release(struct evidence *evidence)
{
	loaded_record_release(&evidence->loaded);
	if (evidence->copy)
		fclose(evidence->copy);
	free(evidence->log);
}
