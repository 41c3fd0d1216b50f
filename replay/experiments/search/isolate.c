#include "replay/experiments/search/isolate.h"

#include "replay/experiments/search/contrast.h"

/* Trials of the passing run before a search that takes the test to be steady. */
#define FIRST_LOOK 2
/* Trials before a failure that needs no difference is said to come every time. */
#define LONG_LOOK 20
#define MOST_EXPLANATIONS 8
#define ATTEMPTS 3
/* The chance of starting a search for nothing, and of confirming a difference that does nothing. */
#define RISK_OF_SEARCH 0.01
#define RISK_OF_ANSWER 0.01

/* A test that was taken to be steady gave two answers to one question. */
#define NOT_STEADY (-EAGAIN)

struct search {
	struct oracle oracle; /* passes questions on, and notes the smallest hit */
	struct oracle *inner;
	size_t count;
	bool *pool; /* the differences that no explanation has as a cause yet */
	struct isolation *out;
};

static size_t set_size(const bool *set, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += set[i];
	return size;
}

static bool *set_new(const struct search *search, const bool *like)
{
	bool *set = xcalloc(search->count + 1, sizeof(*set));

	return like ? memcpy(set, like, search->count * sizeof(*set)) : set;
}

static void set_fill(bool *set, size_t count)
{
	for (size_t i = 0; i < count; i++)
		set[i] = true;
}

static int ask_and_note(struct oracle *self, const void *const *questions, size_t count,
			enum answer *answers, struct error *err)
{
	struct search *search = (struct search *)self;
	bool *suspects = search->out->suspects;
	int r = search->inner->ask(search->inner, questions, count, answers, err);

	for (size_t i = 0; r == 0 && i < count; i++)
		if (answers[i] == ANSWER_HIT &&
		    set_size(questions[i], search->count) < set_size(suspects, search->count))
			memcpy(suspects, questions[i], search->count * sizeof(*suspects));
	return r;
}

/* For each position, tries the held differences with those of the pool that come before it. */
static int probe_prefixes(struct search *search, const bool *held, const uint64_t *positions,
			  size_t count, struct boundary *boundary, struct error *err)
{
	cleanup_free bool *sets = xcalloc(count, search->count * sizeof(*sets));
	cleanup_free const void **questions = xcalloc(count, sizeof(*questions));
	cleanup_free enum answer *answers = xcalloc(count, sizeof(*answers));

	for (size_t i = 0; i < count; i++) {
		bool *set = sets + i * search->count;

		for (size_t at = 0; at < search->count; at++)
			set[at] = held[at] || (at < positions[i] && search->pool[at]);
		questions[i] = set;
	}
	int r = ask_and_note(&search->oracle, questions, count, answers, err);

	for (size_t i = 0; r == 0 && i < count; i++)
		boundary_learn(boundary, positions[i], answers[i] == ANSWER_HIT);
	return r;
}

/* Lowers *length to that of the shortest prefix which fails together with the held differences. */
static int shorten_prefix(struct search *search, const bool *held, size_t *length,
			  struct error *err)
{
	cleanup_boundary struct boundary boundary = { .top = *length,
						      .rates = &search->out->rates };
	cleanup_free uint64_t *positions = xcalloc(search->oracle.width, sizeof(*positions));
	size_t count;
	int r = 0;

	/* Most failures have one cause, so first see whether those held are enough. */
	if (set_size(held, search->count) > 0)
		r = probe_prefixes(search, held, positions, 1, &boundary, err);
	else
		boundary_learn(&boundary, 0, false);
	while (r == 0 && (count = boundary_propose(&boundary, positions, search->oracle.width)) > 0)
		r = probe_prefixes(search, held, positions, count, &boundary, err);
	*length = boundary_best(&boundary);
	return r;
}

static int find_enough(struct search *search, bool *held, struct error *err)
{
	for (size_t length = search->count; length > 0;) {
		int r = shorten_prefix(search, held, &length, err);

		if (r < 0)
			return r;
		if (length > 0) {
			length--;
			held[length] = search->pool[length];
		}
	}
	return 0;
}

/* Returns 1 if `less` fails less often than `more`. Adds to both tallies. */
static int fails_less(struct search *search, struct contrast_arm more, struct contrast_arm less,
		      struct error *err)
{
	if (search->out->rates.flaky)
		return contrast_run(&search->oracle, more, less, ANSWER_HIT, RISK_OF_ANSWER, err);

