#include "analyze/reports/regression/retries.h"

#include "base/clock.h"
#include "base/map.h"

/* A longer pause leaves time for someone to have mended the test. */
#define LONGEST_PAUSE_NS (30 * NS_PER_SECOND)

static void add_word(struct buf *text, const char *word)
{
	buf_add(text, word ?: "", strlen(word ?: "") + 1);
}

uint64_t retries_hash_setup(const struct record *record, const char *seed)
{
	const char *words[] = { record->name, record->cwd, record->commit, seed };
	const struct strv *lists[] = { &record->argv, &record->env, &record->labels };
	cleanup_buf struct buf text = { 0 };

	array_foreach(word, words)
		add_word(&text, *word);
	array_foreach(list, lists)
		strv_foreach(word, *list)
			add_word(&text, word);
	return hash_bytes(text.data, text.length);
}

static int by_setup_and_start(const void *left, const void *right)
{
	const struct run_summary *a = *(struct run_summary *const *)left;
	const struct run_summary *b = *(struct run_summary *const *)right;

	if (a->setup_hash != b->setup_hash)
		return a->setup_hash < b->setup_hash ? -1 : 1;
	return (a->started_ns > b->started_ns) - (a->started_ns < b->started_ns);
}

static bool is_retry_of(const struct run_summary *run, const struct run_summary *earlier)
{
	int64_t ended_ns = earlier->started_ns + (int64_t)(earlier->duration * NS_PER_SECOND);

	return run->setup_hash == earlier->setup_hash && earlier->started_ns &&
	       run->started_ns - ended_ns < LONGEST_PAUSE_NS;
}

void retries_mark(struct regression *regression)
{
	struct {
		VEC_OF(struct run_summary *);
	} runs = { 0 };

	vec_foreach(run, &regression->runs)
		vec_push(&runs, run);
	vec_sort(&runs, by_setup_and_start);
	for (size_t i = runs.count; i-- > 1;) {
		struct run_summary *earlier = runs.items[i - 1], *run = runs.items[i];

		earlier->passed_on_retry = earlier->status == RUN_FAILED &&
					   is_retry_of(run, earlier) &&
					   (run->status == RUN_PASSED || run->passed_on_retry);
	}
	vec_release(&runs);
}
