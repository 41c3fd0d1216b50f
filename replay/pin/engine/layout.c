/* The kernel's own randomization is off. These moves stand in for it. */
#include "replay/pin/engine/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "replay/pin/engine/chance.h"
#include "replay/pin/engine/tracee.h"
#include "replay/pin/memory/mix.h"

#define AT_RANDOM_BYTES 16
#define STACK_ALIGNMENT 16
/* The shift takes from the room that the stack has, so it is a small part of that. */
#define STACK_SHIFT_BYTES (256 * KIB)
#define STACK_SHIFT_PART 32
#define HEAP_SHIFT_PAGES (1 << 13)
#define FAR_HEAP_SHIFT_PAGES (1 << 18)
/* Both stay within the ranges that the sanitizers leave to the program. */
#define PROGRAM_SHIFT_PAGES (1 << 26)
#define MAPPING_SHIFT_PAGES (1 << 27)
#define ARGUMENTS_CHUNK 256

#define ARGUMENTS(...) ((const uint64_t[CPU_CALL_ARGUMENTS]){ __VA_ARGS__ })

/* What lies at the stack pointer: argc, argv, the environment and the auxiliary vector. */
struct first_words {
	VEC_OF(uint64_t);
	size_t auxv;
};

static bool word_at(const struct thread *thread, struct first_words *words, size_t index,
		    uint64_t *ret)
{
	uint64_t chunk[ARGUMENTS_CHUNK];

	while (index >= words->count) {
		uint64_t address =
			cpu_get(&thread->registers, CPU_STACK) + words->count * sizeof(*chunk);
		ssize_t got = pread(thread->space->memory_fd, chunk, sizeof(chunk), (off_t)address);

		if (got < (ssize_t)sizeof(*chunk))
			return false;
		for (size_t i = 0; i < (size_t)got / sizeof(*chunk); i++)
			vec_push(words, chunk[i]);
	}
	*ret = words->items[index];
	return true;
}

static bool read_first_words(const struct thread *thread, struct first_words *words)
{
	uint64_t word = 0;
	bool is_whole = word_at(thread, words, 0, &word);
	size_t at = word + 2;

	while (is_whole && (is_whole = word_at(thread, words, at++, &word)) && word)
		;
	words->auxv = at;
	for (; is_whole && (is_whole = word_at(thread, words, at + 1, &word)); at += 2)
		if (words->items[at] == AT_NULL)
			break;
	words->count = MIN_OF(words->count, at + 2);
	return is_whole;
}

/* The entry's type, which its value follows; or NULL. */
static uint64_t *find_entry(const struct first_words *words, uint64_t type)
{
	for (size_t i = words->auxv; i + 1 < words->count; i += 2)
		if (words->items[i] == type)
			return &words->items[i];
	return NULL;
}

/* Moves a position-independent program down. Its loader has yet to learn where it is. */
static void move_program(struct thread *thread, struct first_words *words, uint64_t distance)
{
	uint64_t *headers = find_entry(words, AT_PHDR);
	uint64_t *entry = find_entry(words, AT_ENTRY);
	uint64_t *loader = find_entry(words, AT_BASE);
	cleanup_free char *path = xasprintf("/proc/%d/maps", thread->tid);
	cleanup_buf struct buf maps = { 0 };
	uint64_t first = 0;
	uint64_t start;
	uint64_t end;

	if (!headers || !entry || !loader || !loader[1] || headers[1] < UINT32_MAX ||
	    headers[1] > loader[1] || file_read(path, MIB, &maps, NULL) < 0)
		return;
	/* Nothing but the program lies below the loader yet, and below the program nothing does. */
	for (const char *line = buf_str(&maps);
	     line && sscanf(line, "%" SCNx64 "-%" SCNx64, &start, &end) == 2 &&
	     start < headers[1] + (loader[1] - headers[1]) / 2;
	     line = strchr(line + 1, '\n')) {
		first = first ? first : start;
		if (end - first > distance)
			return;
	}
	for (const char *line = buf_str(&maps);
	     line && sscanf(line, "%" SCNx64 "-%" SCNx64, &start, &end) == 2 &&
	     start < headers[1] + (loader[1] - headers[1]) / 2;
	     line = strchr(line + 1, '\n'))
		tracee_inject(thread, SYS_mremap,
			      ARGUMENTS(start, end - start, end - start,
					MREMAP_MAYMOVE | MREMAP_FIXED, start - distance));
	headers[1] -= distance;
	entry[1] -= distance;
}

