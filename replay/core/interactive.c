#include "replay/core/interactive.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/elf/image.h"
#include "capture/keep/program.h"
#include "capture/process/launch.h"
#include "capture/process/tree.h"

/* The arguments as a shell takes them, reading the recorded stdin. The descriptor stays open. */
static char *arguments_with_stdin(const struct record *record, const struct strv *words)
{
	cleanup_free char *path = record_path(record, RECORD_STDIN);
	cleanup_free char *joined = shell_join(words);
	int fd = open(path, O_RDONLY);

	return fd < 0 ? take_ptr(joined) : xasprintf("%s </dev/fd/%d", joined, fd);
}

static void prepare_shell(const struct session *session, struct strv *argv, struct strv *env)
{
	const char *shell = getenv("SHELL");
	cleanup_free char *command = arguments_with_stdin(session->record, session->argv);

	strv_push(argv, shell && access(shell, X_OK) == 0 ? shell : "/bin/sh");
	env_set(env, "REFAIL_COMMAND", command);
	if (isatty(STDIN_FILENO) && getenv("TERM") && !env_get(env, "TERM"))
		env_set(env, "TERM", getenv("TERM"));
}

/* gdb itself would not survive tight limits, so they are set as it starts the test. */
static char *limits_wrapper(const json_t *conditions)
{
	cleanup_free char *prlimit = program_find_own("prlimit", "/");
	struct buf wrapper = { 0 };
	const char *name;
	json_t *limit;

	if (!prlimit)
		return NULL;
	buf_printf(&wrapper, "set exec-wrapper %s", prlimit);
	json_object_foreach(json_object_get(conditions, "limits"), name, limit)
		buf_printf(&wrapper, " --%s=%s:%s", name, json_get_string(limit, "soft"),
			   json_get_string(limit, "hard"));
	return buf_take(&wrapper);
}

static void add_command(struct strv *argv, char *command)
{
	strv_push(argv, "-ex");
	strv_push_owned(argv, command);
}

static int prepare_debugger(const struct session *session, struct strv *argv, json_t *conditions,
			    struct error *err)
{
	static const char *const its_own[] = { "LINES", "COLUMNS" };
	cleanup_free char *gdb = program_find_own("gdb", "/");
	cleanup_fd int fd = session->program ? file_open_regular(session->program, NULL) : -1;
	cleanup_image struct image image = image_read(fd);
	cleanup_strv struct strv words = { 0 };
	char *wrapper = gdb && fd >= 0 ? limits_wrapper(conditions) : NULL;
	bool is_script = !image.is_elf && image.interpreter;

	if (!gdb)
		return error_say(err, ENOENT, "--gdb needs gdb in PATH; install it");
	if (fd < 0)
		return error_say(err, ENOENT, "the program %s is missing", session->argv->items[0]);
	if (is_script && image.argument)
		strv_push(&words, image.argument);
	if (is_script)
		strv_push(&words, session->program);
	strv_extend_array(&words, session->argv->items + 1);
	cleanup_free char *arguments = arguments_with_stdin(session->record, &words);

	strv_push(argv, gdb);
	strv_push(argv, "-q");
	add_command(argv, xstrdup("set disable-randomization off"));
	add_command(argv, xasprintf("set args %s", arguments));
	array_foreach(name, its_own)
		if (!env_get(session->env, *name))
			add_command(argv, xasprintf("unset environment %s", *name));
	if (wrapper) {
		add_command(argv, wrapper);
		json_object_del(conditions, "limits");
	}
	strv_push(argv, is_script ? image.interpreter : session->program);
	return 0;
}

static void wait_until_left(pid_t pid)
{
	sigset_t events;

	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigaddset(&events, SIGTERM);
	sigprocmask(SIG_BLOCK, &events, NULL);
	while (waitpid(pid, NULL, WNOHANG) == 0)
		if (sigwaitinfo(&events, NULL) == SIGTERM)
			tree_signal(SIGKILL);
	tree_signal(SIGKILL);
}

int interactive_run_program(const struct strv *argv, const struct strv *env,
			    const json_t *conditions, struct error *err)
{
	cleanup(child_release) struct child child = { 0 };

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	int r = launch_start(&(struct launch){ .program = argv->items[0],
					       .argv = argv,
					       .env = env,
					       .conditions = conditions,
					       .fds = { 0, 1, 2 } },
			     &child, err);

	if (r < 0)
		return r;
	wait_until_left(child.pid);
	return child.failure->code
		       ? error_say(err, child.failure->code, "%s", child.failure->message)
		       : 0;
}

int interactive_run(enum interactive kind, const struct session *session, struct error *err)
{
	cleanup_json json_t *conditions = json_deep_copy(session->conditions);
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv env = { 0 };

	int r = 0;

	strv_extend(&env, session->env);
	if (kind == INTERACTIVE_SHELL)
		prepare_shell(session, &argv, &env);
	else
		r = prepare_debugger(session, &argv, conditions, err);
	return r < 0 ? r : interactive_run_program(&argv, &env, conditions, err);
}
