#include "base/temporary.h"

#include <signal.h>

#include "base/dir.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"

struct temporary {
	struct temporary *next;
	char *path;
	pid_t owner;
};

/* A signal handler walks it, so it changes only while signals are blocked. */
static struct temporary *temporaries;

void temporary_remove_all(void)
{
	for (const struct temporary *each = temporaries; each; each = each->next)
		if (each->owner == getpid())
			tree_remove(each->path, NULL);
}

static void remove_and_die(int signal_number)
{
	temporary_remove_all();
	die_by_signal(signal_number);
}

/* A signal that is ignored, or that a command has caught to tidy up by itself, stays so. */
static void catch_fatal_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };
	struct sigaction action = { .sa_handler = remove_and_die };
	struct sigaction before;

	sigfillset(&action.sa_mask);
	array_foreach(number, signals)
		if (sigaction(*number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(*number, &action, NULL);
}

static sigset_t block_signals(void)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	return before;
}

/* Clang 14 takes a variable that only its cleanup reads for unused. */
#define cleanup_signals cleanup(restore_signals) __attribute__((unused))

static void restore_signals(const sigset_t *before)
{
	sigprocmask(SIG_SETMASK, before, NULL);
}

int temporary_create_folder(const char *parent, const char *stem, char **ret_path)
{
	cleanup_free char *resolved = path_resolve(parent);
	cleanup_free char *name = xasprintf("%sXXXXXX", stem);
	cleanup_free char *path = path_join(resolved, name);
	cleanup_free struct temporary *entry = xmalloc(sizeof(*entry));
	cleanup_signals sigset_t before = block_signals();

	if (!mkdtemp(path))
		return error_result(errno);
	*entry = (struct temporary){ temporaries, take_ptr(path), getpid() };
	temporaries = take_ptr(entry);
	catch_fatal_signals();
	*ret_path = xstrdup(temporaries->path);
	return 0;
}

void temporary_forget(const char *path)
{
	struct temporary **link = &temporaries;

	while (*link && !str_equal((*link)->path, path))
		link = &(*link)->next;
	if (!*link)
		return;
	cleanup_signals sigset_t before = block_signals();
	cleanup_free struct temporary *entry = *link;

	*link = entry->next;
	free(entry->path);
}