/* Takes room where the heap and later mappings would have begun. */
static void shift_allocations(struct thread *thread, uint64_t *state)
{
	uint64_t page = (uint64_t)getpagesize();
	uint64_t near = (1 + draw(state) % HEAP_SHIFT_PAGES) * page;
	uint64_t far = (1 + draw(state) % FAR_HEAP_SHIFT_PAGES) * page;
	uint64_t gap = (1 + draw(state) % MAPPING_SHIFT_PAGES) * page;
	uint64_t heap = (uint64_t)tracee_inject(thread, SYS_brk, ARGUMENTS(0));
	struct rlimit room;
	struct rlimit data;

	/* The room counts against these limits. */
	if (prlimit(thread->pid, RLIMIT_AS, NULL, &room) < 0 || room.rlim_cur != RLIM_INFINITY ||
	    prlimit(thread->pid, RLIMIT_DATA, NULL, &data) < 0 || data.rlim_cur != RLIM_INFINITY)
		near = far = gap = near % (16 * page) + page;
	if (draw(state) % 2 && far > near &&
	    (uint64_t)tracee_inject(thread, SYS_brk, ARGUMENTS(heap + far)) == heap + far)
		tracee_inject(thread, SYS_munmap, ARGUMENTS(heap, far - page));
	else
		tracee_inject(thread, SYS_brk, ARGUMENTS(heap + near));
	tracee_inject(thread, SYS_mmap,
		      ARGUMENTS(0, gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
				UINT64_MAX));
}

static uint64_t shift_stack(const struct thread *thread, uint64_t stack, uint64_t word)
{
	struct rlimit room = { 0 };
	char byte;

	prlimit(thread->pid, RLIMIT_STACK, NULL, &room);
	uint64_t range = MIN_OF(room.rlim_cur / STACK_SHIFT_PART, STACK_SHIFT_BYTES) + 1;
	uint64_t shifted = stack - word % range / STACK_ALIGNMENT * STACK_ALIGNMENT;

	/* Reading there makes the stack grow. */
	return space_read(thread->space, shifted, &byte, 1) ? shifted : stack;
}

void layout_arrange(struct tracer *tracer, struct thread *thread)
{
	uint64_t state = mix(tracer->schedule->chance[CHANCE_LAYOUT], thread->number);
	uint64_t stack = cpu_get(&thread->registers, CPU_STACK);
	uint64_t trap_arguments[CPU_CALL_ARGUMENTS] = { 0 };
	struct first_words words = { 0 };

	if (!tracer->has_started) {
		cpu_cycle_trap_arguments(true, trap_arguments);
		tracee_inject(thread, SYS_prctl, trap_arguments);
	}
	if (read_first_words(thread, &words)) {
		uint64_t *vdso = find_entry(&words, AT_SYSINFO_EHDR);
		uint64_t *random = find_entry(&words, AT_RANDOM);

		if (vdso)
			vdso[0] = AT_IGNORE;
		if (random)
			chance_fill(thread, random[1], AT_RANDOM_BYTES);
		if (tracer->varies_layout) {
			tracer_note_chance(tracer, CHANCE_LAYOUT);
			stack = shift_stack(thread, stack, draw(&state));
			move_program(thread, &words,
				     draw(&state) % PROGRAM_SHIFT_PAGES * (uint64_t)getpagesize());
			shift_allocations(thread, &state);
		}
		if (space_write(thread->space, stack, words.items, words.count * sizeof(uint64_t)))
			tracee_set(thread, CPU_STACK, stack);
		buf_add(&thread->space->auxv, words.items + words.auxv,
			(words.count - words.auxv) * sizeof(uint64_t));
	}
	vec_release(&words);
}
