#include "replay/experiments/minimize/minimize.h"
#include "replay/cases/selector.h"

#include "base/file.h"
#include "replay/experiments/minimize/pieces.h"

#define MOST_ARGUMENTS_PROBED 8

/* The one part of the run that is being cut: a list of words, or an input. */
struct stage {
	struct experiment *experiment;
	struct minimum *minimum;
	struct case_selector selector;
	size_t repeats;
	size_t cuts; /* accepted so far, in all stages */

	struct strv *words;
	struct sample *input;
	enum piece piece;
};

static bool is_held(const struct stage *stage, const struct strv *words, size_t index)
{
	bool is_program = words == &stage->minimum->argv && index == 0;

	if (words == &stage->minimum->cases &&
	    case_holds(words->items[index], stage->experiment->loaded->only))
		return true;
	return is_program || experiment_holds(stage->experiment, words->items[index]);
}

static size_t words_count(const struct stage *stage, const struct strv *words)
{
	size_t count = 0;

	for (size_t i = 0; i < words->count; i++)
		count += !is_held(stage, words, i);
	return count;
}

/* Copies the words, without the cut if they are the ones at stake. Held words are not counted. */
static void words_left(const struct stage *stage, const struct strv *words, struct cut cut,
		       struct strv *out)
{
	for (size_t i = 0, index = 0; i < words->count; i++) {
		bool counted = words == stage->words && !is_held(stage, words, i);

		if (!counted || index < cut.start || index >= cut.start + cut.length)
			strv_push(out, words->items[i]);
		index += counted;
	}
}

static int describe_input(const struct stage *stage, const struct sample *input, struct cut cut,
			  struct changes *changes, struct error *err)
{
	cleanup_buf struct buf left = { 0 };

	pieces_cut(&input->contents, stage->piece, input == stage->input ? cut : (struct cut){ 0 },
		   &left);
	if (left.length == input->bytes_before)
		return 0;
	const char *source = experiment_batch_file(stage->experiment);
	int r = file_write(source, buf_str(&left), left.length, err);

	/* The new record's copy is to be no more readable than the original's. */
	if (r == 0 && chmod(source, input->mode | S_IRUSR) < 0)
		return error_set(err, errno, "cannot set the mode of %s", source);
	if (input->path)
		changes_set_file(changes, input->path, source);
	else
		changes_set_stdin(changes, source);
	return r;
}

static void describe_cases(const struct stage *stage, struct cut cut, struct changes *changes)
{
	cleanup_strv struct strv cases = { 0 };

	words_left(stage, &stage->minimum->cases, cut, &cases);
	if (cases.count < stage->minimum->cases_before)
		case_selector_apply(&stage->selector, &stage->experiment->loaded->record, &cases,
				    changes);
}

static int describe_cut(const void *context, const void *question, struct changes *changes,
			struct error *err)
{
	const struct stage *stage = context;
	const struct record *record = &stage->experiment->loaded->record;
	struct cut cut = *(const struct cut *)question;
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv variables = { 0 };
	int r = 0;

	words_left(stage, &stage->minimum->argv, cut, &argv);
	if (argv.count < record->argv.count)
		changes_set_argv(changes, &argv);
	words_left(stage, &stage->minimum->variables, cut, &variables);
	strv_foreach(entry, &record->env) {
		cleanup_free char *name = env_entry_name(entry);

		if (!strv_contains(&variables, name))
			changes_set_env(changes, name, NULL);
	}
	describe_cases(stage, cut, changes);
	vec_foreach(input, &stage->minimum->inputs)
		if (r == 0)
			r = describe_input(stage, input, cut, changes, err);
	return r;
}

static void accept_cut(void *context, struct cut cut)
{
	struct stage *stage = context;

	stage->cuts++;
	if (stage->words) {
		struct strv left = { 0 };

		words_left(stage, stage->words, cut, &left);
		strv_release(stage->words);
		*stage->words = left;
	} else {
		cleanup_buf struct buf before = stage->input->contents;

		stage->input->contents = (struct buf){ 0 };
		pieces_cut(&before, stage->piece, cut, &stage->input->contents);
	}
}

static int run_stage(struct stage *stage, size_t count, const char *activity, struct error *err)
{
	struct replayer replayer = replayer_for(stage->experiment, describe_cut, stage);
	struct reduction reduction = { &replayer.oracle, count, stage->repeats, accept_cut, stage };

	stage->experiment->pool->activity = activity;
	int r = reduce(&reduction, err);

	stage->words = NULL;
	stage->input = NULL;
	return r;
}

static int cut_words(struct stage *stage, struct strv *words, const char *activity,
		     struct error *err)
{
	stage->words = words;
	return run_stage(stage, words_count(stage, words), activity, err);
}

static int cut_inputs(struct stage *stage, bool finely, struct error *err)
{
	vec_foreach(input, &stage->minimum->inputs) {
		stage->input = input;
		stage->piece = finely ? pieces_finest(&input->contents) : PIECE_LINE;
		int r = run_stage(stage, pieces_count(&input->contents, stage->piece),
				  finely ? "cutting bytes" : "cutting lines", err);

		if (r < 0)
			return r;
	}
	return 0;
}

