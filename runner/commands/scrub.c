#include "capture/scrub/scrub.h"

#include "analyze/reports/regression/stored_result.h"
#include "base/dir.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "capture/record/swap.h"
#include "runner/cli/command.h"
#include "runner/cli/progress.h"
#include "runner/cli/terminal.h"

/* Where each record has a value of its own, it is not sought in every other. */
#define MOST_SHARED_VALUES 64

struct options {
	struct strv names;
	struct strv excludes;
	bool dry_run;
	bool json;
};

static const struct option_spec specs[] = {
	OPTION(LIST, struct options, names, 0, "secret", "NAME",
	       "this variable's value is a secret too"),
	OPTION(LIST, struct options, excludes, 0, "exclude", "GLOB",
	       "drop the kept files that match"),
	OPTION(FLAG, struct options, dry_run, 'n', "dry-run", NULL,
	       "list what would change, and change nothing"),
	OPTION_JSON(struct options),
	{ 0 },
};

/* An operand. A pack is unpacked to `scratch`, and written again if anything in it changes. */
struct target {
	const char *path;
	char *scratch;
	char *root;
	struct strv dirs;
};

struct targets {
	VEC_OF(struct target);
};

static void targets_release(struct targets *targets)
{
	vec_foreach(target, targets) {
		tree_discard(&target->scratch);
		free(target->root);
		strv_release(&target->dirs);
	}
	vec_release(targets);
}

static int open_target(struct target *target, bool dry_run, struct error *err)
{
	int r = 0;

	if (pack_is_file(target->path)) {
		if ((r = dir_create_temporary("refail-pack", &target->scratch, err)) < 0)
			return r;
		target->root = path_join(target->scratch, "record");
		r = dir_create(target->root, err);
		r = r < 0 ? r : pack_extract(target->path, target->root, err);
	} else {
		target->root = xstrdup(target->path);
		r = dry_run ? 0 : swap_recover(target->path, err);
	}
	if (r < 0 || (r = record_find_all(target->root, &target->dirs, err)) < 0)
		return r;
	if (target->dirs.count == 0)
		return error_say(err, ENOENT,
				 "%s holds no record; name a folder that 'refail record' wrote",
				 target->path);
	return 0;
}

/* A value that one record has in a variable may stand in the log of another. */
static void add_recorded_values(const char *dir, const struct strv *names, struct secrets *known,
				struct strv *seen)
{
	cleanup_record struct record record = { 0 };

	if (record_load(dir, &record, NULL) < 0)
		return;
	strv_foreach(name, names) {
		const char *value = env_get(&record.env, name);

		if (value || strv_contains(&record.secrets, name))
			strv_push_unique(seen, name);
		if (value && *value && !strstr(value, "<secret:") &&
		    known->count < MOST_SHARED_VALUES)
			secrets_add(known, name, value, strlen(value));
	}
}

static int find_named_values(const struct targets *targets, const struct strv *names,
			     struct secrets *known, struct error *err)
{
	cleanup_strv struct strv seen = { 0 };

	strv_foreach(name, names) {
		const char *value = getenv(name);

		if (strchr(name, '='))
			return error_say(
				err, EINVAL,
				"--secret takes a variable's name; put the value in your environment");
		if (value && *value) {
			secrets_add(known, name, value, strlen(value));
			strv_push(&seen, name);
		}
	}
	vec_foreach(target, targets)
		for (size_t i = 0; names->count > 0 && i < target->dirs.count; i++)
			add_recorded_values(target->dirs.items[i], names, known, &seen);
	strv_foreach(name, names)
		if (!strv_contains(&seen, name))
			return error_say(
				err, ENOENT,
				"no record has the variable %s; set it to the secret in your environment",
				name);
	vec_foreach(secret, known)
		if (strlen(secret->value) < SHORTEST_SOUGHT_SECRET)
			terminal_warn(
				"%s is under %d bytes, so it is hidden in its own variable only",
				secret->name, SHORTEST_SOUGHT_SECRET);
	return 0;
}

static char *shown_path(const struct target *target, const char *dir)
{
	return target->scratch ? path_rebase(dir, target->root, target->path) : xstrdup(dir);
}

