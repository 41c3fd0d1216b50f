#include "runner/recording/seal.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "capture/record/swap.h"
#include "runner/cli/command.h"
#include "runner/cli/terminal.h"

struct options {
	bool json;
};

static const struct option_spec specs[] = { OPTION_JSON(struct options), { 0 } };

struct tally {
	struct strv sealed;
	struct strv running;
	struct strv damaged;
	size_t already;
};

static void tally_release(struct tally *tally)
{
	strv_release(&tally->sealed);
	strv_release(&tally->running);
	strv_release(&tally->damaged);
}

static int seal_one(const char *dir, struct tally *tally, struct error *err)
{
	cleanup_record struct record record = { 0 };
	int r = record_load(dir, &record, err);

	if (r < 0 || !record_is_live(&record))
		record_remove_debris(dir);
	if (r < 0)
		return r;
	if (record.state == RECORD_SEALED) {
		seal_drop_snapshot(&record);
		tally->already++;
	} else if (record_is_live(&record)) {
		strv_push(&tally->running, dir);
	} else {
		str_replace(&record.dir, path_resolve(dir));
		r = seal_abandoned(&record, err);
		if (r == 0)
			strv_push(&tally->sealed, dir);
	}
	return r;
}

static void print(const struct tally *tally)
{
	strv_foreach(dir, &tally->sealed)
		say(STYLE_PLAIN, "sealed %s\n", dir);
	strv_foreach(dir, &tally->running)
		say(STYLE_DIM, "still running: %s\n", dir);
	say(STYLE_BOLD, "%zu sealed, %zu sealed already, %zu still running, %zu damaged\n",
	    tally->sealed.count, tally->already, tally->running.count, tally->damaged.count);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup(tally_release) struct tally tally = { 0 };
	cleanup_strv struct strv dirs = { 0 };

	strv_foreach(root, operands) {
		int r = swap_recover(root, err);

		if (r == 0 && pack_recognize(root))
			r = error_say(err, EINVAL, "%s is a pack, whose records need no sealing",
				      root);
		if (r < 0 || (r = record_find_all(root, &dirs, err)) < 0)
			return r;
	}
	strv_foreach(dir, &dirs) {
		if (seal_one(dir, &tally, err) < 0) {
			terminal_error("%s", err->message);
			strv_push(&tally.damaged, dir);
		}
	}
	if (options->json) {
		cleanup_json json_t *result = json_pack(
			"{s:o, s:I, s:o, s:o}", "sealed", json_texts(&tally.sealed),
			"already_sealed", (json_int_t)tally.already, "running",
			json_texts(&tally.running), "damaged", json_texts(&tally.damaged));

		terminal_print_json(result);
	} else {
		print(&tally);
	}
	return tally.damaged.count > 0 ? EXIT_TROUBLE : EXIT_YES;
}

const struct command command_seal = {
	.name = "seal",
	.summary = "finish records whose recorder was killed",
	.operands = "[RUN|ROOT...]",
	.description =
		"A harness that ends a slow test with SIGKILL ends its recorder too. This keeps\n"
		"the files of such runs, so run it before the workspace is rebuilt or wiped. It\n"
		"leaves finished and running records alone, and is safe to repeat.\n\n"
		"Exits 0, or 2 if a record is damaged.",
	.example = "refail seal refail-runs",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.shorthand = SHORTHAND_ROOT,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
