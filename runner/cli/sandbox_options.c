#include "runner/cli/sandbox_options.h"

#include "replay/sandbox/probe.h"
#include "runner/cli/terminal.h"

int sandbox_options_check(const struct strv *allow_write, bool no_namespace, struct error *err)
{
	struct error gap;

	strv_foreach(path, allow_write)
		if (access(path, F_OK) < 0)
			return error_say(
				err, errno,
				"--allow-write cannot reach '%s' (%s); make it first, or name the folder that will hold it",
				path, strerror(errno));
	if (protection_probe(no_namespace, &gap) < 0)
		terminal_warn("%s", gap.message);
	return 0;
}
