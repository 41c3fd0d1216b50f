/* Every way in which a process can end without exit(): a signal, a sanitizer, _exit, a hang. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "capture/preload/library.h"
#include "replay/experiments/coverage/preload/preload.h"
#include "replay/experiments/coverage/preload/protocol.h"

#define HALT_SIGNAL (SIGRTMAX - 1)
#define SIGNAL_STACK_SIZE (256 * 1024)
/* Saving can wait for ever on a lock that the crash left held. */
#define SAVE_SECONDS 20

static const int fatal_signals[] = { SIGSEGV, SIGBUS,  SIGFPE,	SIGILL,	 SIGABRT,
				     SIGTRAP, SIGSYS,  SIGHUP,	SIGINT,	 SIGQUIT,
				     SIGTERM, SIGALRM, SIGPIPE, SIGXCPU, SIGXFSZ };

static char run_dir[PATH_MAX];
static struct timespec halt_time;
/* A child of vfork shares its parent's counters, and must leave them alone. */
static pid_t owner;
static atomic_long saving_thread;
static atomic_bool saving_done;
static sigjmp_buf saving_failed;

int run_file_open(const char *name)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "%s/%s", run_dir, name);
	return *run_dir ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
}

static void set_handler(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK | SA_NODEFER };

	NEXT(sigaction)(number, &action, NULL);
}

static void on_trouble_while_saving(int number)
{
	if (syscall(SYS_gettid) == saving_thread)
		siglongjmp(saving_failed, 1);
	if (number == SIGALRM)
		syscall(SYS_tgkill, getpid(), saving_thread, number);
	else
		while (!saving_done)
			usleep(1000);
}

/* Whatever goes wrong in here, the process still ends as it was going to. */
static void save_guarded(bool with_stack)
{
	static const int troubles[] = { SIGSEGV, SIGBUS, SIGALRM };
	struct sigaction before[sizeof(troubles) / sizeof(troubles[0])];
	sigset_t unblocked;

	sigemptyset(&unblocked);
	for (size_t i = 0; i < sizeof(troubles) / sizeof(troubles[0]); i++) {
		NEXT(sigaction)(troubles[i], NULL, &before[i]);
		set_handler(troubles[i], on_trouble_while_saving);
		sigaddset(&unblocked, troubles[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &unblocked, NULL);
	alarm(SAVE_SECONDS);
	if (sigsetjmp(saving_failed, 0) == 0) {
		modules_list_objects();
		/* The stack comes last: unwinding a smashed one can fault. */
		if (modules_save_counters() && with_stack)
			modules_write_stack();
	}
	alarm(0);
	for (size_t i = 0; i < sizeof(troubles) / sizeof(troubles[0]); i++)
		NEXT(sigaction)(troubles[i], &before[i], NULL);
}

/* The first thread to end the process saves, and the others wait for it. */
static void save(bool with_stack)
{
	long self = syscall(SYS_gettid);
	long first = 0;

	if (getpid() != owner)
		return;
	if (atomic_compare_exchange_strong(&saving_thread, &first, self)) {
		heap_use_reserve(true);
		save_guarded(with_stack);
		saving_done = true;
	}
	while (first != self && !saving_done)
		usleep(1000);
}

static void on_fatal_signal(int number)
{
	save(true);
	set_handler(number, SIG_DFL);
	raise(number);
}

static void on_sanitizer_death(void)
{
	save(true);
}

/* Returning would interrupt the call that hangs, and the test might then go on and pass. */
static void on_halt(int number)
{
	(void)number;
	save(true);
	for (;;)
		pause();
}

static bool is_watched(int number)
{
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(fatal_signals[0]); i++)
		if (fatal_signals[i] == number)
			return owner != 0;
	return false;
}

/* Our handler stands in for the default action, and the program sees only the default. */
EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	bool to_default = act && act->sa_handler == SIG_DFL;
	int r = NEXT(sigaction)(sig, act, oact);

	if (r == 0 && oact && oact->sa_handler == on_fatal_signal)
		*oact = (struct sigaction){ .sa_handler = SIG_DFL };
	if (r == 0 && to_default && is_watched(sig))
		set_handler(sig, on_fatal_signal);
	return r;
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
	sighandler_t old = NEXT(signal)(sig, handler);

	if (old != SIG_ERR && handler == SIG_DFL && is_watched(sig))
		set_handler(sig, on_fatal_signal);
	return old == on_fatal_signal ? SIG_DFL : old;
}

EXPORTED void _exit(int status)
{
	save(false);
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}

EXPORTED void quick_exit(int status)
{
	save(false);
	NEXT(quick_exit)(status);
	__builtin_unreachable();
}

EXPORTED int dlclose(void *handle)
{
	modules_list_objects();
	return NEXT(dlclose)(handle);
}

/* For a test that sets ASAN_OPTIONS itself. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return ASAN_ALLOW_PRELOAD;
}

/* Each of gcc's sanitizer libraries has a callback of its own; clang's one is in the program. */
static int watch_sanitizer(struct dl_phdr_info *module, size_t size, void *context)
{
	const char *name = module->dlpi_name;

	(void)size, (void)context;
	if (*name && !strstr(name, "san.so"))
		return 0;
	void *handle = *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : RTLD_DEFAULT;
	void (*set_callback)(void (*)(void)) = dlsym(handle, "__sanitizer_set_death_callback");

	if (set_callback)
		set_callback(on_sanitizer_death);
	dlerror();
	return 0;
}

static void watch_signals(void)
{
	static char signal_stack[SIGNAL_STACK_SIZE];
	stack_t stack;

	if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) },
			    NULL);
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(fatal_signals[0]); i++) {
		struct sigaction old;

		if (NEXT(sigaction)(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			set_handler(fatal_signals[i], on_fatal_signal);
	}
}

/* The time counts from the start of the run, not of this process. */
static void find_halt_time(const char *milliseconds)
{
	int fd = milliseconds ? run_file_open(COVERAGE_STARTED_FILE) : -1;
	struct stat status;

	if (fd < 0)
		return;
	if (fstat(fd, &status) == 0) {
		long long delay =
			strtoll(milliseconds, NULL, 10) + status.st_mtim.tv_nsec / 1000000;

		halt_time.tv_sec = status.st_mtim.tv_sec + (time_t)(delay / 1000);
		halt_time.tv_nsec = (long)(delay % 1000) * 1000000;
	}
	close(fd);
}

/* Also after a fork, which timers do not survive. */
static void adopt_process(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = HALT_SIGNAL };
	timer_t timer;

	owner = getpid();
	if (halt_time.tv_sec && timer_create(CLOCK_REALTIME, &event, &timer) == 0) {
		set_handler(HALT_SIGNAL, on_halt);
		timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){ .it_value = halt_time },
			      NULL);
	}
}

/* Opens no file unless the run hangs, so that an injected "third open fails" stays in its place. */
__attribute__((constructor)) static void start(void)
{
	const char *dir = getenv(COVERAGE_DIR_VARIABLE);
	int saved_errno = errno;

	if (!dir)
		return;
	snprintf(run_dir, sizeof(run_dir), "%s", dir);
	/* Whether an overflow crashes depends on the heap's layout, which must stay as recorded. */
	heap_use_reserve(true);
	dl_iterate_phdr(watch_sanitizer, NULL);
	watch_signals();
	find_halt_time(getenv(COVERAGE_HALT_VARIABLE));
	adopt_process();
	pthread_atfork(NULL, NULL, adopt_process);
	heap_use_reserve(false);
	errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
	modules_list_objects();
}
