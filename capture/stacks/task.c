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
	ret->parent = (pid_t)strtol(field(&status, "\nPPid:\t"), NULL, 10);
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

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static void list_ids(const char *dir, struct task_ids *ids)
{
	cleanup_strv struct strv names = { 0 };
	long id;

	dir_list(dir, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names)
		if (parse_long(name, &id))
			vec_push(ids, (pid_t)id);
	vec_sort(ids, compare_ids);
}

void task_list_threads(pid_t process, struct task_ids *threads)
{
	cleanup_free char *dir = xasprintf("/proc/%d/task", process);

	list_ids(dir, threads);
}

void task_list_descendants(pid_t process, struct task_ids *processes)
{
	struct task_ids all = { 0 };
	struct task task;

	list_ids("/proc", &all);
	cleanup_free pid_t *parents = xcalloc(all.count + 1, sizeof(*parents));

	for (size_t i = 0; i < all.count; i++)
		parents[i] = task_read(all.items[i], &task) ? task.parent : 0;
	for (size_t next = processes->count;; process = processes->items[next++]) {
		for (size_t i = 0; i < all.count; i++) {
			if (parents[i] != process)
				continue;
			parents[i] = 0;
			vec_push(processes, all.items[i]);
		}
		if (next == processes->count)
			break;
	}
	vec_release(&all);
}
