#include "replay/pin/engine/chance.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "replay/pin/memory/mix.h"

#define MEMORY_DEVICES 1
#define RANDOM_DEVICE 8
#define URANDOM_DEVICE 9
#define SAMPLE_BYTES 8
#define UUID_FILE "/proc/sys/kernel/random/uuid"

/* The kernel's struct linux_dirent64. */
struct kernel_entry {
	uint64_t inode;
	int64_t next_offset;
	uint16_t length;
	uint8_t type;
	char name[];
};

struct listed_entry {
	uint64_t key;
	const struct kernel_entry *entry;
};

void chance_seed_thread(const struct tracer *tracer, struct thread *thread)
{
	thread->random_state = mix(tracer->schedule->chance[CHANCE_RANDOM], thread->number);
}

void chance_fill(struct thread *thread, uint64_t address, uint64_t length)
{
	uint64_t words[512];

	for (uint64_t done = 0; done < length; done += sizeof(words)) {
		size_t size = MIN_OF(length - done, sizeof(words));

		for (size_t i = 0; i * sizeof(*words) < size; i++)
			words[i] = draw(&thread->random_state);
		space_write(thread->space, address + done, words, size);
	}
}

/* Notes the bytes that the thread is about to draw. */
static void note_sample(struct tracer *tracer, const struct thread *thread, const char *source,
			uint64_t length)
{
	uint64_t state = thread->random_state;
	uint64_t word = draw(&state);
	cleanup_free char *hex = format_hex(&word, MIN_OF(length, SAMPLE_BYTES));

	tracer_note_chance(tracer, CHANCE_RANDOM);
	str_replace(&tracer->log.random_sample,
		    xasprintf("%s gave %s%s", source, hex, length > SAMPLE_BYTES ? "…" : ""));
}

uint64_t chance_random_word(struct tracer *tracer, struct thread *thread)
{
	note_sample(tracer, thread, "the CPU's random instruction", sizeof(uint64_t));
	return draw(&thread->random_state);
}

void chance_leave_getrandom(struct tracer *tracer, struct thread *thread)
{
	/* malloc draws a key for its own checks in this way, which tells nobody anything. */
	bool is_for_malloc = thread->call.result == sizeof(long) && thread->call.arguments[2] == 1;

	if (thread->call.result > 0 && !is_for_malloc)
		note_sample(tracer, thread, "getrandom", (uint64_t)thread->call.result);
	chance_fill(thread, thread->call.arguments[0], (uint64_t)thread->call.result);
}

/* The digits are replaced, but for the two that say which kind of UUID it is. */
static void replace_uuid(struct tracer *tracer, struct thread *thread, const char *descriptor)
{
	char uuid[] = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";
	cleanup_free char *path = file_link_target(descriptor);

	if (!str_equal(path, UUID_FILE) || (size_t)thread->call.result < strlen(uuid))
		return;
	for (char *digit = uuid; (digit = strchr(digit, 'x'));)
		*digit = "0123456789abcdef"[draw(&thread->random_state) % 16];
	space_write(thread->space, thread->call.arguments[1], uuid, strlen(uuid));
	tracer_note_chance(tracer, CHANCE_RANDOM);
	str_replace(&tracer->log.random_sample, xasprintf(UUID_FILE " gave %s", uuid));
}

void chance_leave_read(struct tracer *tracer, struct thread *thread)
{
	const struct call *call = &thread->call;
	uint64_t left = (uint64_t)call->result;
	struct iovec piece;
	struct stat file;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread->tid, (int)call->arguments[0]);
	if (!left || stat(path, &file) < 0)
		return;
	if (S_ISREG(file.st_mode) && file.st_size == 0 && call->number != SYS_readv)
		replace_uuid(tracer, thread, path);
	if (!S_ISCHR(file.st_mode) || (file.st_rdev != makedev(MEMORY_DEVICES, RANDOM_DEVICE) &&
				       file.st_rdev != makedev(MEMORY_DEVICES, URANDOM_DEVICE)))
		return;
	note_sample(tracer, thread,
		    minor(file.st_rdev) == RANDOM_DEVICE ? "/dev/random" : "/dev/urandom", left);
	if (call->number != SYS_readv) {
		chance_fill(thread, call->arguments[1], left);
		return;
	}
	for (uint64_t at = call->arguments[1];
	     left && space_read(thread->space, at, &piece, sizeof(piece)); at += sizeof(piece)) {
		chance_fill(thread, (uintptr_t)piece.iov_base, MIN_OF(piece.iov_len, left));
		left -= MIN_OF(piece.iov_len, left);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct listed_entry *a = left;
	const struct listed_entry *b = right;

	return a->key != b->key ? (a->key < b->key ? -1 : 1)
				: strcmp(a->entry->name, b->entry->name);
}

