#include "capture/inject/rule.h"

#include <ctype.h>
#include <strings.h>

#include "base/compat.h"
#include "base/text.h"
#include "capture/trace/file_calls.h"
#include "capture/trace/filter.h"

#define ERRNO_MAX 511 /* from 512 the kernel uses them to restart calls */

/* The calls without a row here fail with EIO. */
static const struct usual_error {
	int code;
	const char *calls;
} usual_errors[] = {
	{ ENOMEM, "malloc calloc realloc mmap mremap mprotect execve execveat" },
	{ ENOSPC, "write writev pwrite pwrite64 pwritev mkdir mkdirat fallocate" },
	{ EMFILE, "open openat openat2 creat pipe pipe2 dup dup2 dup3 socket socketpair accept "
		  "accept4 eventfd eventfd2 epoll_create epoll_create1" },
	{ EAGAIN, "fork vfork clone clone3" },
	{ ECONNREFUSED, "connect" },
	{ EADDRINUSE, "bind listen" },
};

/* C functions that are served by other system calls, besides the families in file_calls. */
static const struct family {
	const char *name;
	const char *syscalls;
} families[] = {
	{ "accept", "accept4" }, { "dup2", "dup3" },	 { "eventfd", "eventfd2" },
	{ "pipe", "pipe2" },	 { "recv", "recvfrom" }, { "fork", "vfork clone clone3" },
	{ "send", "sendto" },	 { "mmap", "mmap2" },	 { "epoll_create", "epoll_create1" },
};

/* A program cannot go on sensibly, or cannot end, once one of these has been refused. */
static const char *const infallible_calls[] = { "exit",	     "exit_group", "rt_sigreturn",
						"sigreturn", "brk",	   "restart_syscall",
						NULL };

void inject_call_syscalls(const char *call, struct strv *syscalls)
{
	strv_push(syscalls, call);
	for (const struct file_call *row = file_calls; row->name; row++)
		if (str_equal(row->family, call))
			strv_push(syscalls, row->name);
	array_foreach(family, families)
		if (str_equal(family->name, call))
			strv_split(syscalls, family->syscalls, " ");
}

char *errno_name(int code)
{
	const char *name = strerrorname_np(code);

	return name ? xstrdup(name) : xasprintf("%d", code);
}

static int usual_error(const char *call)
{
	array_foreach(row, usual_errors) {
		cleanup_strv struct strv calls = { 0 };

		strv_split(&calls, row->calls, " ");
		if (strv_contains(&calls, call))
			return row->code;
	}
	return EIO;
}

/* Reads a number and moves past it. */
static bool take_number(const char **text, int base, uint64_t *ret)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*ret = strtoull(*text, &end, base);
	if (errno || end == *text)
		return false;
	*text = end;
	return true;
}

static bool parse_error(const char *value, struct inject_rule *rule)
{
	long number = 0;

	if (strcasecmp(value, "EWOULDBLOCK") == 0)
		number = EWOULDBLOCK;
	else if (strcasecmp(value, "ENOTSUP") == 0)
		number = ENOTSUP;
	else
		parse_long(value, &number);
	for (int code = 1; code <= ERRNO_MAX; code++) {
		const char *name = strerrorname_np(code);

		if (code == number || (name && strcasecmp(name, value) == 0))
			rule->trigger.error = code;
	}
	return rule->trigger.error != 0;
}

/* FIRST[..LAST][+[STEP]] */
static bool parse_when(const char *value, struct inject_rule *rule)
{
	struct trigger *trigger = &rule->trigger;

	if (!take_number(&value, 10, &trigger->first))
		return false;
	trigger->last = *value == '+' ? UINT64_MAX : trigger->first;
	if (str_starts(value, "..")) {
		value += 2;
		if (!take_number(&value, 10, &trigger->last))
			return false;
	}
	if (*value == '+' && *++value && !take_number(&value, 10, &trigger->step))
		return false;
	return !*value && trigger->first > 0 && trigger->step > 0 &&
	       trigger->last >= trigger->first;
}

static bool parse_path(const char *value, struct inject_rule *rule)
{
	rule->path = xstrdup(value);
	return *value;
}

static bool parse_site(const char *value, struct inject_rule *rule)
{
	return take_number(&value, 16, &rule->trigger.site) && !*value && rule->trigger.site;
}

static bool parse_seed(const char *value, struct inject_rule *rule)
{
	rule->trigger.action = ACTION_SEED;
	return take_number(&value, 10, &rule->seed) && !*value;
}

static bool parse_survey(const char *value, struct inject_rule *rule)
{
	rule->trigger.action = ACTION_SURVEY;
	return !*value;
}

static const struct key {
	const char *prefix;
	bool (*parse)(const char *value, struct inject_rule *rule);
	const char *wanted;
} keys[] = {
	{ ":error=", parse_error, "a name such as ENOSPC, or a number from 1 to 511" },
	{ ":when=", parse_when, "N, N+, N+STEP, N..LAST or N..LAST+STEP, counted from 1" },
	{ ":path=", parse_path, "a glob such as '*.db'" },
	{ ":site=", parse_site, "the id of a call path, as a fault-injection finding gives it" },
	{ ":seed=", parse_seed, "a whole number" },
	{ ":survey", parse_survey, "no value" },
};

