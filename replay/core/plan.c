#include "replay/core/plan.h"

#include "analyze/logs/rules/rules.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/secret/find.h"
#include "replay/core/apply.h"
#include "replay/core/crash_signs.h"
#include "replay/core/seeds.h"

/* A replay that hangs must still end: it gets this many times the recorded duration, and some. */
#define PATIENCE_FACTOR 10
#define PATIENCE_SECONDS 60
/* A run that was ended from outside gets a little longer than it had, to show that it hangs. */
#define CUT_SHORT_FACTOR 1.5
#define CUT_SHORT_SECONDS 2

/* A legacy record runs in an empty folder, under the caller's environment and conditions. */
static void adopt_callers(struct record *record, const char *out, struct replay *replay)
{
	record->legacy = false;
	record->cwd = path_join(out, "work");
	record->workspace = xstrdup(record->cwd);
	record->settings.budget = DEFAULT_BUDGET;
	strv_extend_array(&record->env, environ);
	if (env_get(&record->env, "PWD"))
		env_set(&record->env, "PWD", record->cwd);
	json_decref(record->conditions);
	record->conditions = conditions_capture();
	json_set(record->conditions, "streams",
		 json_pack("{s:s, s:s, s:s}", "stdin", "null", "stdout", "pipe", "stderr",
			   "stdout"));

	strv_push(
		&replay->notes,
		"This is a legacy record: its environment, limits, directory, program and stdin were never recorded, so the replay may not be faithful.");
	if (!*record->argv.items[record->argv.count - 1])
		strv_push(&replay->notes, RECORD_ARGS
			  " ends in a blank line, which is passed as an empty argument.");
	if (record->argv.items[0][0] != '/' && strchr(record->argv.items[0], '/'))
		strv_push(
			&replay->notes,
			"The command is a relative path, and the replay starts in an empty directory: make it absolute in " RECORD_ARGS
			".");
}

static void hide_in(const struct secrets *secrets, struct strv *words)
{
	struct strv hidden = { 0 };

	secrets_hide_all(secrets, words, &hidden);
	strv_release(words);
	*words = hidden;
}

/* Secrets that the changes bring in are withheld too. */
static void withhold_newcomers(struct plan *plan, const struct record *original)
{
	struct record *record = &plan->record;
	cleanup_strv struct strv added = { 0 };
	const struct strv none = { 0 };

	strv_foreach(entry, &record->env)
		if (!strv_contains(&original->env, entry) && !strstr(entry, "<secret:"))
			strv_push(&added, entry);
	secrets_find(original->legacy ? &record->argv : &none, &added, &none, &none,
		     &plan->secrets);
	hide_in(&plan->secrets, &record->env);
	hide_in(&plan->secrets, &record->argv);

	secrets_list_names(&plan->secrets, &record->secrets);
}

double plan_patience(double seconds)
{
	return seconds * PATIENCE_FACTOR + PATIENCE_SECONDS;
}

bool plan_guesses_timeout(const struct record *original, const struct changes *changes)
{
	return !changes->has_timeout && !original->legacy && changes->under.count == 0 &&
	       original->settings.timeout <= 0 && !outcome_was_cut_short(&original->outcome);
}

static void choose_timeout(const struct record *original, const struct changes *changes,
			   struct plan *plan)
{
	if (changes->has_timeout)
		plan->timeout = plan->record.settings.timeout = changes->timeout;
	else if (original->legacy || changes->under.count > 0)
		plan->timeout = 0;
	else if (outcome_was_cut_short(&original->outcome) &&
		 original->outcome.ending != ENDING_TIMEOUT)
		plan->timeout = original->duration * CUT_SHORT_FACTOR + CUT_SHORT_SECONDS;
	else if (original->settings.timeout > 0)
		plan->timeout = original->settings.timeout;
	else if (original->outcome.ending == ENDING_TIMEOUT)
		plan->timeout = original->duration;
	else
		plan->timeout = plan_patience(original->duration);
	plan->timeout_signal = original->outcome.interrupted_by;
}

/* What describes the original run, and not its replay. */
static void forget_run(struct record *record, const struct loaded_record *loaded)
{
	run_result_release(&record->result);
	fields_release(&verification_type, &record->verification);
	strv_release(&record->warnings);
	str_replace(&record->log_cut_short, NULL);
	fields_release(&manifest_totals_type, &record->manifest_totals);
	record->usage = (struct resource_usage){ 0 };
	record->in_root = false;
	record->trace_is_whole = false;
	record->log_size = 0;
	str_replace(&record->relocated_from, NULL);
	str_replace(&record->relocated_to, NULL);
	str_replace(&record->replay_of, path_resolve(loaded->path));
}

/* refail.json serves many machines, so a path that this one lacks is passed over. */
static void choose_writable(const struct record *original, const struct changes *changes,
			    struct plan *plan)
{
	cleanup_strv struct strv paths = { 0 };

	config_list_writable(original, &paths);
	strv_extend(&paths, &changes->allow_write);
	strv_foreach(path, &paths) {
		cleanup_free char *real = realpath(path, NULL);

		if (real)
			strv_push_unique(&plan->writable, real);
	}
	strv_sort(&plan->writable);
}

int plan_make(const struct loaded_record *loaded, const struct changes *changes, const char *out,
	      struct plan *plan, struct replay *replay, struct error *err)
{
	const struct record *original = &loaded->record;
	struct record *record = &plan->record;

	if (original->state == RECORD_RUNNING && original->outcome.ending != ENDING_KILLED)
		return error_say(err, EBUSY,
				 "%s is still being recorded; wait until its run has ended",
				 loaded->path);
	record_copy(record, original);
	if (original->legacy)
		adopt_callers(record, out, replay);
	if (record_was_edited(original, RECORD_ARGS) || record_was_edited(original, RECORD_ENV))
		str_replace(&record->program.path, NULL);
	int r = changes_apply(changes, record, err);

	if (r < 0)
		return r;
	secrets_recover(&plan->record, &plan->secrets, &plan->missing_secrets);
	withhold_newcomers(plan, original);
	if (changes->new_seed)
		seeds_replace(record, changes->new_seed);
	strv_extend(&plan->wanted_argv, &record->argv);
	strv_extend(&plan->wanted_env, &record->env);
	if (!changes->new_seed)
		seeds_pin(loaded, record, &replay->pinned_seeds);

	plan->wanted_conditions = take_ptr(record->conditions);
	record->conditions = conditions_fit(plan->wanted_conditions);
	choose_timeout(original, changes, plan);
	choose_writable(original, changes, plan);
	plan->want_stacks = crash_is_likely(loaded, record) && changes->under.count == 0;
	forget_run(record, loaded);
	return 0;
}

void plan_release(struct plan *plan)
{
	if (plan->borrows_manifest)
		plan->record.manifest = (struct manifest){ 0 };
	record_release(&plan->record);
	strv_release(&plan->wanted_argv);
	strv_release(&plan->wanted_env);
	json_decref(plan->wanted_conditions);
	secrets_release(&plan->secrets);
	strv_release(&plan->missing_secrets);
	strv_release(&plan->writable);
}