/* Each call's entries are ordered among themselves. One call holds about a thousand. */
void chance_leave_getdents(struct tracer *tracer, struct thread *thread)
{
	uint64_t seed = tracer->schedule->chance[CHANCE_LISTING];
	size_t size = (size_t)thread->call.result;
	cleanup_free char *given = xcalloc(size + sizeof(struct kernel_entry), 1);
	cleanup_buf struct buf ordered = { 0 };
	struct {
		VEC_OF(struct listed_entry);
	} entries = { 0 };
	int64_t end_offset = 0;

	space_read(thread->space, thread->call.arguments[1], given, size);
	for (size_t at = 0; at < size;) {
		const struct kernel_entry *entry = (const struct kernel_entry *)(given + at);
		bool is_dot = strcmp(entry->name, ".") == 0 || strcmp(entry->name, "..") == 0;
		uint64_t key = mix(seed, hash_bytes(entry->name, strlen(entry->name)));

		if (!entry->length || entry->length > size - at)
			break;
		vec_push(&entries, (struct listed_entry){ is_dot ? 0 : seed ? key | 1 : 1, entry });
		end_offset = entry->next_offset;
		at += entry->length;
	}
	vec_sort(&entries, compare_entries);
	vec_foreach(listed, &entries) {
		buf_add(&ordered, listed->entry, listed->entry->length);
		/* Some C libraries seek to the last entry's offset before they read on. */
		if (listed == &entries.items[entries.count - 1])
			memcpy(ordered.data + ordered.length - listed->entry->length +
				       offsetof(struct kernel_entry, next_offset),
			       &end_offset, sizeof(end_offset));
	}
	if (entries.count > 3)
		tracer_note_chance(tracer, CHANCE_LISTING);
	space_write(thread->space, thread->call.arguments[1], buf_str(&ordered), ordered.length);
	vec_release(&entries);
}

void chance_leave_getpid(struct tracer *tracer, struct thread *thread)
{
	(void)thread;
	if (tracer->can_choose_pid)
		tracer_note_chance(tracer, CHANCE_PID);
	else
		tracer_note_loose(tracer, LOOSE_PID);
}

static struct thread *target_of(const struct tracer *tracer, struct thread *caller)
{
	pid_t tid = (pid_t)caller->call.arguments[0];

	vec_foreach(thread, &tracer->threads)
		if ((*thread)->tid == tid)
			return *thread;
	return tid ? NULL : caller;
}

void chance_leave_getaffinity(struct tracer *tracer, struct thread *thread)
{
	const struct thread *target = target_of(tracer, thread);

	if (target)
		space_write(thread->space, thread->call.arguments[2], &target->affinity,
			    MIN_OF((size_t)thread->call.result, sizeof(cpu_set_t)));
}

void chance_enter_setaffinity(struct tracer *tracer, struct thread *thread)
{
	struct thread *target = target_of(tracer, thread);
	cpu_set_t wanted;

	CPU_ZERO(&wanted);
	if (!target || !space_read(thread->space, thread->call.arguments[2], &wanted,
				   MIN_OF(thread->call.arguments[1], sizeof(wanted))))
		return;
	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu < CPU_SETSIZE; cpu++)
		CPU_CLR(cpu, &wanted);
	if (CPU_COUNT(&wanted) > 0)
		target->affinity = wanted;
	call_answer(thread, CPU_COUNT(&wanted) > 0 ? 0 : -EINVAL);
}

void chance_enter_getcpu(struct tracer *tracer, struct thread *thread)
{
	const unsigned node = 0;
	unsigned cpu = 0;

	(void)tracer;
	while (cpu + 1 < CPU_SETSIZE && !CPU_ISSET(cpu, &thread->affinity))
		cpu++;
	call_answer_with(thread, thread->call.arguments[1], &node, sizeof(node));
	call_answer_with(thread, thread->call.arguments[0], &cpu, sizeof(cpu));
}
