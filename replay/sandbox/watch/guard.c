#include "replay/sandbox/watch/guard.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "replay/sandbox/landlock.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/restrictions.h"
#include "replay/sandbox/view.h"
#include "replay/sandbox/watch/confine.h"
#include "replay/sandbox/watch/identity.h"
#include "replay/sandbox/watch/locks.h"
#include "replay/sandbox/watch/moves.h"
#include "replay/sandbox/watch/originals.h"
#include "replay/sandbox/watch/redirect.h"

#define LONGEST_SEARCHED_LOG (16 * MIB)

struct guard {
	struct watcher watcher;
	const struct sandbox *sandbox;
	const struct record *record;
	const struct listener *listener;
	struct confinement confinement;
	struct originals originals;
};

static bool is_let_through(const struct sandbox *sandbox, const struct request *request)
{
	return !request->action || layout_is_kernel_interface(request->path) ||
	       layout_allows_write(sandbox, request->path);
}

static void check_room(const struct sandbox *sandbox, const struct request *request)
{
	if (request->action != ACTION_WRITE && request->action != ACTION_CREATE)
		return;
	cleanup_free char *recorded = layout_recorded(sandbox, request->path);
	const struct entry *restriction = restrictions_find(sandbox, recorded);

	if (restriction && restriction->disk_full)
		effects_note(sandbox->effects, recorded, "on a full disk",
			     "written to OUT, where there is room");
}

/* A kept file's copy lacks the names that were not kept. */
static void check_hard_links(const struct sandbox *sandbox, const struct request *request)
{
	if (request->action != ACTION_WRITE)
		return;
	cleanup_free char *recorded = layout_recorded(sandbox, request->path);
	cleanup_free char *host = sandbox_host_path(sandbox, recorded);
	const struct entry *entry = manifest_find(&sandbox->record->manifest, recorded);
	struct stat status;

	if (entry && entry_is_kept_file(entry) && lstat(host, &status) == 0 &&
	    status.st_ino == entry->inode && status.st_nlink > request->status.st_nlink)
		host_note_parted_links(sandbox, recorded);
}

/* In a user namespace, the copy that a change makes of a file has another inode and owner. */
static int redirect_unnoticed(struct guard *guard, const struct request *request)
{
	const struct sandbox *sandbox = guard->sandbox;

	if (!sandbox->owners->helper || !request_changes(request) || request->truncates ||
	    request->action == ACTION_REMOVE || !S_ISREG(request->status.st_mode) ||
	    !(view_is_uncovered(sandbox->view, request->path) ||
	      view_is_in_lower_layer(sandbox->view, request->path)))
		return redirect_request(sandbox, request);
	struct original original =
		originals_describe(&guard->originals, request->path, &request->status);
	int r = redirect_request(sandbox, request);

	/* This changes nothing, but has the overlay make its copy before the call would. */
	if (r == CALL_GOES_ON && lchown(request->path, (uid_t)-1, (gid_t)-1) == 0)
		originals_note(&guard->originals, request->path, original);
	return r;
}

static int prepare_operand(struct guard *guard, const struct trap *trap,
			   const struct operand *operand, struct request *request)
{
	const struct sandbox *sandbox = guard->sandbox;
	bool is_read;

	while ((is_read = request_read(trap, operand, request)) && sandbox->is_plain &&
	       !is_let_through(sandbox, request) && confine_replace_link(sandbox, request))
		request_release(request);
	if (!is_read && sandbox->is_plain) {
		effects_note(sandbox->effects, trap->name, "allowed",
			     "denied, as the path that it would change could not be read");
		return -EROFS;
	}
	if (!sandbox->is_plain && request->exists && request_changes_folder(request) &&
	    strv_contains(&sandbox->allowed, request->path))
		effects_note(sandbox->effects, request->path, "could be renamed or removed",
			     "a mount point; give --allow-write the folder that holds it");
	if (is_let_through(sandbox, request))
		return CALL_GOES_ON;
	int r = originals_refusal(&guard->originals, request);

	if (r < 0)
		return r;
	if (request->action == ACTION_REMOVE && request->exists)
		originals_forget(&guard->originals, request->path, &request->status);
	check_room(sandbox, request);
	check_hard_links(sandbox, request);
	if (sandbox->is_plain)
		return confine_request(&guard->confinement, request);
	if (thread_shares_namespace(trap->tid, "mnt"))
		r = redirect_unnoticed(guard, request);
	else
		redirect_note_out_of_reach(sandbox, request);
	originals_note_covers(&guard->originals);
	return r;
}