static const struct key *key_at(const char *text)
{
	array_foreach(key, keys)
		if (str_starts(text, key->prefix))
			return key;
	return NULL;
}

/* A glob may hold colons, so it lasts until something that looks like ":word=". */
static const char *end_of_value(const struct key *key, const char *value)
{
	const char *end = strchrnul(value, ':');

	while (key->parse == parse_path && *end && !key_at(end) &&
	       end[1 + strspn(end + 1, "abcdefghijklmnopqrstuvwxyz_")] != '=')
		end = strchrnul(end + 1, ':');
	return end;
}

static int parse_settings(const char *text, struct inject_rule *rule, struct error *err)
{
	bool seen[ARRAY_SIZE(keys)] = { 0 };

	while (*text) {
		const struct key *key = key_at(text);

		if (!key)
			return error_say(
				err, EINVAL,
				"'%.*s' is not a setting; use error=E, when=N or path=GLOB",
				(int)strcspn(text + 1, ":"), text + 1);
		const char *start = text + strlen(key->prefix);

		text = end_of_value(key, start);
		cleanup_free char *value = xstrndup(start, (size_t)(text - start));

		if (seen[key - keys])
			return error_say(err, EINVAL, "%s is given twice; keep one",
					 key->prefix + 1);
		seen[key - keys] = true;
		if (!key->parse(value, rule))
			return error_say(err, EINVAL, "%s takes %s", key->prefix + 1, key->wanted);
	}
	return 0;
}

static int check_syscall(const struct inject_rule *rule, struct error *err)
{
	cleanup_strv struct strv syscalls = { 0 };
	bool exists = false;
	bool has_file = false;

	if (str_in(rule->call, infallible_calls))
		return error_say(err, EINVAL, "%s cannot fail; choose another call", rule->call);
	inject_call_syscalls(rule->call, &syscalls);
	strv_foreach(name, &syscalls) {
		int r = syscall_exists(name, err);

		if (r < 0)
			return r;
		exists |= r > 0;
		has_file |= file_call_find(name) != NULL;
	}
	if (!exists)
		return error_say(err, EINVAL,
				 "'%s' is no system call; name one, such as openat or write, or "
				 "malloc, calloc or realloc",
				 rule->call);
	if (rule->path && !has_file)
		return error_say(err, EINVAL, "%s names no file; leave out path=", rule->call);
	return 0;
}

static int check_rule(const struct inject_rule *rule, struct error *err)
{
	if (rule->trigger.action == ACTION_SEED &&
	    (!str_equal(rule->call, "getrandom") || rule->trigger.error))
		return error_say(err, EINVAL, "seed= is only for getrandom, and without error=");
	if (rule->trigger.allocator == ALLOCATOR_NONE)
		return check_syscall(rule, err);
	if (rule->path)
		return error_say(err, EINVAL, "%s names no file; leave out path=", rule->call);
	return 0;
}

static enum allocator allocator_named(const char *call)
{
	for (enum allocator allocator = ALLOCATOR_MALLOC; allocator < ALLOCATOR_COUNT; allocator++)
		if (str_equal(call, allocator_names[allocator]))
			return allocator;
	return ALLOCATOR_NONE;
}

static int parse_spec(const char *spec, struct inject_rules *rules, struct error *err)
{
	const char *settings = strchrnul(spec, ':');
	cleanup_free char *list = xstrndup(spec, (size_t)(settings - spec));
	cleanup_strv struct strv calls = { 0 };

	strv_split(&calls, list, ",");
	if (calls.count == 0)
		return error_say(err, EINVAL,
				 "it names no call; write CALL[:error=E][:when=N][:path=GLOB]");
	strv_foreach(call, &calls) {
		if (rules->count == RULE_LIMIT)
			return error_say(err, E2BIG, "a run takes at most %d calls to fail",
					 RULE_LIMIT);
		struct inject_rule *rule =
			vec_push(rules, { .spec = xstrdup(spec), .call = xstrdup(call) });

		rule->trigger = (struct trigger){ .allocator = allocator_named(call),
						  .first = 1,
						  .last = UINT64_MAX,
						  .step = 1 };
		int r = parse_settings(settings, rule, err);

		if (r == 0)
			r = check_rule(rule, err);
		if (r < 0)
			return r;
		if (!rule->trigger.error)
			rule->trigger.error = usual_error(call);
	}
	return 0;
}

int inject_rules_parse(const struct strv *specs, struct inject_rules *rules, struct error *err)
{
	strv_foreach(spec, specs) {
		int r = parse_spec(spec, rules, err);

		if (r < 0)
			return error_wrap(err, r, "cannot inject '%.200s'", spec);
	}
	return 0;
}

void inject_rules_release(struct inject_rules *rules)
{
	vec_foreach(rule, rules) {
		free(rule->spec);
		free(rule->call);
		free(rule->path);
	}
	vec_release(rules);
}

int inject_check_specs(const struct strv *specs, struct error *err)
{
	cleanup_inject_rules struct inject_rules rules = { 0 };

	return inject_rules_parse(specs, &rules, err);
}
