#include "replay/trials/job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/trials/load.h"

#define REPORT_LIMIT (256 * MIB)
/* A shared file system may show another host's new file late. */
#define REPORT_PATIENCE_SECONDS 5

static char *beside(const char *file, const char *suffix)
{
	return xasprintf("%s.%s", file, suffix);
}

/* Succeeds if it has left an answer, which may be that the replay was refused. */
static int answer(const struct loaded_record *loaded, const struct replay_request *request,
		  const char *file, struct error *err)
{
	cleanup_replay struct replay replay = { 0 };
	cleanup_free char *error_file = beside(file, "error");
	int r = replay_run(loaded, request, &replay, err);

	if (r == 0 || r == -EINTR)
		return r;
	return file_write(error_file, err->message, strlen(err->message), NULL);
}

int job_serve(const char *file, struct error *err)
{
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_load struct load load = { 0 };
	cleanup_changes struct changes changes = { 0 };
	cleanup_json json_t *json = NULL;
	int r = json_read_file(file, REPORT_LIMIT, &json, err);
	cleanup_free char *record = json_get_bytes(json, "record");
	cleanup_free char *out = json_get_bytes(json, "out");
	cleanup_free char *only = json_get_bytes(json, "only");

	if (r == 0 && (!record || !out))
		return error_say(err, EINVAL, "%s is not a job that refail wrote", file);
	interrupt_catch();
	if (r == 0)
		r = loaded_record_open(record, &loaded, err);
	if (r == 0 && only)
		r = loaded_record_follow(&loaded, only, err);
	if (r < 0)
		return r;
	fields_from_json(&changes_type, json_object_get(json, "changes"), &changes);
	if (json_get_bool(json, "load"))
		load_start(&load);
	return answer(&loaded,
		      &(struct replay_request){ .changes = &changes,
						.out = out,
						.disposable = json_get_bool(json, "disposable") },
		      file, err);
}

static int write_request(const struct replay_pool *pool, const struct job *job, struct error *err)
{
	const struct trial *trial = job->trial;
	cleanup_free char *record = path_resolve(trial->loaded->path);
	cleanup_json json_t *json = json_pack(
		"{s:o, s:o, s:o, s:b, s:b}", "record", json_bytes(record), "out",
		json_bytes(trial->dir), "changes", fields_to_json(&changes_type, &trial->changes),
		"disposable", !trial->out, "load", pool->options.load);

	json_set_bytes(json, "only", trial->loaded->only);
	return json_publish_file(job->file, json, err);
}

/*
 * srun runs its words as they are, while ssh joins them and has a shell split them again. Words
 * that need no quotes survive both. Others go into `sh -c ':; exec WORDS'`, which a second shell
 * reads as `sh -c :` and then the same `exec WORDS`.
 */
static void add_job_command(const char *file, struct strv *argv)
{
	cleanup_strv struct strv words = { 0 };

	strv_push_owned(&words, path_resolve("/proc/self/exe"));
	strv_push(&words, "job");
	strv_push_owned(&words, path_resolve(file));
	cleanup_free char *plain = strv_join(&words, " ");
	cleanup_free char *quoted = shell_join(&words);

	if (str_equal(plain, quoted)) {
		strv_extend(argv, &words);
		return;
	}
	strv_push(argv, "/bin/sh");
	strv_push(argv, "-c");
	strv_push_owned(argv, xasprintf(":; exec %s", quoted));
}

static _Noreturn void run_launcher(const struct replay_pool *pool, const struct job *job)
{
	cleanup_free char *log = beside(job->file, "log");
	struct strv argv = { 0 };
	int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	strv_extend(&argv, &pool->launcher);
	add_job_command(job->file, &argv);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	execvp(argv.items[0], argv.items);
	dprintf(fd, "cannot run %s: %s\n", argv.items[0], strerror(errno));
	_exit(127);
}

static _Noreturn void run_child(const struct replay_pool *pool, const struct job *job)
{
	const struct trial *trial = job->trial;
	struct error err;
	sigset_t none;

	/* Ctrl-C reaches only the pool, which then ends each job once and in order. */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (pool->launcher.count > 0)
		run_launcher(pool, job);
	_exit(answer(trial->loaded,
		     &(struct replay_request){ .changes = &trial->changes,
					       .out = trial->dir,
					       .disposable = !trial->out },
		     job->file, &err) < 0);
}

int job_start(struct replay_pool *pool, struct job *job, struct error *err)
{
	struct trial *trial = job->trial;
	size_t serial = ++pool->serial;

	/* A lost job may still be writing, so each attempt has its own names. */
	str_replace(&job->file, xasprintf("%s/%zu.job", pool->scratch, serial));
	str_replace(&trial->dir, trial->out ? path_resolve(trial->out)
					    : xasprintf("%s/%zu", pool->scratch, serial));
	job->attempts++;
	int r = pool->launcher.count > 0 ? write_request(pool, job, err) : 0;

	if (r < 0)
		return r;
	fflush(NULL);
	pid_t pid = fork();

	if (pid == 0)
		run_child(pool, job);
	if (pid < 0)
		return error_set(err, errno, "cannot start a replay");
	setpgid(pid, pid);
	job->pid = pid;
	return 0;
}

static bool read_answer(struct job *job)
{
	struct trial *trial = job->trial;
	cleanup_free char *error_file = beside(job->file, "error");
	cleanup_free char *report = path_join(trial->dir, RECORD_REPORT);

	str_replace(&trial->trouble, file_first_line(error_file));
	if (trial->trouble)
		return true;
	if (json_read_file(report, REPORT_LIMIT, &trial->report, NULL) < 0)
		return false;
	trial->done = verdict_from_name(json_get_string(trial->report, "verdict"), &trial->verdict);
	trial->class = trial_class_from_name(json_get_string(trial->report, "class"));
	trial->failed = json_get_bool(json_object_get(trial->report, "replayed"), "failed");
	return true;
}

static char *describe_loss(const struct job *job, int wait_status)
{
	struct outcome outcome = outcome_from_wait_status(wait_status);
	cleanup_free char *ending = outcome_describe(&outcome);
	cleanup_free char *log = beside(job->file, "log");
	cleanup_free char *said = file_first_line(log);

	return xasprintf("a job was lost without a result (%s%s%s)", ending, said ? ": " : "",
			 said ? said : "");
}

bool job_collect(const struct replay_pool *pool, struct job *job, int wait_status)
{
	double patience =
		clock_seconds() + (pool->launcher.count > 0 ? REPORT_PATIENCE_SECONDS : 0);

	job->pid = 0;
	while (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 0) {
		if (read_answer(job))
			return true;
		if (clock_seconds() >= patience || interrupt_pending())
			break;
		usleep(100000);
	}
	str_replace(&job->trial->trouble, describe_loss(job, wait_status));
	return false;
}