static void handle_path_call(struct watcher *self, struct trap *trap, const void *detail)
{
	struct guard *guard = (struct guard *)self;
	const struct path_call *call = detail;
	cleanup_request struct request first = { 0 };
	cleanup_request struct request second = { 0 };
	int r = prepare_operand(guard, trap, &call->operands[0], &first);

	if (r == CALL_GOES_ON && call->operands[1].action)
		r = prepare_operand(guard, trap, &call->operands[1], &second);
	if (r == CALL_GOES_ON && second.action && thread_shares_namespace(trap->tid, "mnt"))
		r = moves_prepare(guard->sandbox, &first, &second,
				  str_equal(call->name, "renameat2") ? (unsigned)trap->arguments[4]
								     : 0);
	if (r == CALL_IS_DONE)
		trap_return(trap, 0);
	else if (r < 0)
		trap_fail(trap, -r);
}

/* Its operations pass no filter, and only a namespace would stop their writes. */
static void handle_io_uring(struct watcher *self, struct trap *trap, const void *detail)
{
	(void)detail;
	effects_note(((struct guard *)self)->sandbox->effects, "io_uring", "available",
		     "denied, as there is no namespace to redirect its writes");
	trap_fail(trap, ENOSYS);
}

/* Nobody saw the run's calls, so only its own words can tell that it met the sandbox. */
static bool complains_of_sandbox(const struct guard *guard)
{
	static const struct {
		const char *words;
		bool is_plain;
	} complaints[] = {
		{ "Read-only file system", false }, { "read-only file system", false },
		{ "readonly database", false },	    { "cross-device link", false },
		{ "resource busy", false },	    { "Permission denied", true },
		{ "permission denied", true },	    { "readonly database", true },
	};
	cleanup_free char *path = record_path(guard->record, RECORD_LOG);
	cleanup_buf struct buf log = { 0 };

	file_read(path, LONGEST_SEARCHED_LOG, &log, NULL);
	array_foreach(row, complaints)
		if (row->is_plain == guard->sandbox->is_plain &&
		    memmem(buf_str(&log), log.length, row->words, strlen(row->words)))
			return true;
	return false;
}

static void finish(struct watcher *self)
{
	const struct guard *guard = (struct guard *)self;
	const struct sandbox *sandbox = guard->sandbox;

	if (sandbox->is_watched && !listener_refusal(guard->listener))
		return;
	if (complains_of_sandbox(guard))
		effects_note_unwatched(sandbox->effects, SEVERITY_BLOCKING,
				       "denied outside the replay's folders, as the log may show; "
				       "--allow-write PATH lets one through");
	else if (sandbox->is_plain)
		effects_note_unwatched(sandbox->effects, SEVERITY_SUSPECT,
				       landlock_probe(NULL) == 0
					       ? "not watched, so a denial would have gone unseen"
					       : "neither watched nor denied");
}

/* After `finish`, the session still reads the run's own logs where the run wrote them. */
static void destroy(struct watcher *self)
{
	struct guard *guard = (struct guard *)self;

	if (!guard->sandbox->is_plain)
		view_leave(guard->sandbox->view);
	confinement_release(&guard->confinement);
	originals_release(&guard->originals);
	free(guard);
}

/* Leaves out the calls that cannot concern the sandbox, as far as a filter can tell them. */
static struct filter_rule rule_for(const struct sandbox *sandbox, const struct path_call *call)
{
	const struct operand *operand = &call->operands[0];
	struct filter_rule rule = { .syscall = call->name };

	if (operand->form == FORM_ACCESS || (operand->form == FORM_OPEN && sandbox->is_plain)) {
		rule.only_flags =
			operand->form == FORM_ACCESS ? W_OK : O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
		rule.flags_argument = operand->flags - 1;
	} else if (operand->form == FORM_SOCKET) {
		/* The length of a Unix address, which a plain `send` gives as 0. */
		rule.only_flags = 0x7f;
		rule.flags_argument = operand->name;
	}
	return rule;
}

void guard_add(struct watchers *watchers, struct listener *listener, const struct sandbox *sandbox,
	       const struct record *record)
{
	struct guard *guard = xcalloc(1, sizeof(*guard));

	*guard = (struct guard){ .watcher = { .finish = finish, .destroy = destroy, .fd = -1 },
				 .sandbox = sandbox,
				 .record = record,
				 .listener = listener };
	vec_push(watchers, &guard->watcher);
	confinement_init(&guard->confinement, sandbox);
	originals_init(&guard->originals, sandbox);
	if (!sandbox->is_watched)
		return;
	locks_add(watchers, listener, sandbox);
	for (const struct path_call *call = path_calls; call->name; call++)
		listener_subscribe(listener,
				   (struct subscription){ rule_for(sandbox, call), handle_path_call,
							  &guard->watcher, call });
	/* A chown gets here only once the guard has made its file ready. */
	identity_add(watchers, listener, &guard->originals);
	if (sandbox->is_plain)
		listener_subscribe(listener,
				   (struct subscription){ .rule = { .syscall = "io_uring_setup" },
							  .handle = handle_io_uring,
							  .owner = &guard->watcher });
}
