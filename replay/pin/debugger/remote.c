#include "replay/pin/debugger/remote.h"

#include <poll.h>

#include "base/file.h"
#include "base/text.h"

#define REFUSED "E01"

static void send_bytes(struct remote *remote, const void *body, size_t length)
{
	cleanup_buf struct buf packet = { 0 };

	packet_add(&packet, body, length);
	fd_write_all(remote->fd, packet.data, packet.length);
}

void remote_send(struct remote *remote, const char *body)
{
	send_bytes(remote, body, strlen(body));
}

static void send_hex(struct remote *remote, const void *bytes, size_t length)
{
	cleanup_free char *hex = format_hex(bytes, length);

	remote_send(remote, length ? hex : REFUSED);
}

/* The kernel kills the test when its tracer exits. */
static _Noreturn void end_run(void)
{
	_exit(EXIT_FAILURE);
}

static enum packet_event read_byte(struct remote *remote)
{
	char byte;

	if (fd_read(remote->fd, &byte, 1) != 1)
		end_run();
	return packet_read_byte(&remote->reader, byte);
}

bool remote_is_interrupted(struct remote *remote)
{
	while (poll(&(struct pollfd){ .fd = remote->fd, .events = POLLIN }, 1, 0) > 0)
		if (read_byte(remote) == PACKET_INTERRUPT)
			return true;
	return false;
}

static struct remote_request receive(struct remote *remote)
{
	enum packet_event event;

	do {
		event = read_byte(remote);
		if (!remote->skips_acks && (event == PACKET_WHOLE || event == PACKET_DAMAGED))
			fd_write_all(remote->fd, event == PACKET_WHOLE ? "+" : "-", 1);
	} while (event != PACKET_WHOLE);
	return packet_parse(buf_str(&remote->reader.body));
}

static bool is_shown(const struct remote *remote, const struct thread *thread)
{
	return thread->pid == remote->stopped->pid && thread->state < THREAD_DEAD;
}

/* 0 stands for the thread that has stopped. */
static struct thread *find_thread(const struct remote *remote, uint64_t tid)
{
	vec_foreach(thread, &remote->tracer->threads)
		if ((uint64_t)(*thread)->tid == tid && is_shown(remote, *thread))
			return *thread;
	return tid ? NULL : remote->stopped;
}

static void send_part(struct remote *remote, const struct remote_request *request,
		      const char *object, size_t size)
{
	size_t start = MIN_OF(request->address, size);
	size_t length = MIN_OF(request->length, size - start);
	cleanup_buf struct buf reply = { 0 };

	buf_add_char(&reply, start + length < size ? 'm' : 'l');
	buf_add(&reply, object + start, length);
	send_bytes(remote, reply.data, reply.length);
}

static void send_threads(struct remote *remote)
{
	cleanup_buf struct buf reply = { 0 };

	vec_foreach(thread, &remote->tracer->threads)
		if (is_shown(remote, *thread))
			buf_printf(&reply, "%c%x", reply.length ? ',' : 'm', (*thread)->tid);
	remote_send(remote, buf_str(&reply));
}

static void send_thread_note(struct remote *remote, const struct thread *thread)
{
	static const char *const states[] = {
		[THREAD_READY] = "ready",   [THREAD_DELAYED] = "held up",
		[THREAD_HELD] = "in vfork", [THREAD_BLOCKED] = "blocked",
		[THREAD_DEAD] = "ended",    [THREAD_GONE] = "ended"
	};
	cleanup_free char *note = thread ? xasprintf("thread %d of the schedule, %s",
						     thread->number, states[thread->state])
					 : NULL;

	send_hex(remote, note, note ? strlen(note) : 0);
}

static void send_registers(struct remote *remote)
{
	const struct thread *thread = find_thread(remote, (uint64_t)remote->selected);
	cleanup_buf struct buf bytes = { 0 };

	if (thread)
		cpu_add_gdb_registers(thread->tid, &thread->registers, &bytes);
	send_hex(remote, bytes.data, bytes.length);
}

static void send_memory(struct remote *remote, const struct remote_request *request)
{
	cleanup_free uint8_t *bytes = xmalloc(request->length + 1);

	send_hex(remote, bytes,
		 space_read_code(remote->stopped->space, request->address, bytes, request->length));
}

static bool set_breakpoint(struct remote *remote, uint64_t address, bool inserts)
{
	struct space *space = remote->stopped->space;
	struct breakpoint *breakpoint = space_breakpoint(space, address);

	if (!inserts && breakpoint)
		space_remove_roles(space, breakpoint, ROLE_DEBUGGER);
	return !inserts || space_add_role(space, address, ROLE_DEBUGGER);
}

