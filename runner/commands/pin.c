#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/pinning.h"

struct options {
	struct pin_request request;
	struct pool_options pool;
	bool json;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec option_specs[] = {
	ROW(STRING, request.out, 'o', "output", "OUT", "the new record (default: RUN/replays/N)"),
	ROW(COUNT, request.seeds, 0, "seeds", "N", "give up after N seeds (default 2000)"),
	ROW(FLAG, request.loose, 0, "loose", NULL, "accept any failure with the same cause"),
	ROW(FLAG, request.no_namespace, 0, "no-namespace", NULL,
	    "use a plain directory, at another path"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

static int run(const void *values, const struct strv *operands, struct error *err)
{
	static const int exit_codes[] = { [PIN_INCONCLUSIVE] = EXIT_INCONCLUSIVE,
					  [PIN_NOT_FOUND] = EXIT_NO,
					  [PIN_PINNED] = EXIT_YES };
	const struct options *options = values;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	cleanup_pinning struct pinning pinning = { 0 };
	int r = loaded_record_open(operands->items[0], &loaded, err);

	if (r == 0)
		r = pool_open_with_progress(&options->pool, loaded.record.dir, &pool, err);
	if (r == 0)
		r = pin_record(&pool, &loaded, &options->request, &pinning, err);
	if (r < 0)
		return r;
	if (options->json) {
		cleanup_json json_t *json = pinning_to_json(&loaded, &pinning);

		terminal_print_json(json);
	} else {
		view_pinning(&pinning);
	}
	return exit_codes[pinning.verdict];
}

const struct command command_pin = {
	.name = "pin",
	.summary = "make a flaky failure happen every time, and show the race",
	.operands = "[RUN]",
	.description =
		"Replays the record with the order of threads, the clock and all other chance\n"
		"taken from a seed, until a seed gives the same failure. It then writes a record\n"
		"that fails every time. On the record of a pass it looks for any failure.\n\n"
		"  pinned        exit 0  the new record failed in every replay\n"
		"  not-found     exit 1  no seed gave the failure\n"
		"  inconclusive  exit 3  the run cannot be held fixed; it says what is loose",
	.example = "refail pin night -o pinned\n"
		   "refail pin passed-run --seeds 500 -j 8 --time-budget 10m",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
