#include "capture/inject/injector.h"

#include <endian.h>
#include <fnmatch.h>
#include <sys/mman.h>

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/inject/caller.h"
#include "capture/inject/preload.h"
#include "capture/inject/report.h"
#include "capture/trace/file_calls.h"

/* getrandom may answer a longer request in part. */
#define RANDOM_LIMIT (32 * MIB)

/* One system call, and the rules that name it as a set of bits. */
struct target {
	char *syscall;
	const struct file_call *files; /* or NULL */
	uint64_t rules;
};

/* What was decided for a call that its thread was sent back to make again. */
struct decision {
	pid_t tid;
	uint64_t address;
	uint64_t arguments[6];
	struct inject_rule *fired; /* or NULL */
};

struct injector {
	struct watcher watcher;
	struct record *record;
	struct inject_rules rules;
	struct {
		VEC_OF(struct target);
	} targets;
	struct {
		VEC_OF(struct decision);
	} pending;
	struct call_table *table;
	char *preload_dir; /* NULL unless a rule names an allocator */
	struct callers callers;
};

struct syscall_attempt {
	struct attempt attempt;
	struct injector *injector;
	struct trap *trap;
};

static void take_path(struct attempt *attempt)
{
	struct syscall_attempt *call = (struct syscall_attempt *)attempt;

	caller_take_path(&call->injector->callers, call->trap, attempt);
}

/* An absolute glob is for the whole path, and any other for its last parts. */
static bool glob_matches(const char *glob, const char *path)
{
	while (str_starts(glob, "./"))
		glob += 2;
	for (const char *part = path; part; part = strchr(part, '/'), part = part ? part + 1 : NULL)
		if (fnmatch(glob, part, 0) == 0)
			return true;
	return false;
}

/* The files of the call, by the names that they had when the run was recorded. */
static void list_files(const struct injector *injector, const struct target *target,
		       const struct trap *trap, struct strv *files)
{
	const struct record *record = injector->record;
	char path[PATH_MAX];

	for (size_t i = 0; target->files && i < ARRAY_SIZE(target->files->operands); i++) {
		const struct file_operand *operand = &target->files->operands[i];

		if (operand->use == USE_NONE || !file_operand_path(operand, trap, path))
			continue;
		cleanup_free char *normal = path_normalize(path);
		char *recorded = record->relocated_to ? path_rebase(normal, record->relocated_to,
								    record->relocated_from)
						      : NULL;

		strv_push_owned(files, recorded ? recorded : take_ptr(normal));
	}
}

/* Whether the call is one that the rule counts, and then which of its files is meant. */
static bool rule_applies(const struct inject_rule *rule, const struct strv *files,
			 const char **ret_file)
{
	strv_foreach(file, files) {
		*ret_file = file;
		if (!rule->path || glob_matches(rule->path, file))
			return true;
	}
	return !rule->path;
}

static bool loads_our_library(const struct injector *injector, const struct strv *files)
{
	return injector->preload_dir && files->count > 0 &&
	       path_under(files->items[0], injector->preload_dir);
}

/* Every rule counts the call. The first that fires decides what happens to it. */
static struct inject_rule *decide(struct injector *injector, const struct target *target,
				  struct trap *trap)
{
	struct syscall_attempt call = { { .take_path = take_path }, injector, trap };
	cleanup_strv struct strv files = { 0 };
	struct inject_rule *fired = NULL;

	list_files(injector, target, trap, &files);
	if (loads_our_library(injector, &files))
		return NULL;
	for (uint32_t i = 0; i < injector->rules.count; i++) {
		struct inject_rule *rule = &injector->rules.items[i];

		if (!(target->rules >> i & 1) || !rule_applies(rule, &files, &call.attempt.file) ||
		    caller_is_sanitizer(&injector->callers, trap))
			continue;
		if (call_table_judge(injector->table, i, &call.attempt) && !fired)
			fired = rule;
	}
	return fired;
}

/* SplitMix64 */
static uint64_t next_random(uint64_t *state)
{
	uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);

	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

