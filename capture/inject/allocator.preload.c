/*
 * The library that is preloaded to fail malloc, calloc and realloc. It finds the call table beside
 * itself, and hands every call that is not to fail to the allocator that the program would have
 * used, which may be a sanitizer's.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/compat.h"
#include "capture/inject/call_table.h"
#include "capture/inject/preloaded.h"
#include "capture/preload/library.h"

#define EXPORTED __attribute__((visibility("default")))
/* The other models may allocate on first use. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* NULL until the constructor has run, so what the loader and libraries allocate first is spared. */
static struct call_table *table;
static THREAD_LOCAL bool spared;

static union {
	void *address;
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *memory, size_t size);
} next[ALLOCATOR_COUNT];

/* An old dlsym itself allocates, and copes when it gets nothing. */
static bool find_next(enum allocator allocator)
{
	static THREAD_LOCAL bool searching;

	if (!next[allocator].address && !searching) {
		searching = true;
		next[allocator].address = dlsym(RTLD_NEXT, allocator_names[allocator]);
		searching = false;
	}
	return next[allocator].address;
}

static void take_path(struct attempt *attempt)
{
	own_call_path(&attempt->path);
	attempt->for_sanitizer = false;
	attempt->in_side_thread = gettid() != getpid();
}

/* Not inlined, so that its callers need no frame and their last call is a jump. */
__attribute__((noinline)) static bool must_fail(enum allocator allocator)
{
	struct attempt attempt;
	int saved = errno;
	int code = 0;

	if (!find_next(allocator))
		return true;
	if (!table || spared)
		return false;
	spared = true;
	attempt.take_path = take_path;
	attempt.file = NULL;
	attempt.has_path = false;
	for (uint32_t rule = 0; rule < MIN_OF(table->rule_count, RULE_LIMIT); rule++) {
		const struct trigger *trigger = &table->rules[rule].trigger;

		if (trigger->allocator == allocator && call_table_judge(table, rule, &attempt) &&
		    !code)
			code = trigger->error;
	}
	spared = false;
	errno = code ? code : saved;
	return code;
}

/* Jumping on keeps this library out of the stacks that a sanitizer prints. */
static void *checked_malloc(size_t size)
{
	return must_fail(ALLOCATOR_MALLOC) ? NULL : next[ALLOCATOR_MALLOC].malloc(size);
}

static void *checked_calloc(size_t count, size_t size)
{
	return must_fail(ALLOCATOR_CALLOC) ? NULL : next[ALLOCATOR_CALLOC].calloc(count, size);
}

static void *checked_realloc(void *memory, size_t size)
{
	bool only_frees = memory && size == 0;

	if (only_frees ? !find_next(ALLOCATOR_REALLOC) : must_fail(ALLOCATOR_REALLOC))
		return NULL;
	return next[ALLOCATOR_REALLOC].realloc(memory, size);
}

EXPORTED __typeof__(malloc) malloc __attribute__((alias("checked_malloc")));
EXPORTED __typeof__(calloc) calloc __attribute__((alias("checked_calloc")));
EXPORTED __typeof__(realloc) realloc __attribute__((alias("checked_realloc")));

/* Sanitizers call this as each thread starts, and abort if it runs out of memory. */
EXPORTED int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
	bool was_spared = spared;

	spared = true;
	__typeof__(pthread_getattr_np) *real = dlsym(RTLD_NEXT, "pthread_getattr_np");
	int code = real(th, attr);

	spared = was_spared;
	return code;
}

/* For a script that replaces ASAN_OPTIONS, where refail has put the same. */
EXPORTED const char *__asan_default_options(void);
EXPORTED const char *__asan_default_options(void)
{
	return ASAN_ALLOW_PRELOAD;
}

static struct call_table *map_call_table(const char *library)
{
	const char *slash = strrchr(library, '/');
	char path[PATH_MAX];

	if (!slash)
		return NULL;
	snprintf(path, sizeof(path), "%.*s/" CALL_TABLE_FILE, (int)(slash - library), library);
	cleanup_fd int fd = open(path, O_RDWR | O_CLOEXEC);
	void *memory =
		mmap(NULL, sizeof(struct call_table), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* A program that has its own allocator, as clang's ASan builds do, never calls a preloaded one. */
static bool reach_allocator(enum allocator allocator, void *checked)
{
	void *chosen = dlsym(RTLD_DEFAULT, allocator_names[allocator]);

	if (chosen == checked || !is_defined_in_program(chosen))
		return true;
	return redirect_function(chosen, checked, &next[allocator].address);
}

__attribute__((constructor)) static void start(void)
{
	void *const checked[ALLOCATOR_COUNT] = { [ALLOCATOR_MALLOC] = checked_malloc,
						 [ALLOCATOR_CALLOC] = checked_calloc,
						 [ALLOCATOR_REALLOC] = checked_realloc };
	int saved = errno;
	Dl_info self;
	struct call_table *mapped = dladdr(&table, &self) ? map_call_table(self.dli_fname) : NULL;

	if (mapped && !program_is_exempt(program_invocation_short_name)) {
		own_call_path_setup();
		for (enum allocator each = ALLOCATOR_MALLOC; each < ALLOCATOR_COUNT; each++)
			if (!find_next(each) || !reach_allocator(each, checked[each]))
				mapped->unreachable_allocator = true;
		mapped->preloaded = true;
		table = mapped;
	}
	errno = saved;
}
