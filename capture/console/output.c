#include "capture/console/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/compat.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/console/terminal.h"

#define BUFFER_SIZE (120 * KIB)
#define MOST_FAILED_READS 100

static uint64_t room_in_file(const json_t *conditions, int destination)
{
	const char *limit = conditions_get(conditions, "limits.fsize.soft");
	uint64_t room = UINT64_MAX;
	struct stat status;

	if (!limit || !parse_size(limit, &room))
		return UINT64_MAX;
	if (destination >= 0 && fstat(destination, &status) == 0 && S_ISREG(status.st_mode))
		room -= MIN_OF(room, (uint64_t)status.st_size);
	return room;
}

static int channel_open(struct channel *channel, const char *kind, const json_t *conditions,
			struct error *err)
{
	int ends[2];

	channel->is_terminal = str_equal(kind, "terminal");
	channel->has_reader = str_equal(kind, "pipe") || str_equal(kind, "socket");
	channel->file_room = str_equal(kind, "file")
				     ? room_in_file(conditions, channel->destination)
				     : UINT64_MAX;
	if (channel->is_terminal) {
		int r = terminal_open(conditions, channel->destination, ends, err);

		if (r < 0)
			return r;
	} else if (pipe2(ends, O_CLOEXEC) < 0) {
		return error_set(err, errno, "cannot create a pipe");
	}
	channel->buffer = xmalloc(BUFFER_SIZE);
	channel->source = ends[0];
	channel->child_end = ends[1];
	fcntl(channel->source, F_SETFL, O_NONBLOCK);
	return 0;
}

int output_open(struct output *output, const json_t *conditions, const int destinations[2],
		struct error *err)
{
	static const char *const paths[] = { "streams.stdout", "streams.stderr" };

	output->channels[0].destination = destinations[0];
	output->channels[1].destination = destinations[1];
	for (size_t i = 0; i < 2; i++) {
		const char *kind = conditions_get(conditions, paths[i]);
		bool shares = i == 1 && str_equal(kind, "stdout");
		int r = shares || str_equal(kind, "closed")
				? 0
				: channel_open(&output->channels[i], kind, conditions, err);

		if (r < 0)
			return r;
		output->is_shared = shares;
		output->child_fds[i] = output->channels[shares ? 0 : i].child_end;
	}
	return 0;
}

void output_hand_over(struct output *output)
{
	array_foreach(channel, output->channels)
		fd_close(&channel->child_end);
}

void output_close(struct output *output)
{
	array_foreach(channel, output->channels) {
		fd_close(&channel->source);
		fd_close(&channel->child_end);
		fd_close(&channel->own_destination);
		str_replace(&channel->buffer, NULL);
	}
}

struct pollfd channel_wants(const struct channel *channel)
{
	if (channel->sent < channel->filled)
		return (struct pollfd){ .fd = channel->destination, .events = POLLOUT };
	return (struct pollfd){ .fd = channel->source, .events = POLLIN };
}

/*
 * A reader that stalls must not stop us from forwarding signals. O_NONBLOCK on the inherited
 * descriptor would reach everyone who shares it, so a pipe is opened a second time.
 */
static void start_flowing(struct channel *channel)
{
	char path[32];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", channel->destination);
	channel->is_flowing = true;
	if (fstat(channel->destination, &status) == 0 && S_ISFIFO(status.st_mode))
		channel->own_destination = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

static ssize_t write_some(const struct channel *channel, const char *bytes, size_t length)
{
	if (channel->own_destination >= 0)
		return write(channel->own_destination, bytes, length);
	ssize_t sent = send(channel->destination, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);

	return sent < 0 && errno == ENOTSOCK ? write(channel->destination, bytes, length) : sent;
}

static void pass_on(const struct output *output, struct channel *channel)
{
	ssize_t sent = write_some(channel, channel->buffer + channel->sent,
				  channel->filled - channel->sent);

	if (sent >= 0) {
		channel->sent += (size_t)sent;
	} else if (errno != EAGAIN && errno != EINTR) {
		/* Nobody reads any more: let the test find that out, as it would without us. */
		if (errno == EPIPE && !output->is_echo)
			fd_close(&channel->source);
		fd_close(&channel->own_destination);
		channel->destination = -1;
		channel->sent = channel->filled;
	}
}

/* A failed read loses nothing, while closing the pipe would kill the test: so it is tried again. */
static void bear_failed_read(struct output *output, struct channel *channel, int code)
{
	if (code == EAGAIN || ++channel->failed_reads < MOST_FAILED_READS)
		return;
	output->failure = code;
	fd_close(&channel->source);
}

static void take_in(struct output *output, struct channel *channel)
{
	ssize_t got = fd_read(channel->source, channel->buffer, BUFFER_SIZE);

	/* A pseudo-terminal's end of file is EIO. */
	if (got == 0 || (got == -EIO && channel->is_terminal))
		fd_close(&channel->source);
	else if (got < 0)
		bear_failed_read(output, channel, (int)-got);
	if (got <= 0)
		return;
	channel->failed_reads = 0;
	if (!channel->is_flowing)
		start_flowing(channel);
	/* A test that floods its console gets a deeper pipe, and so fewer context switches. */
	if ((size_t)got == 64 * KIB && !channel->is_terminal)
		fcntl(channel->source, F_SETPIPE_SZ, MIB);

	channel->filled = MIN_OF((uint64_t)got, channel->file_room);
	channel->file_room -= channel->filled;
	channel->sent = channel->destination < 0 ? channel->filled : 0;
	output->file_limit_met |= channel->filled < (size_t)got;
	if (output->heard)
		output->heard(output->context, channel->buffer, channel->filled);
}

void channel_serve(struct output *output, struct channel *channel)
{
	if (channel->sent == channel->filled)
		take_in(output, channel);
	if (channel->sent < channel->filled)
		pass_on(output, channel);
}

static bool was_closed(const struct channel *channel)
{
	return channel->has_reader && channel->destination >= 0 && channel_wants(channel).fd < 0;
}

bool output_was_closed(const struct output *output)
{
	return !output->is_echo &&
	       (was_closed(&output->channels[0]) || was_closed(&output->channels[1]));
}

void output_pass_on_close(struct output *output)
{
	array_foreach(channel, output->channels) {
		if (!was_closed(channel))
			continue;
		fd_close(&channel->own_destination);
		fd_make_null(take_fd(&channel->destination));
		if (output->is_shared)
			fd_make_null(STDERR_FILENO);
	}
}

void output_resize(const struct output *output)
{
	array_foreach(channel, output->channels) {
		struct winsize size;

		if (channel->is_terminal && ioctl(channel->destination, TIOCGWINSZ, &size) == 0)
			ioctl(channel->source, TIOCSWINSZ, &size);
	}
}

static _Noreturn void relay(struct channel *channel)
{
	struct output unheard = { 0 };
	sigset_t none;

	dup2(channel->destination, STDOUT_FILENO);
	dup2(channel->source, STDIN_FILENO);
	close_range(STDERR_FILENO, ~0U, 0);
	*channel = (struct channel){ .buffer = channel->buffer,
				     .source = STDIN_FILENO,
				     .destination = STDOUT_FILENO,
				     .own_destination = -1,
				     .file_room = UINT64_MAX };
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (struct pollfd wanted; (wanted = channel_wants(channel)).fd >= 0;)
		if (poll(&wanted, 1, -1) > 0)
			channel_serve(&unheard, channel);
	_exit(0);
}

void output_leave_relay(struct output *output)
{
	array_foreach(channel, output->channels)
		if (channel->source >= 0 && channel->destination >= 0 && fork() == 0)
			relay(channel);
}
