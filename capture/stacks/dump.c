#include "capture/stacks/dump.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/stacks/hold.h"
#include "capture/stacks/task.h"
#include "capture/stacks/unwind.h"

struct dump {
	struct buf log;
	struct unwinder unwinder;
	double deadline;
	bool cut;
	int refusal; /* why ptrace could not attach to some thread, or 0 */
};

static void add_name(struct dump *dump, const char *name)
{
	buf_add_str(&dump->log, " name=");
	text_add_printable(&dump->log, name, strlen(name));
	buf_add_char(&dump->log, '\n');
}

static void drop_handler_frames(struct call_path *path)
{
	for (size_t i = 0; i < path->depth; i++) {
		if (!path->frames[i].interrupted)
			continue;
		path->depth -= i;
		memmove(path->frames, path->frames + i, path->depth * sizeof(path->frames[0]));
		return;
	}
}

static void take_path(struct dump *dump, pid_t tid, struct call_path *path)
{
	struct hold hold;
	bool requested = hold_request(tid, &hold);

	if (!requested && errno != ESRCH)
		dump->refusal = errno;
	if (requested && hold_wait(&hold))
		unwinder_walk(&dump->unwinder, tid, path);
	else
		unwinder_locate(&dump->unwinder, task_waiting_address(tid), path);
}

/* Lines are looked up now, as a test may build a program and remove it again. */
static void add_frame(struct dump *dump, const struct call_frame *frame)
{
	cleanup_source_places struct source_places places = { 0 };
	char line[CALL_PATH_TEXT_SIZE];

	buf_add(&dump->log, line, call_frame_format(frame, line, sizeof(line)));
	unwinder_source(&dump->unwinder, frame, &places);
	vec_foreach(place, &places) {
		cleanup_free char *function = text_printable(place->function ?: "??");
		cleanup_free char *file = text_printable(place->file ?: "??");

		buf_printf(&dump->log, OWN_LOG_MARK "source %d %s in %s\n", place->line, function,
			   file);
	}
}

static void add_thread(struct dump *dump, pid_t tid, bool without_handler)
{
	struct call_path path;
	struct task task;

	if (!task_read(tid, &task) || task.state == 'Z')
		return;
	if (clock_seconds() > dump->deadline) {
		dump->cut = true;
		return;
	}
	if (!unwinder_select(&dump->unwinder, task.process, tid))
		return;
	take_path(dump, tid, &path);
	if (without_handler)
		drop_handler_frames(&path);
	buf_printf(&dump->log, OWN_LOG_MARK "thread tid=%d", tid);
	add_name(dump, task.name);
	for (size_t i = 0; i < path.depth; i++)
		add_frame(dump, &path.frames[i]);
}

/* `death` is NULL for a process that is not dying; otherwise its thread comes first. */
static void add_process(struct dump *dump, const char *heading, pid_t process,
			const struct death *death)
{
	struct pids threads = { 0 };
	size_t start = dump->log.length;
	struct task task;

	if (!task_read(process, &task))
		return;
	buf_printf(&dump->log, OWN_LOG_MARK "%s pid=%d", heading, process);
	add_name(dump, task.name);
	size_t after_heading = dump->log.length;

	if (death)
		add_thread(dump, death->tid, death->reraised);
	task_list_threads(process, &threads);
	dump->cut |= threads.count > DUMP_THREAD_LIMIT;
	for (size_t i = 0; i < MIN_OF(threads.count, DUMP_THREAD_LIMIT); i++)
		if (!death || threads.items[i] != death->tid)
			add_thread(dump, threads.items[i], false);
	vec_release(&threads);
	if (dump->log.length == after_heading)
		buf_set_length(&dump->log, start);
	else
		buf_add_str(&dump->log, OWN_LOG_MARK "end\n");
}

static void add_descendants(struct dump *dump, const char *heading, pid_t ancestor)
{
	struct pids processes = { 0 };

	tree_list_descendants(ancestor, &processes);
	dump->cut |= processes.count > DUMP_PROCESS_LIMIT;
	for (size_t i = 0; i < MIN_OF(processes.count, DUMP_PROCESS_LIMIT); i++)
		add_process(dump, heading, processes.items[i], NULL);
	vec_release(&processes);
}

static int append_log(const struct record *record, const struct buf *log, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_STACKS);
	int r = dir_create_parent(path, err);

	if (r < 0)
		return r;
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	r = fd < 0 ? -errno : fd_write_all(fd, log->data, log->length);
	if (fd >= 0 && close(fd) < 0 && r == 0)
		r = -errno;
	return r < 0 ? error_set(err, -r, "cannot write %s", path) : 0;
}

static bool begin(struct dump *dump, struct record *record)
{
	struct error err;

	*dump = (struct dump){ .deadline = clock_seconds() + DUMP_SECONDS };
	if (libdw_load(&err) == 0)
		return true;
	record_warn(record, "no stacks were taken: %s", err.message);
	return false;
}

static void end(struct dump *dump, struct record *record)
{
	struct error err;

	if (dump->log.length > 0 && append_log(record, &dump->log, &err) < 0)
		record_warn(record, "the stacks are lost: %s", err.message);
	if (dump->refusal)
		record_warn(record,
			    "some stacks are missing, as ptrace was refused (%s); see "
			    "refail doctor",
			    strerror(dump->refusal));
	if (dump->cut)
		record_warn(record,
			    "stacks were taken of at most %d processes, %d threads of each, "
			    "and for %d seconds",
			    DUMP_PROCESS_LIMIT, DUMP_THREAD_LIMIT, DUMP_SECONDS);
	unwinder_release(&dump->unwinder);
	buf_release(&dump->log);
}

void dump_death(const struct death *death, struct record *record)
{
	cleanup_free char *name = signal_name(death->signal);
	cleanup_buf struct buf heading = { 0 };
	struct dump dump;

	if (!begin(&dump, record))
		return;
	buf_printf(&heading, "%s signal=SIG%s", death->is_crash ? "crash" : "killed", name);
	if (death->has_address)
		buf_printf(&heading, " address=0x%" PRIx64, death->address);
	add_process(&dump, buf_str(&heading), death->process, death);
	add_descendants(&dump, "child", death->process);
	end(&dump, record);
}

void dump_hang(struct record *record)
{
	struct dump dump;

	if (!begin(&dump, record))
		return;
	add_descendants(&dump, "hang", getpid());
	end(&dump, record);
}