	int r = oracle_top_up(&search->oracle, more.question, CONFIRMATIONS, more.tally, err);

	if (r == 0)
		r = oracle_top_up(&search->oracle, less.question, CONFIRMATIONS, less.tally, err);
	if (r < 0)
		return r;
	if (more.tally->hits < tally_total(more.tally) || tally_is_mixed(less.tally))
		return NOT_STEADY;
	return less.tally->hits == 0;
}

/* Tries the set without each member in turn. Returns 0 after dropping one that is not needed. */
static int check_members(struct search *search, bool *set, struct explanation *explanation,
			 struct error *err)
{
	cleanup_free bool *rest = set_new(search, set);

	for (size_t i = 0; i < search->count; i++) {
		if (!set[i])
			continue;
		struct member *member = vec_push(explanation, (struct member){ .difference = i });

		rest[i] = false;
		int r = fails_less(search, (struct contrast_arm){ set, &explanation->with },
				   (struct contrast_arm){ rest, &member->without }, err);

		if (r == 0)
			set[i] = false;
		if (r <= 0)
			return r;
		rest[i] = true;
		member->prerequisite = !tally_mostly_passes(&member->without);
	}
	return 1;
}

/*
 * Members may break the run only when they are parted, like an option and its value. Tries the set
 * without all that seem to be prerequisites. Returns 0 after dropping them as not needed.
 */
static int check_prerequisites(struct search *search, bool *set, struct explanation *explanation,
			       struct error *err)
{
	cleanup_free bool *rest = set_new(search, set);
	struct tally without = { 0 };

	vec_foreach(member, explanation)
		rest[member->difference] = !member->prerequisite;
	if (set_size(rest, search->count) + 2 > explanation->count)
		return 1;
	int r = fails_less(search, (struct contrast_arm){ set, &explanation->with },
			   (struct contrast_arm){ rest, &without }, err);

	if (r == 0)
		memcpy(set, rest, search->count * sizeof(*set));
	if (r <= 0 || !tally_mostly_passes(&without))
		return r;
	vec_foreach(member, explanation)
		if (member->prerequisite)
			*member = (struct member){ .difference = member->difference,
						   .without = without,
						   .inseparable = true };
	return 1;
}

/* Takes the causes out of the pool. Returns 1 if what is left still holds the failure. */
static int remove_causes(struct search *search, const bool *set, struct explanation *explanation,
			 struct tally *left, struct error *err)
{
	size_t before = set_size(search->pool, search->count);

	vec_foreach(member, explanation)
		search->pool[member->difference] = member->prerequisite;
	if (set_size(search->pool, search->count) == before)
		return 0;
	int r = fails_less(search, (struct contrast_arm){ set, &explanation->with },
			   (struct contrast_arm){ search->pool, left }, err);

	return r < 0 ? r : r == 0 && left->hits > 0;
}

/*
 * A lone cause is confirmed by the failing run without it. That also shows that there is no second
 * cause, and the passing run has been tried already. Returns 1 if it settles the matter.
 */
static int confirm_lone_cause(struct search *search, const bool *set,
			      struct explanation *explanation, struct error *err)
{
	cleanup_free bool *rest = set_new(search, search->pool);
	struct member member = { 0 };

	if (set_size(set, search->count) != 1 || !tally_mostly_passes(&search->out->rates.passing))
		return 0;
	while (!set[member.difference])
		member.difference++;
	rest[member.difference] = false;
	int r = fails_less(search, (struct contrast_arm){ set, &explanation->with },
			   (struct contrast_arm){ rest, &member.without }, err);

	if (r <= 0 || !tally_mostly_passes(&member.without))
		return MIN_OF(r, 0);
	vec_push(explanation, member);
	return 1;
}

/* Cuts the set down to its needed members, with fresh trials. It may end up empty. */
static int confirm_members(struct search *search, bool *set, struct explanation *explanation,
			   struct error *err)
{
	for (;;) {
		int r = check_members(search, set, explanation, err);

		if (r == 1)
			r = check_prerequisites(search, set, explanation, err);
		if (r != 0)
			return r;
		vec_release(explanation);
		explanation->with = (struct tally){ 0 };
	}
}

