#include "capture/stacks/task.h"

#include <stdio.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

/* The text after "KEY:\t" in a status file, or "". */
static const char *field(const struct buf *status, const char *label)
{
	const char *found = strstr(buf_str(status), label);

	return found ? found + strlen(label) : "";
}

bool task_read(pid_t tid, struct task *ret)
{
	cleanup_free char *path = xasprintf("/proc/%d/status", tid);
	cleanup_buf struct buf status = { 0 };

	if (file_read(path, MIB, &status, NULL) < 0 || status.length == 0)
		return false;
	const char *name = field(&status, "Name:\t");

	snprintf(ret->name, sizeof(ret->name), "%.*s", (int)strcspn(name, "\n"), name);
	ret->state = field(&status, "\nState:\t")[0];
	ret->process = (pid_t)strtol(field(&status, "\nTgid:\t"), NULL, 10);
	ret->handled_signals = strtoull(field(&status, "\nSigCgt:\t"), NULL, 16) |
			       strtoull(field(&status, "\nSigIgn:\t"), NULL, 16);
	return true;
}

uint64_t task_waiting_address(pid_t tid)
{
	cleanup_free char *path = xasprintf("/proc/%d/syscall", tid);
	cleanup_free char *line = file_first_line(path);
	const char *last = line ? strrchr(line, ' ') : NULL;

	return last ? strtoull(last + 1, NULL, 16) : 0;
}

void task_list_threads(pid_t process, struct pids *threads)
{
	cleanup_free char *dir = xasprintf("/proc/%d/task", process);
	cleanup_strv struct strv names = { 0 };
	long tid;

	vec_push(threads, process);
	dir_list(dir, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names)
		if (parse_long(name, &tid) && tid != process)
			vec_push(threads, (pid_t)tid);
}
