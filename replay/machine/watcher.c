#include "replay/machine/watcher.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/preload/library.h"
#include "capture/trace/file_calls.h"
#include "replay/machine/clock_offset.h"

#define MOST_FILES 256
#define MOST_SHARED 16

EMBED_LIBRARY(clock_library, "librefail-clock.so");

struct machine_watcher {
	struct watcher watcher;
	struct record *record;
	const struct listener *listener;
	char *library_dir; /* NULL unless the clock is forced */
};

static struct machine_use *use_of(struct watcher *self)
{
	return &((struct machine_watcher *)self)->record->machine_use;
}

static void note(struct strv *list, size_t most, const char *text)
{
	if (list->count < most)
		strv_push_unique(list, text);
}

static void handle_open(struct watcher *self, struct trap *trap, const void *detail)
{
	static const char *const random_devices[] = { "/dev/urandom", "/dev/random", NULL };
	static const char *const fact_files[] = { "/etc/hosts", "/etc/localtime",
						  "/sys/devices/system/cpu/online", NULL };
	const struct record *record = ((struct machine_watcher *)self)->record;
	const struct file_operand *operand = ((const struct file_call *)detail)->operands;
	uint64_t flags = trap->arguments[operand->name];
	struct machine_use *use = use_of(self);
	char path[PATH_MAX];

	if (trap->before_exec || !file_operand_path(operand, trap, path))
		return;
	if (str_in(path, random_devices)) {
		note(&use->randomness, MOST_FILES, path);
	} else if (str_in(path, fact_files) ||
		   (path_under(path, "/usr/lib/locale") && strstr(path, "/LC_"))) {
		note(&use->files, MOST_FILES, path);
	} else if ((flags & O_CREAT) && !(flags & O_EXCL) && use->shared.count < MOST_SHARED) {
		cleanup_free char *normal = path_normalize(path);

		if (!path_under(normal, record->cwd) && !path_under(normal, "/proc") &&
		    (!path_under(normal, "/dev") || path_under(normal, "/dev/shm")))
			note(&use->shared, MOST_SHARED, normal);
	}
}

/* glibc draws one such word in every process that allocates, and for each temporary name. */
static void handle_getrandom(struct watcher *self, struct trap *trap, const void *detail)
{
	bool is_glibcs = trap->arguments[1] == sizeof(long) && trap->arguments[2] == GRND_NONBLOCK;

	(void)detail;
	if (!trap->before_exec && trap->arguments[1] > 0 && !is_glibcs)
		note(&use_of(self)->randomness, MOST_FILES, "getrandom");
}

/* IPv4 and IPv6 addresses have their port in the same place. Port 0 asks for any free one. */
static void handle_bind(struct watcher *self, struct trap *trap, const void *detail)
{
	struct sockaddr_in address;

	(void)detail;
	if (!trap_read(trap, trap->arguments[1], &address, sizeof(address)) || !address.sin_port ||
	    (address.sin_family != AF_INET && address.sin_family != AF_INET6))
		return;
	cleanup_free char *port = xasprintf("port %u", ntohs(address.sin_port));

	note(&use_of(self)->shared, MOST_SHARED, port);
}

static void handle_affinity(struct watcher *self, struct trap *trap, const void *detail)
{
	(void)detail;
	use_of(self)->counted_cpus |= !trap->before_exec;
}

static int move_clock(struct machine_watcher *watcher, int64_t start_ns, struct strv *env,
		      struct error *err)
{
	int r = library_install(&clock_library, NULL, PRELOAD_DIR_PREFIX, &watcher->library_dir,
				err);

	if (r < 0)
		return r;
	cleanup_free char *offset = xasprintf("%" PRId64, MAX_OF(start_ns, 0) - clock_wall_ns());

	library_preload(&clock_library, watcher->library_dir, env);
	env_set(env, CLOCK_OFFSET_VARIABLE, offset);
	return 0;
}

static int prepare(struct watcher *self, struct strv *env, struct error *err)
{
	struct machine_watcher *watcher = (struct machine_watcher *)self;
	const char *clock = conditions_get(watcher->record->conditions, FORCED_CLOCK);

	/* In a pinned run the next child is the tracer, which then does this itself. */
	if (!pin_is_set(&watcher->record->pin))
		machine_reserve_pid();
	return clock ? move_clock(watcher, strtoll(clock, NULL, 10), env, err) : 0;
}

static int started(struct watcher *self, pid_t child, struct error *err)
{
	struct machine_watcher *watcher = (struct machine_watcher *)self;

	(void)child, (void)err;
	use_of(self)->is_present = watcher->listener && !listener_refusal(watcher->listener);
	return 0;
}

static void finish(struct watcher *self)
{
	struct record *record = ((struct machine_watcher *)self)->record;

	conditions_capture_machine(record->conditions,
				   &(struct machine_run){ record->pid, record->duration });
	str_replace(&record->conditions_text, NULL);
}

static void destroy(struct watcher *self)
{
	tree_discard(&((struct machine_watcher *)self)->library_dir);
	free(self);
}

void machine_watcher_add(struct watchers *watchers, struct listener *listener,
			 struct record *record)
{
	static const struct {
		const char *syscall;
		void (*handle)(struct watcher *owner, struct trap *trap, const void *detail);
	} calls[] = {
		{ "open", handle_open },
		{ "openat", handle_open },
		{ "getrandom", handle_getrandom },
		{ "bind", handle_bind },
		{ "sched_getaffinity", handle_affinity },
	};
	struct machine_watcher *watcher = xcalloc(1, sizeof(*watcher));

	*watcher = (struct machine_watcher){ .watcher = { .prepare = prepare,
							  .started = started,
							  .finish = finish,
							  .destroy = destroy,
							  .fd = -1 },
					     .record = record,
					     .listener = listener };
	vec_push(watchers, &watcher->watcher);
	machine_use_release(&record->machine_use);
	if (!listener)
		return;
	array_foreach(call, calls)
		listener_subscribe(listener,
				   (struct subscription){ { .syscall = call->syscall },
							  call->handle,
							  &watcher->watcher,
							  file_call_find(call->syscall) });
}