/* Adds one explanation, if there is one. Returns 1 if the pool holds another. */
static int explain_once(struct search *search, struct error *err)
{
	cleanup_free bool *set = set_new(search, NULL);
	struct explanation explanation = { 0 };
	struct tally left = { 0 };
	int r = find_enough(search, set, err);

	if (r == 0)
		r = confirm_lone_cause(search, set, &explanation, err);
	bool settled = r == 1;

	if (r == 0)
		r = confirm_members(search, set, &explanation, err);
	if (r < 0 || explanation.count == 0) {
		vec_release(&explanation);
		return MIN_OF(r, 0);
	}
	struct explanation *kept = vec_push(search->out, explanation);

	return settled ? 0 : remove_causes(search, set, kept, &left, err);
}

/* Returns 1 if the passing run does fail less often than the failing one. */
static int sides_differ(struct search *search, struct error *err)
{
	struct rates *rates = &search->out->rates;
	cleanup_free bool *none = set_new(search, NULL);
	struct contrast_arm failing = { search->pool, &rates->failing };
	struct contrast_arm passing = { none, &rates->passing };
	struct oracle *oracle = &search->oracle;
	int r = 0;

	if (search->count > 0)
		r = oracle_top_up(oracle, none, FIRST_LOOK, &rates->passing, err);
	if (r == 0 && (rates->passing.hits > 0 || search->count == 0))
		r = oracle_top_up(oracle, search->pool, LONG_LOOK, &rates->failing, err);
	if (r == 0 && rates->passing.hits > 0)
		r = oracle_top_up(oracle, none, LONG_LOOK / 2, &rates->passing, err);
	rates->flaky |= tally_is_mixed(&rates->failing) || tally_is_mixed(&rates->passing);
	if (r < 0 || search->count == 0)
		return r;
	if (!rates->flaky)
		return rates->passing.hits == 0;
	return contrast_run(oracle, failing, passing, ANSWER_HIT, RISK_OF_SEARCH, err);
}

/* Doubles the trials behind the rates that guide a search. */
static int measure_sides_again(struct search *search, struct error *err)
{
	struct rates *rates = &search->out->rates;
	cleanup_free bool *none = set_new(search, NULL);
	size_t total = 2 * tally_total(&rates->failing);
	int r = oracle_top_up(&search->oracle, search->pool, total, &rates->failing, err);

	if (r == 0)
		r = oracle_top_up(&search->oracle, none, total, &rates->passing, err);
	rates->flaky |= tally_is_mixed(&rates->failing) || rates->passing.hits > 0;
	return r;
}

static void forget_explanations(struct isolation *isolation)
{
	vec_foreach(explanation, isolation)
		vec_release(explanation);
	vec_release(isolation);
}

static int explain(struct search *search, struct error *err)
{
	forget_explanations(search->out);
	set_fill(search->pool, search->count);
	int r = sides_differ(search, err);

	if (r != 1)
		return r;
	r = explain_once(search, err);
	/* Chance can lead a search to a set that fresh trials then reject. */
	for (int attempt = 1; r == 0 && search->out->count == 0 && attempt < ATTEMPTS; attempt++) {
		r = measure_sides_again(search, err);
		if (r == 0)
			r = explain_once(search, err);
	}
	while (r == 1 && search->out->count < MOST_EXPLANATIONS)
		r = explain_once(search, err);
	return MIN_OF(r, 0);
}

int isolate(struct oracle *oracle, size_t differences, const struct tally *baseline,
	    struct isolation *out, struct error *err)
{
	struct search search = {
		.oracle = { .ask = ask_and_note, .width = oracle->width },
		.inner = oracle,
		.count = differences,
		.out = out,
	};
	cleanup_free bool *pool = set_new(&search, NULL);

	search.pool = pool;
	*out = (struct isolation){ .rates.failing = *baseline, .suspects = set_new(&search, NULL) };
	set_fill(out->suspects, differences);
	int r = explain(&search, err);

	if (r != NOT_STEADY || out->rates.flaky)
		return r;
	out->rates.flaky = true;
	return explain(&search, err);
}

void isolation_release(struct isolation *isolation)
{
	forget_explanations(isolation);
	free(take_ptr(isolation->suspects));
}