/* Replaces one slot that holds `old`. */
static bool replace_slot(struct watchpoint slots[CPU_WATCHPOINTS], struct watchpoint old,
			 struct watchpoint new)
{
	for (struct watchpoint *slot = slots; slot < slots + CPU_WATCHPOINTS; slot++) {
		if (slot->address == old.address && slot->length == old.length &&
		    slot->on_read == old.on_read) {
			*slot = new;
			return true;
		}
	}
	return false;
}

/* A range takes a slot for each piece that the hardware can watch. */
static bool set_watchpoint(struct remote *remote, const struct remote_request *request,
			   bool inserts)
{
	static const struct watchpoint none;
	struct watchpoint slots[CPU_WATCHPOINTS];
	struct watchpoint piece = { .on_read = request->trap_type == TRAP_ACCESS };

	memcpy(slots, remote->watchpoints, sizeof(slots));
	for (uint64_t done = 0; done < request->length; done += piece.length) {
		piece.address = request->address + done;
		piece.length = (unsigned)MIN_OF(request->length - done, sizeof(uint64_t));
		while (!cpu_can_watch(&piece))
			piece.length--;
		if (!replace_slot(slots, inserts ? none : piece, inserts ? piece : none))
			return false;
	}
	if (!cpu_set_watchpoints(remote->stopped->tid, slots) && inserts)
		return false;
	memcpy(remote->watchpoints, slots, sizeof(slots));
	remote->stopped->watchpoints_version = ++remote->watchpoints_version;
	return true;
}

static const char *set_trap(struct remote *remote, const struct remote_request *request)
{
	bool inserts = request->kind == REQUEST_INSERT;

	switch (request->trap_type) {
	case TRAP_SOFTWARE:
	case TRAP_HARDWARE:
		return set_breakpoint(remote, request->address, inserts) ? "OK" : REFUSED;
	case TRAP_WRITE:
	case TRAP_ACCESS:
		return set_watchpoint(remote, request, inserts) ? "OK" : REFUSED;
	default:
		return "";
	}
}

/* The reply to a request that needs no more than a few words; "" says that it is not supported. */
static const char *short_answer(struct remote *remote, const struct remote_request *request)
{
	switch (request->kind) {
	case REQUEST_FEATURES:
		return "PacketSize=4000;QStartNoAckMode+;qXfer:features:read+;qXfer:auxv:read+;swbreak+;vContSupported+";
	case REQUEST_NO_ACKS:
		remote->skips_acks = true;
		return "OK";
	case REQUEST_STOP_REASON:
		return remote->stop_reply;
	case REQUEST_MORE_THREADS:
		return "l";
	case REQUEST_SELECT_THREAD:
		remote->selected = (pid_t)request->thread;
		return "OK";
	case REQUEST_THREAD_ALIVE:
		return find_thread(remote, request->thread) ? "OK" : REFUSED;
	case REQUEST_INSERT:
	case REQUEST_REMOVE:
		return set_trap(remote, request);
	case REQUEST_ACTIONS:
		return "vCont;c;C;s;S";
	/* A write would make it another run than the pinned one. */
	case REQUEST_WRITE:
	case REQUEST_MALFORMED:
		return REFUSED;
	default:
		return "";
	}
}

static void answer(struct remote *remote, const struct remote_request *request)
{
	const struct buf *auxv = &remote->stopped->space->auxv;

	switch (request->kind) {
	case REQUEST_DESCRIPTION:
		send_part(remote, request, cpu_gdb_description, strlen(cpu_gdb_description));
		break;
	case REQUEST_AUXV:
		send_part(remote, request, buf_str(auxv), auxv->length);
		break;
	case REQUEST_FIRST_THREADS:
		send_threads(remote);
		break;
	case REQUEST_THREAD_NOTE:
		send_thread_note(remote, find_thread(remote, request->thread));
		break;
	case REQUEST_REGISTERS:
		send_registers(remote);
		break;
	case REQUEST_MEMORY:
		send_memory(remote, request);
		break;
	default:
		remote_send(remote, short_answer(remote, request));
	}
}

void remote_serve(struct remote *remote)
{
	struct remote_request request;

	remote->selected = 0;
	while ((request = receive(remote)).kind < REQUEST_RESUME)
		answer(remote, &request);
	if (request.kind != REQUEST_RESUME)
		remote_send(remote, "OK");
	if (request.kind == REQUEST_KILL)
		end_run();
	if (request.kind == REQUEST_DETACH)
		fd_close(&remote->fd);
	remote->stepping = (pid_t)request.thread;
	remote->hears_all_threads = request.resumes_others;
}