static int write_pack_again(const struct target *target, struct error *err)
{
	cleanup_free char *file = path_resolve(target->path);
	cleanup_free char *name = pack_folder_name(file);

	return pack_write(target->root, name, file, err);
}

/* A record that cannot be scrubbed is reported, and the rest go on. */
static int scrub_target(const struct scrub *scrub, const struct target *target, json_t *result,
			struct error *err)
{
	bool has_changed = false;

	for (size_t i = 0; i < target->dirs.count && !interrupt_pending(); i++) {
		cleanup_free char *shown = shown_path(target, target->dirs.items[i]);
		cleanup_strv struct strv changed = { 0 };

		progress_show(i, target->dirs.count, "scrubbing");
		if (scrub_record(scrub, target->dirs.items[i], &changed, err) < 0) {
			terminal_error("cannot scrub %s: %s", shown, err->message);
			json_append(json_object_get(result, "failed"),
				    json_pack("{s:o, s:o}", "record", json_text(shown), "reason",
					      json_text(err->message)));
		} else if (changed.count > 0) {
			has_changed = true;
			json_append(json_object_get(result, "scrubbed"),
				    json_pack("{s:o, s:o}", "record", json_text(shown), "files",
					      json_texts(&changed)));
		} else {
			json_set_count(result, "clean",
				       (uint64_t)json_get_integer(result, "clean") + 1);
		}
	}
	if (interrupt_pending())
		return error_say(err, EINTR, "interrupted; run it again to scrub the rest");
	return target->scratch && has_changed && !scrub->dry_run ? write_pack_again(target, err)
								 : 0;
}

static void print_text(const json_t *result, bool dry_run)
{
	const json_t *scrubbed = json_object_get(result, "scrubbed");
	size_t count = json_array_size(scrubbed);

	for (size_t i = 0; i < count; i++) {
		const json_t *files = json_object_get(json_array_get(scrubbed, i), "files");

		say(STYLE_PLAIN, "%s\n", json_get_string(json_array_get(scrubbed, i), "record"));
		for (size_t k = 0; k < json_array_size(files); k++) {
			const char *file = json_string_value(json_array_get(files, k));

			say(STYLE_DIM, "  %s%s\n", file, file[0] == '/' ? " (no longer kept)" : "");
		}
	}
	say(STYLE_BOLD, "%s %zu record%s, and found nothing in %lld.\n",
	    dry_run ? "Would scrub" : "Scrubbed", count, plural(count),
	    (long long)json_get_integer(result, "clean"));
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup(targets_release) struct targets targets = { 0 };
	cleanup_secrets struct secrets known = { 0 };
	cleanup_map struct map searched = { 0 };
	cleanup_json json_t *result = json_pack("{s:b, s:[], s:i, s:[]}", "dry_run",
						options->dry_run, "scrubbed", "clean", 0, "failed");
	const struct scrub scrub = { &known,	       &options->names,	    &options->excludes,
				     options->dry_run, stored_result_renew, &searched };
	int r = 0;

	interrupt_catch();
	for (size_t i = 0; r == 0 && i < operands->count; i++)
		r = open_target(vec_push(&targets, { .path = operands->items[i] }),
				options->dry_run, err);
	if (r == 0)
		r = find_named_values(&targets, &options->names, &known, err);
	for (size_t i = 0; r == 0 && i < targets.count; i++)
		r = scrub_target(&scrub, &targets.items[i], result, err);
	if (r < 0)
		return r;
	if (options->json)
		terminal_print_json(result);
	else
		print_text(result, options->dry_run);
	return json_array_size(json_object_get(result, "failed")) > 0 ? EXIT_TROUBLE : EXIT_YES;
}

const struct command command_scrub = {
	.name = "scrub",
	.summary = "take a leaked secret out of stored records",
	.operands = "[RUN|ROOT...]",
	.description =
		"Hides secrets in the records, their replays and their reports, and drops the\n"
		"kept files that hold one. It finds what 'record' would find today. --secret adds\n"
		"a variable, with the value that it has in your environment or in a record.\n"
		"Each record changes in one step. A pack is written anew.\n\n"
		"Exits 0, or 2 if a record could not be scrubbed.",
	.example = "refail scrub refail-runs --secret VENDOR_KEY --exclude '*.pem'",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.shorthand = SHORTHAND_ROOT,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
