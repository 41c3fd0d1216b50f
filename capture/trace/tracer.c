#include "capture/trace/tracer.h"

#include <fcntl.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/keep/places.h"
#include "capture/preload/library.h"
#include "capture/trace/file_calls.h"

/* As many as the kernel follows. */
#define INTERPRETER_DEPTH 5
#define FOLDER_DEPTH 64
#define MOST_REMEMBERED 30000

struct tracer {
	struct watcher watcher;
	struct record *record;
	struct snapshot *snapshot;
	const struct listener *listener;
	/* Both are by the name as the run spelled it, and hold until some name is relinked. */
	struct map reported; /* the accesses, as bits */
	struct map folders;  /* the path without links */
	bool uses_io_uring;
	bool was_hidden;
};

static void forget_names(struct tracer *tracer)
{
	map_foreach(folder, &tracer->folders)
		free(folder->pointer);
	map_release(&tracer->folders);
	map_release(&tracer->reported);
}

/* Resolves the links in all but the last part of a path. */
static char *resolve_folder(struct tracer *tracer, const char *path)
{
	cleanup_free char *folder = xstrdup(path);
	size_t length = strlen(folder);
	bool is_new;

	while (length > 1 && folder[length - 1] == '/')
		folder[--length] = '\0';
	char *slash = strrchr(folder, '/');

	*slash = '\0';
	struct map_entry *known = map_add(&tracer->folders, folder, &is_new);

	if (is_new)
		known->pointer = path_follow(folder, &tracer->snapshot->touched);
	cleanup_free char *joined = path_join(known->pointer, slash + 1);

	return slash[1] == '.' || !slash[1] ? path_normalize(joined) : take_ptr(joined);
}

static char *resolve(struct tracer *tracer, const char *path)
{
	cleanup_free char *name = resolve_folder(tracer, path);

	/* The snapshot looks at each name once anyway, and so can nearly always tell a link. */
	snapshot_touch(tracer->snapshot, name, ACCESS_LOOK);
	const struct entry *entry = manifest_find(&tracer->snapshot->touched, name);
	char byte;

	if ((entry && !entry->written &&
	     (entry->role == ROLE_ABSENT || entry->type != ENTRY_LINK)) ||
	    readlink(name, &byte, 1) < 0)
		return take_ptr(name);
	return path_follow(name, &tracer->snapshot->touched);
}

/* The kernel opens a program's interpreter without any system call of the run's. */
static void report_interpreters(struct tracer *tracer, const struct trap *trap, const char *program,
				int depth)
{
	cleanup_fd int fd = file_open_regular(program, NULL);
	char cwd[PATH_MAX];

	if (fd < 0)
		return;
	cleanup_image struct image image = image_read(fd);

	if (!image.interpreter || depth == INTERPRETER_DEPTH ||
	    !trap_descriptor_path(trap, AT_FDCWD, cwd) || cwd[0] != '/')
		return;
	cleanup_free char *path = path_join(cwd, image.interpreter);
	cleanup_free char *real = resolve(tracer, path);

	snapshot_touch(tracer->snapshot, real, ACCESS_RUN);
	report_interpreters(tracer, trap, real, depth + 1);
}

static void report_contents(struct tracer *tracer, const struct trap *trap, const char *path,
			    enum access access)
{
	const struct map_entry *known = map_find(&tracer->reported, path);

	if ((known && known->index & 1U << access) || !trap_is_live(trap))
		return;
	if (tracer->reported.count >= MOST_REMEMBERED)
		forget_names(tracer);
	map_add(&tracer->reported, path, NULL)->index |= 1U << access;
	cleanup_free char *real = resolve(tracer, path);

	snapshot_touch(tracer->snapshot, real, access);
	if (access == ACCESS_RUN)
		report_interpreters(tracer, trap, real, 0);
}

/* A folder that is renamed takes all that it holds away from the recorded paths. */
static void report_moved(struct tracer *tracer, const char *real, int depth)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (depth < FOLDER_DEPTH && tracer->snapshot->touched.count < MOST_TOUCHED &&
	    lstat(real, &status) == 0 && S_ISDIR(status.st_mode))
		dir_list(real, MOST_TOUCHED, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(real, name);

		report_moved(tracer, child, depth + 1);
	}
	snapshot_touch(tracer->snapshot, real, ACCESS_CHANGE);
}

static void report_name(struct tracer *tracer, const struct trap *trap, const char *path,
			enum file_use use)
{
	if (!trap_is_live(trap))
		return;
	cleanup_free char *real = resolve_folder(tracer, path);
	struct stat status;
	bool exists = lstat(real, &status) == 0;
	bool creates = use == USE_CREATE || use == USE_SYMLINK;
	bool needs_it = use == USE_REMOVE || use == USE_RENAME_FROM;

	/* Such a call fails where the name is taken, so it also asks whether it is. */
	if (creates && !exists)
		snapshot_touch(tracer->snapshot, real, ACCESS_LOOK);
	if (exists ? creates : needs_it)
		snapshot_touch(tracer->snapshot, real, ACCESS_LOOK);
	else if (use == USE_RENAME_FROM)
		report_moved(tracer, real, 0);
	else
		snapshot_touch(tracer->snapshot, real, ACCESS_REPLACE);
	if (use == USE_SYMLINK || (exists && needs_it && S_ISLNK(status.st_mode)) ||
	    use == USE_RENAME_TO)
		forget_names(tracer);
}

