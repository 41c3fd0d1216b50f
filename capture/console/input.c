/*
 * A piped input is peeked at with tee(2), a page at a time, and taken from the real pipe only once
 * the test has read it. So `while read name; do refail record …; done` loses no line.
 */
#include "capture/console/input.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"

#define PAGE (4 * KIB)
#define CHUNK (64 * KIB)
/* A test that has read this much is a filter, and gets a deep pipe at the cost of reading ahead. */
#define FILTER_BYTES MIB
#define LARGEST_EAGER_FILE MIB

static int open_pipe(struct input *input, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot create a pipe");
	input->child_fd = input->owned_child_fd = ends[0];
	input->feed = ends[1];
	fcntl(input->feed, F_SETFL, O_NONBLOCK);
	return 0;
}

static void copy_file(struct record *record, const struct secrets *secrets, uint64_t limit)
{
	cleanup_free char *path = record_path(record, RECORD_STDIN);
	off_t offset = record->input.offset;
	struct stat status;
	struct sink copy;

	if (fstat(STDIN_FILENO, &status) < 0 || status.st_size - offset > (off_t)limit ||
	    sink_open(&copy, path, secrets, NULL) < 0)
		return;
	if (!(status.st_mode & S_IROTH))
		fchmod(copy.fd, 0600);
	bool whole = sink_copy(&copy, STDIN_FILENO, offset, limit);

	record->input.is_complete = sink_close(&copy) == 0 && whole && !copy.is_altered;
}

static void note_file(struct record *record, const struct secrets *secrets)
{
	record->input = (struct stdin_note){ .is_present = true,
					     .path = file_link_target("/proc/self/fd/0"),
					     .offset = lseek(STDIN_FILENO, 0, SEEK_CUR) };
	copy_file(record, secrets, MIN_OF(LARGEST_EAGER_FILE, record->settings.budget));
}

void input_keep_large_file(struct record *record, const struct secrets *secrets)
{
	if (str_equal(conditions_get(record->conditions, "streams.stdin"), "file") &&
	    !record->input.is_complete)
		copy_file(record, secrets, record->settings.budget);
}

int input_open_own(struct input *input, struct record *record, const struct secrets *secrets,
		   struct error *err)
{
	const char *kind = conditions_get(record->conditions, "streams.stdin");

	input->child_fd = str_equal(kind, "closed") ? -1 : STDIN_FILENO;
	input->is_socket = str_equal(kind, "socket");
	if (str_equal(kind, "file"))
		note_file(record, secrets);
	if (!str_equal(kind, "pipe") && !input->is_socket)
		return 0;

	cleanup_free char *path = record_path(record, RECORD_STDIN);
	int r = sink_open(&input->copy, path, secrets, err);

	if (r == 0)
		r = open_pipe(input, err);
	if (r < 0)
		return r;
	/* With room for one page, "writable" means that the test has read it all. */
	fcntl(input->feed, F_SETPIPE_SZ, PAGE);
	input->source = STDIN_FILENO;
	input->copy_limit = record->settings.budget;
	return 0;
}

static int open_revealed(int fd, const struct secrets *secrets)
{
	cleanup_buf struct buf bytes = { 0 };
	cleanup_fd int memory = memfd_create("stdin", MFD_CLOEXEC);

	if (memory < 0 || fd_read_all(fd, SIZE_MAX, &bytes) < 0)
		return -1;
	secrets_reveal_bytes(secrets, &bytes);
	if (fd_write_all(memory, bytes.data, bytes.length) < 0 || lseek(memory, 0, SEEK_SET) < 0)
		return -1;
	return take_fd(&memory);
}

/* The record's copy; or else the file that was too large to copy, if it is still there. */
static int open_recorded_bytes(const struct record *record, const struct secrets *secrets)
{
	cleanup_free char *copy = record_path(record, RECORD_STDIN);
	const char *original = record->input.path;
	cleanup_fd int fd = file_open_regular(copy, NULL);

	if (fd >= 0 && secrets->count > 0)
		return open_revealed(fd, secrets);
	if (fd < 0 && original && (fd = file_open_regular(original, NULL)) >= 0)
		lseek(fd, record->input.offset, SEEK_SET);
	if (fd < 0)
		return open("/dev/null", O_RDONLY | O_CLOEXEC);
	fcntl(fd, F_SETFL, 0);
	return take_fd(&fd);
}

