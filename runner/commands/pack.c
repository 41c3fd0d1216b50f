#include "capture/pack/pack.h"

#include "analyze/reports/regression/stored_result.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/gather.h"
#include "capture/scrub/scrub.h"
#include "capture/secret/find.h"
#include "replay/core/loaded_record.h"
#include "runner/cli/command.h"
#include "runner/cli/progress.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/pack.h"

struct options {
	const char *out;
	bool allow_secrets;
	struct judging_options judging;
	bool json;
};

static const struct option_spec specs[] = {
	OPTION(STRING, struct options, out, 'o', "output", "FILE",
	       "write to FILE (default: the folder's name" PACK_SUFFIX ")"),
	OPTION(FLAG, struct options, allow_secrets, 0, "allow-secrets", NULL,
	       "pack it as it is, although it holds a secret"),
	OPTION_INCLUDE(struct options, judging, judging_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

struct packing {
	const struct options *options;
	char *scratch;
	char *dir; /* in `scratch`: what becomes the pack's folder */
	struct pack_listing listing;
	/* With these, each search reads a file only once, however many records keep it. */
	struct map checked;
	struct map scrubbed;
	struct map searched;
};

static void packing_release(struct packing *packing)
{
	tree_discard(&packing->scratch);
	free(packing->dir);
	pack_listing_release(&packing->listing);
	map_release(&packing->checked);
	map_release(&packing->scrubbed);
	map_release(&packing->searched);
}

/* Those of whoever packs, and the record's own as far as they are at hand. */
static void find_secrets(const struct record *record, struct secrets *secrets)
{
	cleanup_strv struct strv env = { 0 };
	const struct strv none = { 0 };

	strv_extend_array(&env, environ);
	secrets_find(&none, &env, &none, &none, secrets);
	secrets_recover(record, secrets, NULL);
	secrets_find_files_of(record, &none, secrets);
}

/* Withholds the random-looking values that the run has no use for, and lists them all. */
static int withhold_unused(struct packing *packing, const struct record *gathered,
			   struct error *err)
{
	cleanup_random_values struct random_values values = { 0 };
	cleanup_secrets struct secrets unused = { 0 };
	cleanup_strv struct strv changed = { 0 };
	const struct strv none = { 0 };

	random_values_find(gathered, &packing->searched, &values, &unused);
	pack_listing_add_values(&packing->listing, &values, !packing->options->allow_secrets);
	if (packing->options->allow_secrets)
		return 0;
	return scrub_record(&(struct scrub){ .known = &unused,
					     .names = &none,
					     .excludes = &none,
					     .summarize = stored_result_renew,
					     .searched = &packing->scrubbed },
			    gathered->dir, &changed, err);
}

/* `name` is NULL for a pack of this record alone. */
static int add_record(struct packing *packing, const char *path, const char *name,
		      struct error *err)
{
	cleanup_free char *dir = name ? path_join(packing->dir, name) : xstrdup(packing->dir);
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup_record struct record gathered = { 0 };
	cleanup_strv struct strv left_out = { 0 };
	int r = loaded_record_open_with(path, &(struct analysis_options){ 0 }, &loaded, err);

	if (r < 0)
		return r;
	if (loaded.record.state == RECORD_RUNNING && loaded.record.outcome.ending != ENDING_KILLED)
		return error_say(err, EBUSY,
				 "%s is still being recorded; wait until its run has ended", path);
	find_secrets(&loaded.record, &secrets);
	r = pack_gather(&loaded.record, dir, &secrets, &gathered, &left_out, err);
	if (r == 0 && !packing->options->allow_secrets)
		r = pack_check_secrets(&gathered, &secrets, &packing->checked, err);
	if (r == 0)
		r = withhold_unused(packing, &gathered, err);
	if (r == 0)
		pack_listing_add_record(&packing->listing, &gathered, name, &left_out);
	return r < 0 && name ? error_wrap(err, r, "%s", path) : r;
}

/* A pack has no folders between its top and its records, so two of one name are numbered. */
static char *name_in_pack(const struct packing *packing, const char *path)
{
	cleanup_free char *stem = pack_folder_name(path);

	for (unsigned number = 1;; number++) {
		cleanup_free char *name =
			number == 1 ? xstrdup(stem) : xasprintf("%s-%u", stem, number);
		cleanup_free char *dir = path_join(packing->dir, name);

		if (!file_exists(dir))
			return take_ptr(name);
	}
}

static int add_failures(struct packing *packing, const char *root, struct error *err)
{
	cleanup_regression struct regression regression = { 0 };
	int r = regression_load_judged(root, &packing->options->judging, &regression, err);
	size_t failures = regression_count(&regression, RUN_FAILED);
	size_t done = 0;

	if (r < 0)
		return r;
	vec_foreach(damaged, &regression.damaged)
		terminal_warn("left out: %s", damaged->error);
	if (failures == 0)
		return error_say(err, ENOENT, "%s holds no record of a failure", root);
	vec_foreach(run, &regression.runs) {
		if (run->status != RUN_FAILED)
			continue;
		cleanup_free char *name = name_in_pack(packing, run_path(run));

		progress_show(done++, failures, "packing");
		if ((r = add_record(packing, run_path(run), name, err)) < 0)
			return r;
	}
	return 0;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	const char *path = operands->items[0];
	cleanup_free char *name = pack_folder_name(path);
	cleanup_free char *file =
		options->out ? xstrdup(options->out) : xasprintf("%s" PACK_SUFFIX, name);
	cleanup(packing_release) struct packing packing = { .options = options };

	if (file_exists(file) && !pack_is_file(file))
		return error_say(err, EEXIST,
				 "%s exists and is not a pack; name another file with -o", file);
	interrupt_catch();
	int r = dir_create_temporary("refail-pack", &packing.scratch, err);

	if (r < 0)
		return r;
	packing.dir = path_join(packing.scratch, "record");
	r = path_is_regression(path) ? add_failures(&packing, path, err)
				     : add_record(&packing, path, NULL, err);
	if (r == 0)
		r = pack_write(packing.dir, name, file, err);
	if (r == 0)
		view_pack(file, &packing.listing, options->json);
	return r;
}

const struct command command_pack = {
	.name = "pack",
	.summary = "put failures in one file that replays on another machine",
	.operands = "[RUN|ROOT]",
	.description =
		"Writes the record, its kept files, its program and the program's libraries to one\n"
		".tar.zst, and lists what that holds. Of a root it takes every failure, and stores\n"
		"equal files once. It refuses a record in which it finds a secret, and withholds\n"
		"random-looking variables that the run has no use for. Every command takes a pack\n"
		"as RUN or ROOT, and PACK/NAME as one record in it.\n\n"
		"Exits 0, or 2 if nothing was written.",
	.example = "refail pack night -o bug-1234.tar.zst\n"
		   "refail replay bug-1234.tar.zst",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
