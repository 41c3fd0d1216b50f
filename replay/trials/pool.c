#include "replay/trials/pool.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/temporary.h"
#include "base/text.h"
#include "capture/keep/program.h"
#include "replay/trials/job.h"
#include "replay/trials/load.h"

#define MOST_ATTEMPTS 3
#define CANCEL_SECONDS 10

struct batch {
	struct replay_pool *pool;
	struct job *jobs;
	size_t count;
	size_t started;
	size_t running;
	size_t finished;
};

static int make_shared_scratch(const char *near, char **ret, struct error *err)
{
	cleanup_free char *resolved = path_resolve(near);
	cleanup_free char *parent = path_dirname(resolved);
	const char *places[] = { resolved, parent, "." };
	int r = 0;

	array_foreach(place, places) {
		r = temporary_create_folder(*place, ".refail-jobs.", ret);
		if (r == 0)
			return 0;
	}
	return error_set(err, -r, "--via needs a shared folder beside %s, and cannot create one",
			 near);
}

static int parse_launcher(const char *via, struct strv *words, struct error *err)
{
	int r = shell_split(via, words, err);

	cleanup_free char *found =
		r == 0 && words->count > 0 ? program_find_own(words->items[0], ".") : NULL;

	if (r == 0 && (!found || access(found, X_OK) < 0))
		return error_say(err, ENOENT, "cannot run the launcher '%s': no such command", via);
	return r;
}

int pool_open(const struct pool_options *options, const char *near, struct replay_pool *ret,
	      struct error *err)
{
	cleanup_pool struct replay_pool pool = { .options = *options, .activity = "replaying" };
	int r = options->via ? parse_launcher(options->via, &pool.launcher, err) : 0;

	interrupt_catch();
	if (r == 0)
		r = options->via ? make_shared_scratch(near, &pool.scratch, err)
				 : dir_create_temporary("refail-pool", &pool.scratch, err);
	if (r < 0)
		return r;
	pool.options.jobs = MAX_OF(1, options->jobs);
	pool.deadline = options->budget > 0 ? clock_seconds() + options->budget : 0;
	*ret = pool;
	pool = (struct replay_pool){ 0 };
	return 0;
}

void pool_close(struct replay_pool *pool)
{
	tree_discard(&pool->scratch);
	strv_release(&pool->launcher);
}

bool pool_is_over(const struct replay_pool *pool)
{
	return interrupt_pending() || (pool->deadline > 0 && clock_seconds() > pool->deadline);
}

static void show_progress(const struct batch *batch)
{
	if (batch->pool->options.progress)
		batch->pool->options.progress(batch->finished, batch->count, batch->pool->activity);
}

static void start(struct batch *batch, struct job *job)
{
	struct error cause;

	if (job_start(batch->pool, job, &cause) == 0) {
		batch->running++;
		return;
	}
	str_replace(&job->trial->trouble, xstrdup(cause.message));
	batch->finished++;
}

static void collect_ended(struct batch *batch, bool is_cancelling)
{
	for (struct job *job = batch->jobs; job < batch->jobs + batch->started; job++) {
		int status = 0;

		if (!job->pid || waitpid(job->pid, &status, WNOHANG) == 0)
			continue;
		batch->running--;
		bool answered = job_collect(batch->pool, job, status);

		if (!answered && (is_cancelling || pool_is_over(batch->pool))) {
			str_replace(&job->trial->trouble, NULL);
		} else if (!answered && job->attempts < MOST_ATTEMPTS) {
			start(batch, job);
		} else {
			batch->finished++;
			if (job->trial->discard)
				tree_discard(&job->trial->dir);
			batch->pool->replays += job->trial->done;
			show_progress(batch);
		}
	}
}

static void await_child(void)
{
	sigset_t events;

	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigtimedwait(&events, NULL, &(struct timespec){ .tv_nsec = 100000000 });
}

static void signal_running(const struct batch *batch, int signal_number)
{
	for (size_t i = 0; i < batch->started; i++)
		if (batch->jobs[i].pid)
			kill(-batch->jobs[i].pid, signal_number);
}

/* SIGTERM makes a replay end its test, and a launcher such as srun cancel its job. */
static void cancel(struct batch *batch)
{
	double give_up = clock_seconds() + CANCEL_SECONDS;

	signal_running(batch, SIGTERM);
	while (batch->running > 0) {
		await_child();
		if (clock_seconds() > give_up)
			signal_running(batch, SIGKILL);
		collect_ended(batch, true);
	}
}

static void run_batch(struct batch *batch)
{
	show_progress(batch);
	while (batch->finished < batch->count && !pool_is_over(batch->pool)) {
		while (batch->started < batch->count &&
		       batch->running < (size_t)batch->pool->options.jobs)
			start(batch, &batch->jobs[batch->started++]);
		if (batch->running > 0)
			await_child();
		collect_ended(batch, false);
	}
	cancel(batch);
}

int pool_run(struct replay_pool *pool, struct trial *trials, size_t count, struct error *err)
{
	cleanup_free struct job *jobs = xcalloc(count, sizeof(*jobs));
	cleanup_load struct load load = { 0 };
	size_t troubled = 0;
	sigset_t events;
	sigset_t before;

	for (size_t i = 0; i < count; i++) {
		jobs[i].trial = &trials[i];
		/* A job on a farm may start in another folder. */
		strv_foreach(path, &pool->options.allow_write)
			strv_push_owned(&trials[i].changes.allow_write, path_resolve(path));
	}
	if (pool->options.load && pool->launcher.count == 0)
		load_start(&load);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigprocmask(SIG_BLOCK, &events, &before);
	run_batch(&(struct batch){ .pool = pool, .jobs = jobs, .count = count });
	sigprocmask(SIG_SETMASK, &before, NULL);

	for (size_t i = 0; i < count; i++) {
		troubled += trials[i].trouble != NULL;
		free(jobs[i].file);
	}
	return count > 0 && troubled == count ? error_say(err, EIO, "%s", trials[0].trouble) : 0;
}

void trial_release(struct trial *trial)
{
	if (!trial->out)
		tree_discard(&trial->dir);
	free(trial->dir);
	free(trial->trouble);
	changes_release(&trial->changes);
	json_decref(trial->report);
	*trial = (struct trial){ 0 };
}
