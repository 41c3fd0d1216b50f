#include "replay/experiments/search/oracle.h"

#include "base/alloc.h"

void tally_add(struct tally *tally, enum answer answer)
{
	tally->hits += answer == ANSWER_HIT;
	tally->passes += answer == ANSWER_PASS;
	tally->others += answer == ANSWER_OTHER;
}

void tally_merge(struct tally *tally, const struct tally *more)
{
	tally->hits += more->hits;
	tally->passes += more->passes;
	tally->others += more->others;
}

size_t tally_count(const struct tally *tally, enum answer answer)
{
	if (answer == ANSWER_HIT)
		return tally->hits;
	return answer == ANSWER_PASS ? tally->passes : tally->others;
}

size_t tally_total(const struct tally *tally)
{
	return tally->hits + tally->passes + tally->others;
}

double tally_rate(const struct tally *tally)
{
	return tally->hits ? (double)tally->hits / (double)tally_total(tally) : 0;
}

bool tally_is_mixed(const struct tally *tally)
{
	return tally->hits > 0 && tally->hits < tally_total(tally);
}

bool tally_mostly_passes(const struct tally *tally)
{
	return tally->passes > tally->others;
}

/* One batch, no wider than the oracle, so that little is lost when the time runs out. */
static int ask_batch(struct oracle *oracle, const void *question, size_t total, struct tally *tally,
		     struct error *err)
{
	size_t count = MIN_OF(oracle->width, total - tally_total(tally));
	cleanup_free const void **questions = xcalloc(count, sizeof(*questions));
	cleanup_free enum answer *answers = xcalloc(count, sizeof(*answers));

	for (size_t i = 0; i < count; i++)
		questions[i] = question;
	int r = oracle->ask(oracle, questions, count, answers, err);

	for (size_t i = 0; r == 0 && i < count; i++)
		tally_add(tally, answers[i]);
	return r;
}

int oracle_top_up(struct oracle *oracle, const void *question, size_t total, struct tally *tally,
		  struct error *err)
{
	int r = 0;

	while (r == 0 && tally_total(tally) < total)
		r = ask_batch(oracle, question, total, tally, err);
	return r;
}

int oracle_seek_hit(struct oracle *oracle, const void *question, size_t total, struct tally *tally,
		    struct error *err)
{
	int r = 0;

	while (r == 0 && tally->hits == 0 && tally_total(tally) < total)
		r = ask_batch(oracle, question, total, tally, err);
	return r;
}
