#include "replay/trials/job.h"
#include "runner/cli/command.h"

static int run(const void *options, const struct strv *operands, struct error *err)
{
	(void)options;
	return job_serve(operands->items[0], err);
}

const struct command command_job = {
	.name = "job",
	.summary = "run one replay for --via",
	.operands = "FILE",
	.description = "What a --via launcher is given to run. FILE is written by refail itself.",
	.example = "refail stability night --via srun",
	.least_operands = 1,
	.most_operands = 1,
	.is_internal = true,
	.run = run,
};
