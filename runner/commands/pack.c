#include "capture/pack/pack.h"

#include <ctype.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/gather.h"
#include "capture/secret/find.h"
#include "replay/core/loaded_record.h"
#include "runner/cli/command.h"
#include "runner/cli/terminal.h"
#include "runner/view/pack.h"

struct options {
	const char *out;
	bool allow_secrets;
	bool json;
};

static const struct option_spec specs[] = {
	OPTION(STRING, struct options, out, 'o', "output", "FILE",
	       "write to FILE (default: RUN's name" PACK_SUFFIX ")"),
	OPTION(FLAG, struct options, allow_secrets, 0, "allow-secrets", NULL,
	       "pack it although it holds a secret"),
	OPTION_JSON(struct options),
	{ 0 },
};

static char *folder_name(const char *run)
{
	cleanup_free char *resolved = path_resolve(run);
	char *name = str_substitute(path_basename(resolved), PACK_SUFFIX, "");

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !strchr("._-", *at)))
			*at = '_';
	if (!*name || str_equal(name, RECORD_FILES) || str_equal(name, RECORD_LOGS))
		str_replace(&name, xstrdup("record"));
	return name;
}

/* Those of whoever packs, and the record's own as far as they are at hand. */
static void find_secrets(const struct record *record, struct secrets *secrets)
{
	cleanup_strv struct strv env = { 0 };

	const struct strv none = { 0 };

	strv_extend_array(&env, environ);
	secrets_find(&none, &env, &none, &none, secrets);
	secrets_recover(record, secrets, NULL);
}

static int check_inputs(const struct loaded_record *loaded, const char *file, struct error *err)
{
	if (loaded->record.state == RECORD_RUNNING &&
	    loaded->record.outcome.ending != ENDING_KILLED)
		return error_say(err, EBUSY,
				 "%s is still being recorded; wait until its run has ended",
				 loaded->path);
	if (file_exists(file) && !pack_recognize(file))
		return error_say(err, EEXIST,
				 "%s exists and is not a pack; name another file with -o", file);
	return 0;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_free char *name = folder_name(operands->items[0]);
	cleanup_free char *file =
		options->out ? xstrdup(options->out) : xasprintf("%s" PACK_SUFFIX, name);
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup_record struct record gathered = { 0 };
	cleanup_strv struct strv left_out = { 0 };
	cleanup_tree char *scratch = NULL;

	interrupt_catch();
	int r = loaded_record_open_with(operands->items[0], &(struct analysis_options){ 0 },
					&loaded, err);

	if (r == 0)
		r = check_inputs(&loaded, file, err);
	if (r == 0)
		r = dir_create_temporary("refail-pack", &scratch, err);
	if (r < 0)
		return r;
	cleanup_free char *dir = path_join(scratch, "record");

	find_secrets(&loaded.record, &secrets);
	r = pack_gather(&loaded.record, dir, &secrets, &gathered, &left_out, err);
	if (r == 0 && !options->allow_secrets)
		r = pack_check_secrets(&gathered, &secrets, err);
	if (r == 0)
		r = pack_write(dir, name, file, err);
	if (r == 0)
		view_pack(file, &gathered, &left_out, options->json);
	return r;
}

const struct command command_pack = {
	.name = "pack",
	.summary = "put a record in one file that replays on another machine",
	.operands = "RUN",
	.description =
		"Writes the record, its kept files, its program and the program's libraries to one\n"
		".tar.zst, and lists what that holds. It leaves out .git, and refuses a record\n"
		"in which it finds a secret. Every command takes a pack as RUN.\n\n"
		"Exits 0, or 2 if nothing was written.",
	.example = "refail pack night -o bug-1234.tar.zst\n"
		   "refail replay bug-1234.tar.zst",
	.least_operands = 1,
	.most_operands = 1,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
