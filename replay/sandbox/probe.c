#include "replay/sandbox/probe.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "capture/trace/filter.h"
#include "replay/sandbox/landlock.h"
#include "replay/sandbox/mount.h"
#include "replay/sandbox/namespace.h"
#include "replay/sandbox/sandbox.h"

/* AppArmor lets the namespace be made and refuses only its use, so go on to a mount and a write. */
static int try_namespace(const char *scratch, struct error *err)
{
	int r = namespace_create(err);

	(void)scratch;
	return r < 0 ? r : mount_bind("/", "/", err);
}

static int try_overlay(const char *scratch, struct error *err)
{
	cleanup_free char *lower = path_join(scratch, "lower");
	cleanup_free char *upper = path_join(scratch, "upper");
	cleanup_free char *work = path_join(scratch, "work");
	cleanup_free char *merged = mount_in_view(lower);
	cleanup_free char *file = path_join(merged, "file");
	const char *folders[] = { lower, upper, work };
	int r = try_namespace(scratch, err);

	array_foreach(folder, folders)
		r = r < 0 ? r : dir_create(*folder, err);
	if (r == 0)
		r = mount_overlay(lower, upper, work, lower, 0, err);
	return r < 0 ? r : file_write(file, "", 0, err);
}

static int try_in_child(int (*attempt)(const char *, struct error *), struct error *err)
{
	cleanup_tree char *scratch = NULL;
	int r = sandbox_make_scratch("/tmp", true, &scratch, err);
	int status = 0;

	if (r < 0)
		return r;
	cleanup(shared_error_release) struct error *shared = shared_error_create();

	if (!shared)
		return error_set(err, errno, "cannot start a probe");
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();

	if (pid == 0)
		_exit(attempt(scratch, shared) < 0);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		r = error_set(err, errno, "cannot start a probe");
	else if (status != 0)
		r = error_say(err, shared->code, "%s",
			      shared->code ? shared->message : "the probe was killed");
	return r;
}

int namespace_probe(struct error *err)
{
	return try_in_child(try_namespace, err);
}

int overlay_probe(struct error *err)
{
	return try_in_child(try_overlay, err);
}

/* The cheapest comes first. */
int protection_probe(bool without_namespace, struct error *err)
{
	if (landlock_probe(NULL) == 0 || notify_probe(NULL) == 0 ||
	    (!without_namespace && namespace_probe(NULL) == 0))
		return 0;
	return error_say(
		err, ENOSYS,
		"without a namespace, seccomp notification or Landlock, nothing keeps a replay "
		"from changing files outside its folder; see 'refail doctor'");
}
