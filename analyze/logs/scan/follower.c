#include "analyze/logs/scan/follower.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/file.h"

/* Not the default, which follows the test's own limit. */
#define STACK_SIZE (8 * MIB)

struct follower {
	pthread_t thread;
	int whole_fd; /* readable once the log is whole */
	struct reader reader;
	struct rules rules;
	struct scan_result result;
	bool succeeded;
};

static _Thread_local jmp_buf out_of_memory;

static _Noreturn void abandon_scan(void)
{
	longjmp(out_of_memory, 1);
}

static void *follow(void *argument)
{
	struct follower *follower = argument;

	if (setjmp(out_of_memory)) {
		/* They may be half changed, so they are lost rather than freed. */
		follower->rules = (struct rules){ 0 };
		follower->result = (struct scan_result){ 0 };
		return NULL;
	}
	alloc_on_failure(abandon_scan);
	follower->succeeded =
		scan_reader(&follower->reader, &follower->rules, &follower->result, NULL) == 0;
	return NULL;
}

static void follower_free(struct follower *follower)
{
	fd_close(&follower->whole_fd);
	reader_release(&follower->reader);
	rules_release(&follower->rules);
	scan_result_release(&follower->result);
	free(follower);
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) < 0 || limit.rlim_cur != RLIM_INFINITY;
}

static bool start_thread(struct follower *follower)
{
	pthread_attr_t attributes;

	if (pthread_attr_init(&attributes) != 0)
		return false;
	bool started = pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
		       pthread_create(&follower->thread, &attributes, follow, follower) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

struct follower *follower_start(const struct record *record)
{
	/* A thread's stack and heap take address space that the recorder may need to finish. */
	if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
		return NULL;
	cleanup_free char *path = record_path(record, RECORD_LOG);
	struct follower *follower = xcalloc(1, sizeof(*follower));

	follower->whole_fd = eventfd(0, EFD_CLOEXEC);
	if (follower->whole_fd >= 0 && rules_load(&follower->rules, record, NULL, NULL) == 0 &&
	    reader_open(&follower->reader, path, NULL) == 0) {
		input_follow(follower->reader.input, &follower->whole_fd);
		if (start_thread(follower))
			return follower;
	}
	follower_free(follower);
	return NULL;
}

bool follower_finish(struct follower *follower, struct rules *ret_rules, struct scan_result *ret)
{
	eventfd_write(follower->whole_fd, 1);
	pthread_join(follower->thread, NULL);
	bool succeeded = follower->succeeded;

	if (succeeded) {
		*ret_rules = follower->rules;
		*ret = follower->result;
		follower->rules = (struct rules){ 0 };
		follower->result = (struct scan_result){ 0 };
	}
	follower_free(follower);
	return succeeded;
}