static void answer_getrandom(struct inject_rule *rule, struct trap *trap)
{
	size_t length = MIN_OF(trap->arguments[1], RANDOM_LIMIT);
	size_t words = (length + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	cleanup_free uint64_t *stream = xcalloc(words + 1, sizeof(uint64_t));

	for (size_t i = 0; i < words; i++)
		stream[i] = htole64(next_random(&rule->seed));
	if (trap_write(trap, trap->arguments[0], stream, length))
		trap_return(trap, (int64_t)length);
}

static bool take_pending(struct injector *injector, const struct trap *trap, struct decision *ret)
{
	vec_foreach(decision, &injector->pending) {
		if (decision->tid != trap->tid || decision->address != trap->address ||
		    memcmp(decision->arguments, trap->arguments, sizeof(trap->arguments)) != 0)
			continue;
		*ret = *decision;
		*decision = injector->pending.items[--injector->pending.count];
		return true;
	}
	return false;
}

static void handle_call(struct watcher *self, struct trap *trap, const void *detail)
{
	struct injector *injector = (struct injector *)self;
	struct decision decision = { .tid = trap->tid, .address = trap->address };

	if (trap->before_exec)
		return;
	if (!take_pending(injector, trap, &decision))
		decision.fired = decide(injector, detail, trap);
	if (trap->answered) {
		memcpy(decision.arguments, trap->arguments, sizeof(trap->arguments));
		vec_push(&injector->pending, decision);
	} else if (decision.fired && decision.fired->trigger.action == ACTION_SEED) {
		answer_getrandom(decision.fired, trap);
	} else if (decision.fired) {
		trap_fail(trap, decision.fired->trigger.error);
	}
}

static int create_private_call_table(struct call_table **ret, struct error *err)
{
	void *memory = mmap(NULL, sizeof(**ret), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return error_set(err, errno, "cannot make room to count calls");
	*ret = memory;
	return 0;
}

static int prepare(struct watcher *self, struct strv *env, struct error *err)
{
	struct injector *injector = (struct injector *)self;
	bool allocates = false;

	vec_foreach(rule, &injector->rules)
		allocates |= rule->trigger.allocator != ALLOCATOR_NONE;
	int r = allocates ? preload_install(env, &injector->preload_dir, &injector->table, err)
			  : create_private_call_table(&injector->table, err);

	if (r < 0)
		return r;
	vec_foreach(rule, &injector->rules)
		injector->table->rules[injector->table->rule_count++].trigger = rule->trigger;
	return 0;
}

static void finish(struct watcher *self)
{
	struct injector *injector = (struct injector *)self;

	if (!injector->table)
		return;
	/* A daemon that outlives the test gets no more faults. */
	injector->table->rule_count = 0;
	if (injector->record->outcome.ending != ENDING_NOT_STARTED)
		inject_report(injector->table, &injector->rules, injector->record);
}

static void destroy(struct watcher *self)
{
	struct injector *injector = (struct injector *)self;

	if (injector->table)
		munmap(injector->table, sizeof(*injector->table));
	tree_discard(&injector->preload_dir);
	callers_release(&injector->callers);
	vec_foreach(target, &injector->targets)
		free(target->syscall);
	vec_release(&injector->targets);
	vec_release(&injector->pending);
	inject_rules_release(&injector->rules);
	free(injector);
}

static struct target *target_for(struct injector *injector, const char *syscall)
{
	vec_foreach(target, &injector->targets)
		if (str_equal(target->syscall, syscall))
			return target;
	return vec_push(&injector->targets,
			{ .syscall = xstrdup(syscall), .files = file_call_find(syscall) });
}

static void subscribe(struct injector *injector, struct listener *listener)
{
	for (size_t i = 0; i < injector->rules.count; i++) {
		cleanup_strv struct strv syscalls = { 0 };

		if (injector->rules.items[i].trigger.allocator == ALLOCATOR_NONE)
			inject_call_syscalls(injector->rules.items[i].call, &syscalls);
		strv_foreach(syscall, &syscalls)
			target_for(injector, syscall)->rules |= UINT64_C(1) << i;
	}
	vec_foreach(target, &injector->targets)
		listener_subscribe(listener, (struct subscription){ { .syscall = target->syscall },
								    handle_call,
								    &injector->watcher,
								    target });
}

int injector_add(struct watchers *watchers, struct listener *listener, struct record *record,
		 struct error *err)
{
	if (record->settings.inject.count == 0)
		return 0;
	struct injector *injector = xcalloc(1, sizeof(*injector));

	injector->watcher = (struct watcher){
		.prepare = prepare, .finish = finish, .destroy = destroy, .fd = -1
	};
	injector->record = record;
	vec_push(watchers, &injector->watcher);
	int r = inject_rules_parse(&record->settings.inject, &injector->rules, err);

	if (r < 0)
		return r;
	subscribe(injector, listener);
	if (injector->targets.count == 0)
		return 0;
	listener_require(listener);
	return libdw_load(err);
}
