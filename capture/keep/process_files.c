#include "capture/keep/process_files.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"

#define FIRST_LOOK_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 600.0
#define MOST_PROCESSES 64
#define MOST_THREADS 64
#define MOST_DESCRIPTORS 256
#define MOST_PATHS 4096
#define LARGEST_PROC_FILE MIB

struct look {
	struct process_files *files;
	const struct record *record;
	struct strv pids;
};

static void add(const struct look *look, struct strv *list, const char *path)
{
	bool is_new = false;

	if (path && path[0] == '/' && look->files->known.count < MOST_PATHS &&
	    !path_is_system_for(look->record, path))
		map_add(&look->files->known, path, &is_new);
	if (is_new)
		strv_push(list, path);
}

static void read_proc_file(const char *folder, const char *name, struct buf *out)
{
	cleanup_free char *path = path_join(folder, name);

	file_read(path, LARGEST_PROC_FILE, out, NULL);
}

/* Each line ends with the path of the mapped file, if it has one. The program is among them. */
static void add_mapped_files(const struct look *look, const char *process)
{
	cleanup_buf struct buf maps = { 0 };
	cleanup_strv struct strv lines = { 0 };

	read_proc_file(process, "maps", &maps);
	strv_split(&lines, buf_str(&maps), "\n");
	strv_foreach(line, &lines)
		add(look, &look->files->code, strchr(line, '/'));
}

static void add_arguments(const struct look *look, const char *process)
{
	cleanup(named_paths_release) struct named_paths paths = { 0 };
	cleanup_free char *link = path_join(process, "cwd");
	cleanup_free char *cwd = file_link_target(link);
	cleanup_buf struct buf argv = { 0 };

	if (!cwd)
		return;
	add(look, &look->files->data, cwd);
	read_proc_file(process, "cmdline", &argv);
	for (size_t at = strlen(buf_str(&argv)) + 1; at < argv.length;
	     at += strlen(argv.data + at) + 1)
		named_paths_add_pieces(&paths, cwd, argv.data + at, NAMED_BY_ARGUMENT);
	vec_foreach(named, &paths)
		add(look, &look->files->data, named->path);
}

static void add_open_files(const struct look *look, const char *process)
{
	cleanup_free char *folder = path_join(process, "fd");
	cleanup_strv struct strv numbers = { 0 };
	struct stat status;

	dir_list(folder, MOST_DESCRIPTORS, &numbers, NULL);
	strv_foreach(number, &numbers) {
		cleanup_free char *link = path_join(folder, number);
		/* The mode of the link is the access mode of the descriptor. */
		bool is_read_only = lstat(link, &status) == 0 && !(status.st_mode & S_IWUSR);
		cleanup_free char *path = is_read_only ? file_link_target(link) : NULL;

		add(look, &look->files->data, path);
	}
}

/* This costs a few calls for each thread of the test, however many processes the machine has. */
static void add_children(struct look *look, const char *process)
{
	cleanup_free char *folder = path_join(process, "task");
	cleanup_strv struct strv threads = { 0 };

	dir_list(folder, MOST_THREADS, &threads, NULL);
	strv_foreach(thread, &threads) {
		cleanup_free char *task = path_join(folder, thread);
		cleanup_buf struct buf children = { 0 };

		read_proc_file(task, "children", &children);
		strv_split(&look->pids, buf_str(&children), " \n");
	}
}

void process_files_sample(struct process_files *files, const struct record *record, pid_t test)
{
	struct look look = { .files = files, .record = record };

	strv_push_owned(&look.pids, xasprintf("%d", test));
	for (size_t i = 0; i < MIN_OF(look.pids.count, MOST_PROCESSES); i++) {
		cleanup_free char *process = path_join("/proc", look.pids.items[i]);

		add_mapped_files(&look, process);
		add_arguments(&look, process);
		add_open_files(&look, process);
		add_children(&look, process);
	}
	strv_release(&look.pids);
}

double process_files_next_due(double elapsed)
{
	return elapsed + MIN_OF(MAX_OF(2 * elapsed, FIRST_LOOK_SECONDS), LONGEST_PAUSE_SECONDS);
}

void process_files_release(struct process_files *files)
{
	strv_release(&files->code);
	strv_release(&files->data);
	map_release(&files->known);
}