/* A shorter input may need fewer options, and the other way round, so the parts take turns. */
static int cut_coarsely(struct stage *stage, struct error *err)
{
	size_t cuts_before;
	int r;

	do {
		cuts_before = stage->cuts;
		r = cut_words(stage, &stage->minimum->cases, "cutting test cases", err);
		if (r == 0)
			r = cut_inputs(stage, false, err);
		if (r == 0)
			r = cut_words(stage, &stage->minimum->argv, "cutting arguments", err);
		if (r == 0)
			r = cut_words(stage, &stage->minimum->variables, "cutting variables", err);
	} while (r == 0 && stage->cuts > cuts_before);
	return r;
}

static int cut_and_confirm(struct stage *stage, bool whole_lines, struct error *err)
{
	struct replayer replayer = replayer_for(stage->experiment, describe_cut, stage);
	struct tally *confirmation = &stage->minimum->confirmation;
	size_t trials = MAX_OF(stage->repeats, CONFIRMATIONS) * (stage->repeats > 1 ? 2 : 1);
	int r = cut_coarsely(stage, err);
	size_t coarse_cuts = stage->cuts;

	*confirmation = (struct tally){ 0 };
	if (r == 0 && !whole_lines)
		r = cut_inputs(stage, true, err);
	if (r == 0 && stage->cuts > coarse_cuts)
		r = cut_coarsely(stage, err);
	stage->experiment->pool->activity = "confirming the result";
	return r < 0 ? r
		     : oracle_top_up(&replayer.oracle, &(struct cut){ 0 }, trials, confirmation,
				     err);
}

/* Each argument that is left is needed, but some only for the test to run at all. */
static int find_decisive_arguments(struct stage *stage, struct error *err)
{
	struct replayer replayer = replayer_for(stage->experiment, describe_cut, stage);
	struct strv *argv = &stage->minimum->argv;
	size_t trials = stage->repeats > 1 ? 2 * stage->repeats : 1;
	struct cut cut = { .length = 1 };
	int r = 0;

	if (words_count(stage, argv) > MOST_ARGUMENTS_PROBED)
		return 0;
	stage->words = argv;
	stage->experiment->keep_hits = false;
	for (size_t i = 0; r == 0 && i < argv->count; i++) {
		struct tally tally = { 0 };

		if (is_held(stage, argv, i))
			continue;
		r = oracle_seek_hit(&replayer.oracle, &cut, trials, &tally, err);
		if (r == 0 && tally.passes == tally_total(&tally))
			strv_push(&stage->minimum->passes_without, argv->items[i]);
		cut.start++;
	}
	return r;
}

static int start_from_record(const struct record *record, const struct minimize_request *request,
			     struct minimum *out, struct error *err)
{
	strv_extend(&out->argv, &record->argv);
	strv_foreach(entry, &record->env) {
		cleanup_free char *name = env_entry_name(entry);

		strv_push_unique(&out->variables, name);
	}
	out->arguments_before = out->argv.count - 1;
	out->variables_before = out->variables.count;
	strv_foreach(name, &request->files) {
		int r = samples_add(&out->inputs, record, name, err);

		if (r < 0)
			return r;
	}
	return 0;
}

static void list_cases(struct stage *stage)
{
	const struct experiment *experiment = stage->experiment;

	if (case_selector_find(experiment->loaded, &stage->selector))
		case_selector_list(&stage->selector, experiment->loaded, &experiment->common);
	if (stage->selector.names.count > 1)
		strv_extend(&stage->minimum->cases, &stage->selector.names);
	stage->minimum->cases_before = stage->minimum->cases.count;
}

/* The filter is no argument to cut, so it joins the command only at the end. */
static void add_filter_to_command(const struct stage *stage)
{
	cleanup_changes struct changes changes = { 0 };

	changes_set_argv(&changes, &stage->minimum->argv);
	describe_cases(stage, (struct cut){ 0 }, &changes);
	strv_extend(&stage->minimum->command, &changes.argv);
}

static void stage_release(struct stage *stage)
{
	case_selector_release(&stage->selector);
}

int minimize(struct experiment *experiment, const struct minimize_request *request,
	     struct minimum *out, struct error *err)
{
	cleanup(stage_release) struct stage stage = { .experiment = experiment, .minimum = out };
	int r = start_from_record(&experiment->loaded->record, request, out, err);

	/* Every accepted cut leaves a record, so Ctrl-C need not wait for one more replay. */
	experiment->keep_hits = true;
	if (r == 0)
		r = experiment_begin(experiment, err);
	if (r < 0 || experiment->standing != STANDING_REPRODUCED)
		return r;

	list_cases(&stage);
	stage.repeats = reduce_repeats_for(&experiment->baseline);
	r = cut_and_confirm(&stage, request->whole_lines, err);
	if (r == 0 && stage.repeats == 1 && out->confirmation.hits < CONFIRMATIONS) {
		/* The first replays hid that it is flaky, so good cuts may have been given up. */
		struct tally seen = out->confirmation;

		tally_add(&seen, ANSWER_HIT);
		stage.repeats = reduce_repeats_for(&seen);
		r = cut_and_confirm(&stage, request->whole_lines, err);
	}
	if (r == 0)
		r = find_decisive_arguments(&stage, err);
	add_filter_to_command(&stage);
	r = experiment_end_search(experiment, r);
	return r < 0 ? r : experiment_publish_hit(experiment, &out->dir, err);
}

void minimum_release(struct minimum *minimum)
{
	strv_release(&minimum->argv);
	strv_release(&minimum->command);
	strv_release(&minimum->cases);
	strv_release(&minimum->variables);
	strv_release(&minimum->passes_without);
	samples_release(&minimum->inputs);
	free(take_ptr(minimum->dir));
}