static void report_open(struct tracer *tracer, const struct trap *trap, const char *path,
			uint64_t flags)
{
	if ((flags & O_PATH) || (flags & O_TMPFILE) == O_TMPFILE)
		report_contents(tracer, trap, path, ACCESS_LOOK);
	else if ((flags & O_CREAT) && (flags & O_EXCL))
		report_name(tracer, trap, path, USE_CREATE);
	else if (flags & O_TRUNC)
		report_contents(tracer, trap, path, ACCESS_REPLACE);
	else if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT))
		report_contents(tracer, trap, path, ACCESS_CHANGE);
	else
		report_contents(tracer, trap, path, ACCESS_READ);
}

/* With RESOLVE_IN_ROOT, openat2 takes its folder for the root, of an absolute name too. */
static void report_open_how(struct tracer *tracer, const struct trap *trap,
			    const struct file_operand *operand, const char *path,
			    const struct open_how *how)
{
	char root[PATH_MAX];

	if (!(how->resolve & RESOLVE_IN_ROOT) ||
	    !trap_descriptor_path(trap, (int)trap->arguments[operand->descriptor - 1], root)) {
		report_open(tracer, trap, path, how->flags);
		return;
	}
	cleanup_free char *absolute = xasprintf("/%s", path_under(path, root) ?: path);
	cleanup_free char *inside = path_normalize(absolute);
	cleanup_free char *whole = path_join(root, inside + 1);

	report_open(tracer, trap, whole, how->flags);
}

static void report_operand(struct tracer *tracer, const struct trap *trap,
			   const struct file_operand *operand)
{
	uint64_t next_argument = trap->arguments[operand->name];
	char path[PATH_MAX];
	struct open_how how;

	if (!file_operand_path(operand, trap, path)) {
		tracer->was_hidden |= errno == EPERM || errno == EACCES;
		return;
	}
	if (path[0] != '/' || strstr(path, "/" PRELOAD_DIR_PREFIX))
		return;
	switch (operand->use) {
	case USE_OPEN:
		report_open(tracer, trap, path, next_argument);
		break;
	case USE_OPEN_HOW:
		if (trap_read(trap, next_argument, &how, sizeof(how)))
			report_open_how(tracer, trap, operand, path, &how);
		break;
	case USE_LOOK:
		report_contents(tracer, trap, path, ACCESS_LOOK);
		break;
	case USE_RUN:
		report_contents(tracer, trap, path, ACCESS_RUN);
		break;
	case USE_CHANGE:
		report_contents(tracer, trap, path, ACCESS_CHANGE);
		break;
	default:
		report_name(tracer, trap, path, operand->use);
	}
}

static void handle_file_call(struct watcher *self, struct trap *trap, const void *detail)
{
	const struct file_call *call = detail;

	array_foreach(operand, call->operands)
		if (operand->name)
			report_operand((struct tracer *)self, trap, operand);
}

static void handle_bind(struct watcher *self, struct trap *trap, const void *detail)
{
	char path[PATH_MAX];

	(void)detail;
	if (trap_socket_path(trap, trap->arguments[1], (uint32_t)trap->arguments[2], path) &&
	    path[0] == '/')
		report_name((struct tracer *)self, trap, path, USE_CREATE);
}

static void handle_io_uring(struct watcher *self, struct trap *trap, const void *detail)
{
	(void)trap, (void)detail;
	((struct tracer *)self)->uses_io_uring = true;
}

static void finish(struct watcher *self)
{
	struct tracer *tracer = (struct tracer *)self;
	const char *refusal = listener_refusal(tracer->listener);

	tracer->record->trace_is_whole = tracer->record->replay_of && !refusal &&
					 !tracer->uses_io_uring && !tracer->was_hidden &&
					 tracer->snapshot->touched.count < MOST_TOUCHED;
	if (refusal) {
		record_warn(tracer->record, "the run was not traced: %s", refusal);
		tracer->record->settings.trace = false;
	}
	if (tracer->uses_io_uring)
		record_warn(tracer->record,
			    "the trace lacks any file that the run opened by io_uring");
	if (tracer->was_hidden)
		record_warn(tracer->record,
			    "the trace lacks the files of a process whose memory may not be read");
	if (tracer->snapshot->touched.count >= MOST_TOUCHED)
		record_warn(tracer->record, "the trace has only the first %d paths", MOST_TOUCHED);
}

static void destroy(struct watcher *self)
{
	forget_names((struct tracer *)self);
	free(self);
}

void tracer_add(struct watchers *watchers, struct listener *listener, struct record *record,
		struct snapshot *snapshot)
{
	struct tracer *tracer = xcalloc(1, sizeof(*tracer));

	*tracer = (struct tracer){ .watcher = { .finish = finish, .destroy = destroy, .fd = -1 },
				   .record = record,
				   .snapshot = snapshot,
				   .listener = listener };
	vec_push(watchers, &tracer->watcher);
	for (const struct file_call *call = file_calls; call->name; call++) {
		struct filter_rule rule = { .syscall = call->name };

		if (call->fstat_flags) {
			rule.unless_flags = AT_EMPTY_PATH;
			rule.flags_argument = call->fstat_flags - 1;
		}
		if (call->operands[0].name)
			listener_subscribe(listener,
					   (struct subscription){ rule, handle_file_call,
								  &tracer->watcher, call });
	}
	listener_subscribe(listener, (struct subscription){ .rule = { .syscall = "bind" },
							    .handle = handle_bind,
							    .owner = &tracer->watcher });
	listener_subscribe(listener, (struct subscription){ .rule = { .syscall = "io_uring_setup" },
							    .handle = handle_io_uring,
							    .owner = &tracer->watcher });
}
