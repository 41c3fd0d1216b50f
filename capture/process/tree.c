#include "capture/process/tree.h"

#include <signal.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

struct process {
	pid_t pid;
	pid_t parent;
};

struct processes {
	VEC_OF(struct process);
};

/* A main thread that has exited shows as a zombie while the other threads go on. */
static bool has_threads(const char *pid)
{
	cleanup_free char *path = xasprintf("/proc/%s/task", pid);
	cleanup_strv struct strv threads = { 0 };

	return dir_list(path, 1, &threads, NULL) == -E2BIG;
}

/* 0 for a process that has gone. */
static pid_t read_parent(pid_t pid, bool *ret_is_zombie)
{
	cleanup_free char *path = xasprintf("/proc/%d/stat", pid);
	cleanup_buf struct buf text = { 0 };
	/* "PID (COMMAND) STATE PARENT …", where the command may hold anything. */
	const char *rest =
		file_read(path, 64 * KIB, &text, NULL) < 0 ? NULL : strrchr(buf_str(&text), ')');

	if (!rest || strlen(rest) <= 4)
		return 0;
	*ret_is_zombie = rest[2] == 'Z';
	return (pid_t)strtol(rest + 3, NULL, 10);
}

bool tree_contains(pid_t pid)
{
	bool is_zombie;

	while (pid > 0 && pid != getpid())
		pid = read_parent(pid, &is_zombie);
	return pid > 0;
}

static void list_processes(struct processes *processes)
{
	cleanup_strv struct strv names = { 0 };

	dir_list("/proc", SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		bool is_zombie = false;
		long pid;
		pid_t parent = parse_long(name, &pid) ? read_parent((pid_t)pid, &is_zombie) : 0;

		if (parent && (!is_zombie || has_threads(name)))
			vec_push(processes, (struct process){ (pid_t)pid, parent });
	}
}

void tree_list_descendants(pid_t parent, struct pids *pids)
{
	struct processes processes = { 0 };

	list_processes(&processes);
	for (size_t next = pids->count;; parent = pids->items[next++]) {
		vec_foreach(process, &processes) {
			if (process->parent == parent) {
				vec_push(pids, process->pid);
				process->parent = -1;
			}
		}
		if (next == pids->count)
			break;
	}
	vec_release(&processes);
}

size_t tree_signal(int signal_number)
{
	struct pids pids = { 0 };
	size_t count = 0;

	tree_list_descendants(getpid(), &pids);
	vec_foreach(pid, &pids)
		count += kill(*pid, signal_number) == 0;
	vec_release(&pids);
	return count;
}