int input_open_recorded(struct input *input, const struct record *record,
			const struct secrets *secrets, int terminal, struct error *err)
{
	const char *kind = conditions_get(record->conditions, "streams.stdin");
	bool is_piped = str_equal(kind, "pipe") || str_equal(kind, "socket");

	input->is_replay = true;
	input->stays_open = record->input.was_waiting;
	input->child_fd = str_equal(kind, "terminal") ? terminal : -1;
	if (str_equal(kind, "closed") || str_equal(kind, "terminal"))
		return 0;
	int fd = is_piped || str_equal(kind, "file") ? open_recorded_bytes(record, secrets)
						     : open("/dev/null", O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return error_set(err, errno, "cannot open the recorded standard input");
	if (is_piped) {
		input->source = fd;
		return open_pipe(input, err);
	}
	input->child_fd = input->owned_child_fd = fd;
	return 0;
}

void input_hand_over(struct input *input)
{
	fd_close(&input->owned_child_fd);
}

struct pollfd input_wants(const struct input *input)
{
	if (input->feed < 0 || input->ended)
		return (struct pollfd){ .fd = -1 };
	if (input->is_replay || input->in_flight > 0)
		return (struct pollfd){ .fd = input->feed, .events = POLLOUT };
	return (struct pollfd){ .fd = input->source, .events = POLLIN };
}

static void add_to_copy(struct input *input, const char *bytes, size_t length)
{
	input->truncated |= input->copy.written + length > input->copy_limit;
	if (!input->truncated)
		sink_write(&input->copy, bytes, length);
}

static size_t unread_in(int fd)
{
	int count = 0;

	return ioctl(fd, FIONREAD, &count) < 0 ? 0 : (size_t)count;
}

/* Another reader of the same pipe may have been faster, so never ask for more than is there. */
static void take(struct input *input, int from, size_t length)
{
	char chunk[CHUNK];

	for (length = MIN_OF(length, unread_in(from)); length > 0;) {
		ssize_t got = fd_read(from, chunk, MIN_OF(length, sizeof(chunk)));

		if (got <= 0)
			break;
		add_to_copy(input, chunk, (size_t)got);
		length -= (size_t)got;
	}
}

static ssize_t peek_into(const struct input *input, int pipe_end)
{
	char page[PAGE];

	if (!input->is_socket)
		return tee(input->source, pipe_end, MIB, SPLICE_F_NONBLOCK);
	ssize_t got = recv(input->source, page, sizeof(page), MSG_PEEK | MSG_DONTWAIT);

	return got > 0 ? write(pipe_end, page, (size_t)got) : got;
}

static void take_what_was_read(struct input *input)
{
	take(input, input->source,
	     input->in_flight - MIN_OF(input->in_flight, unread_in(input->feed)));
	input->in_flight = 0;
}

static void serve_recording(struct input *input, short events)
{
	if (input->in_flight > 0 && (events & POLLERR)) {
		take_what_was_read(input);
		fd_close(&input->feed);
	} else if (input->in_flight > 0) {
		take(input, input->source, input->in_flight);
		input->in_flight = 0;
		if (input->copy.written >= FILTER_BYTES || input->truncated)
			fcntl(input->feed, F_SETPIPE_SZ, 4 * CHUNK);
	} else {
		ssize_t shown = peek_into(input, input->feed);

		input->in_flight = shown > 0 ? (size_t)shown : 0;
		input->ended = shown == 0;
		if (shown == 0 || (shown < 0 && errno != EAGAIN))
			fd_close(&input->feed);
	}
}

static void serve_replay(struct input *input)
{
	ssize_t moved = splice(input->source, NULL, input->feed, NULL, MIB, SPLICE_F_NONBLOCK);

	input->ended = moved == 0 || (moved < 0 && errno != EAGAIN);
	if (input->ended && !input->stays_open)
		fd_close(&input->feed);
}

void input_serve(struct input *input, short events)
{
	if (input->is_replay)
		serve_replay(input);
	else
		serve_recording(input, events);
}

/* Copies what waits in the pipe without taking it. Returns whether anything was waiting. */
static bool copy_unread(struct input *input)
{
	struct pollfd source = { .fd = input->source, .events = POLLIN | POLLRDHUP };
	bool closed = poll(&source, 1, 0) > 0 && (source.revents & (POLLHUP | POLLRDHUP));
	size_t waiting = unread_in(input->source);
	int ends[2];

	input->ended = closed && waiting == 0;
	if (waiting == 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return waiting > 0;
	fcntl(ends[1], F_SETPIPE_SZ, fcntl(input->source, F_GETPIPE_SZ));
	input->ended = peek_into(input, ends[1]) == (ssize_t)waiting && closed;
	take(input, ends[0], waiting);
	close(ends[0]);
	close(ends[1]);
	return true;
}

bool input_was_closed(const struct input *input)
{
	return !input->is_replay && input->source >= 0 && input->feed < 0 && !input->ended &&
	       !input->is_let_go;
}

void input_pass_on_close(struct input *input)
{
	if (!input_was_closed(input))
		return;
	input->is_let_go = true;
	copy_unread(input);
	fd_make_null(input->source);
}

void input_finish(struct input *input, struct record *record)
{
	if (input->is_replay || input->source < 0)
		return;
	take_what_was_read(input);
	bool was_used = input->copy.written > 0 || input->truncated;
	bool waiting = !input->is_let_go && !input->ended && !copy_unread(input) && !input->ended;
	bool whole = sink_close(&input->copy) == 0 && !input->truncated;

	record->input = (struct stdin_note){
		.is_present = true,
		.is_complete = whole && input->ended && !input->copy.is_altered,
		.is_truncated = !whole,
		.was_read = was_used,
		.was_waiting = waiting && outcome_was_cut_short(&record->outcome)
	};
}

void input_close(struct input *input)
{
	sink_close(&input->copy);
	fd_close(&input->owned_child_fd);
	fd_close(&input->feed);
	if (input->is_replay)
		fd_close(&input->source);
}
