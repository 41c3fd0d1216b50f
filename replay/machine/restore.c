#include "replay/machine/restore.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/path.h"
#include "replay/sandbox/namespace.h"

static bool has_files_under(const struct record *record, const char *folder)
{
	vec_foreach(entry, &record->manifest)
		if (entry_existed(entry) && *(path_under(entry->path, folder) ?: ""))
			return true;
	return path_under(record->cwd, folder) != NULL;
}

void machine_enter(struct record *record, enum machine_access access)
{
	/* A new /dev/shm would hide the files that the run has there. */
	if (has_files_under(record, "/dev/shm"))
		conditions_set(record->conditions, "host.shm_size", NULL);
	if (!pin_is_set(&record->pin)) {
		conditions_restore_machine(record->conditions, access);
		return;
	}
	/* The schedule holds the process id, so it is no condition of the new record. */
	cleanup_free char *pid = xasprintf("%" PRIu64, record->pin.schedule.chance[CHANCE_PID]);

	conditions_set(record->conditions, FORCED_PID, pid);
	conditions_restore_machine(record->conditions, access);
	conditions_set(record->conditions, FORCED_PID, NULL);
}

static int probe(int (*attempt)(struct error *err), struct error *err)
{
	cleanup(shared_error_release) struct error *shared = shared_error_create();
	int status = 0;

	signal(SIGCHLD, SIG_DFL);
	pid_t child = shared ? fork() : -1;

	if (child == 0)
		_exit(namespace_create(shared) < 0 || attempt(shared) < 0);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return error_set(err, errno, "cannot start a probe");
	if (status == 0)
		return 0;
	return error_say(err, shared->code, "%s",
			 shared->code ? shared->message : "the probe was killed");
}

int machine_files_probe(struct error *err)
{
	return probe(machine_try_files, err);
}

int machine_root_probe(struct error *err)
{
	return geteuid() == 0 ? 0 : probe(machine_try_root, err);
}

int machine_pid_probe(struct error *err)
{
	return probe(machine_try_pid, err);
}

int machine_uptime_probe(struct error *err)
{
	return probe(machine_try_uptime, err);
}

int machine_hostname_probe(struct error *err)
{
	return probe(machine_try_hostname, err);
}
