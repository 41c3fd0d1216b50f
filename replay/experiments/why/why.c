#include "replay/experiments/why/why.h"
#include "replay/core/vary.h"

struct comparison_context {
	const struct record *failing;
	const struct differences *factors;
};

static int describe_mixture(const void *context, const void *question, struct changes *changes,
			    struct error *err)
{
	const struct comparison_context *runs = context;

	(void)err;
	changes_vary(changes, runs->failing, runs->factors, question);
	return 0;
}

static int find_edges(struct experiment *experiment, struct diagnosis *diagnosis,
		      const struct explanation *explanation, struct error *err)
{
	vec_foreach(member, explanation) {
		struct edge edge = { .factor = member->difference };

		if (member->prerequisite)
			continue;
		int r = numbers_find_threshold(experiment, &diagnosis->factors,
					       &diagnosis->isolation.rates, explanation,
					       edge.factor, &edge.threshold, err);

		if (r < 0)
			return r;
		if (r == 1)
			vec_push(&diagnosis->edges, edge);
	}
	return 0;
}

/* A seed taken from the clock is the usual reason for a failure that never comes back. */
static int try_to_revive(struct experiment *experiment, struct diagnosis *diagnosis,
			 struct error *err)
{
	int r = flake_search_revive(experiment, err);

	if (r <= 0)
		return r;
	experiment->standing = STANDING_REPRODUCED;
	diagnosis->isolation.rates.flaky = true;
	return flake_search_run(experiment, &experiment->baseline, &diagnosis->flake, err);
}

/* Code is to blame if a file is, or may be if nothing that was varied is. */
static void find_code_changes(const struct experiment *experiment,
			      const struct counterpart *counterpart, struct diagnosis *diagnosis)
{
	cleanup_strv struct strv files = { 0 };

	vec_foreach(explanation, &diagnosis->isolation) {
		vec_foreach(member, explanation) {
			const struct difference *factor =
				&diagnosis->factors.items[member->difference];

			if (!member->prerequisite && factor->aspect == ASPECT_FILE)
				strv_push_unique(&files, factor->name);
		}
	}
	if (files.count > 0 || (diagnosis->isolation.count == 0 && counterpart->loaded.record.dir))
		code_changes_find(experiment->loaded, counterpart, &diagnosis->factors, &files,
				  &diagnosis->code);
}

int why_diagnose(struct experiment *experiment, const struct counterpart *counterpart,
		 struct diagnosis *diagnosis, struct error *err)
{
	struct comparison_context context = { &experiment->loaded->record, &diagnosis->factors };
	struct replayer replayer = replayer_for(experiment, describe_mixture, &context);
	struct isolation *isolation = &diagnosis->isolation;
	int r = experiment_begin(experiment, err);

	if (r == 0 && experiment->standing == STANDING_NOT_REPRODUCED)
		return experiment_end_search(experiment, try_to_revive(experiment, diagnosis, err));
	if (r < 0 || experiment->standing != STANDING_REPRODUCED)
		return r;
	factors_collect(experiment, counterpart, &diagnosis->factors);
	experiment->pool->activity = "narrowing down the differences";
	r = isolate(&replayer.oracle, diagnosis->factors.count, &experiment->baseline, isolation,
		    err);
	diagnosis->has_suspects = r == -ECANCELED && isolation->count == 0;
	find_code_changes(experiment, counterpart, diagnosis);
	vec_foreach(explanation, isolation)
		if (r == 0)
			r = find_edges(experiment, diagnosis, explanation, err);
	if (r == 0 && isolation->rates.flaky)
		r = flake_search_run(experiment, &isolation->rates.failing, &diagnosis->flake, err);
	return experiment_end_search(experiment, r);
}

void diagnosis_release(struct diagnosis *diagnosis)
{
	differences_release(&diagnosis->factors);
	isolation_release(&diagnosis->isolation);
	vec_release(&diagnosis->edges);
	code_changes_release(&diagnosis->code);
	flake_search_release(&diagnosis->flake);
}

size_t diagnosis_count_causes(const struct diagnosis *diagnosis)
{
	size_t count = 0;

	vec_foreach(explanation, &diagnosis->isolation)
		vec_foreach(member, explanation)
			count += !member->prerequisite;
	vec_foreach(result, &diagnosis->flake)
		count += result->effect != EFFECT_NONE;
	return count;
}

const struct threshold *diagnosis_threshold(const struct diagnosis *diagnosis, size_t factor)
{
	vec_foreach(edge, &diagnosis->edges)
		if (edge->factor == factor)
			return &edge->threshold;
	return NULL;
}
