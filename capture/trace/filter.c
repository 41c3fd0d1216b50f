#include "capture/trace/filter.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/dynlib.h"
#include "base/file.h"
#include "base/text.h"

/*
 * The sendmsg that hands the listener over must not be trapped, as nobody could answer it yet. It
 * carries this in an argument that sendmsg does not use.
 */
#define HANDOVER_MARK 0x72656661UL

#define SECCOMP_FUNCTIONS(F)                                                                       \
	F(seccomp_arch_add)                                                                        \
	F(seccomp_arch_native)                                                                     \
	F(seccomp_attr_set)                                                                        \
	F(seccomp_export_bpf)                                                                      \
	F(seccomp_init)                                                                            \
	F(seccomp_release)                                                                         \
	F(seccomp_rule_add_array)                                                                  \
	F(seccomp_syscall_resolve_name)                                                            \
	F(seccomp_syscall_resolve_num_arch)

DYNLIB_DECLARE(libseccomp, SECCOMP_FUNCTIONS);
DYNLIB_DEFINE(libseccomp, SECCOMP_FUNCTIONS, "libseccomp.so.2", "libseccomp2")

struct handover {
	int refusal; /* an errno, or 0 if the listener comes along */
	int no_new_privs;
};

union descriptor_message {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

static const struct sibling {
	uint32_t native;
	uint32_t compatible;
} siblings[] = {
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
	{ SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
};

/* An older libseccomp does not know these. Calls this new have one number on every CPU. */
static const struct late_call {
	const char *name;
	int number;
} late_calls[] = {
	{ "fchmodat2", 452 },
	{ "setxattrat", 463 },
	{ "removexattrat", 466 },
};

bool filter_rule_applies(const struct filter_rule *rule, const uint64_t arguments[6])
{
	uint32_t argument = (uint32_t)arguments[rule->flags_argument];

	for (const uint32_t *value = rule->only_values; value && *value; value++)
		if (argument == *value)
			return true;
	if (rule->only_flags)
		return argument & rule->only_flags;
	return !rule->only_values && !(argument & rule->unless_flags);
}

static int add_rule_for_values(scmp_filter_ctx filter, int number, const struct filter_rule *rule)
{
	int r = 0;

	for (const uint32_t *value = rule->only_values; r == 0 && *value; value++) {
		struct scmp_arg_cmp condition =
			SCMP_CMP(rule->flags_argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, *value);

		r = libseccomp.seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, number, 1,
						      &condition);
	}
	return r;
}

static int add_rule_for_flags(scmp_filter_ctx filter, int number, const struct filter_rule *rule)
{
	int r = 0;

	for (uint32_t flag = 1; r == 0 && flag; flag <<= 1) {
		struct scmp_arg_cmp condition =
			SCMP_CMP(rule->flags_argument, SCMP_CMP_MASKED_EQ, flag, flag);

		if (rule->only_flags & flag)
			r = libseccomp.seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, number, 1,
							      &condition);
	}
	return r;
}

static int add_rule(scmp_filter_ctx filter, const struct filter_rule *rule)
{
	int number = libseccomp.seccomp_syscall_resolve_name(rule->syscall);
	struct scmp_arg_cmp condition = { 0 };

	if (number == __NR_SCMP_ERROR)
		return 0;
	if (rule->only_values)
		return add_rule_for_values(filter, number, rule);
	if (rule->only_flags)
		return add_rule_for_flags(filter, number, rule);
	if (str_equal(rule->syscall, "sendmsg"))
		condition = SCMP_A3(SCMP_CMP_NE, HANDOVER_MARK, 0);
	else if (rule->unless_flags)
		condition =
			SCMP_CMP(rule->flags_argument, SCMP_CMP_MASKED_EQ, rule->unless_flags, 0);
	return libseccomp.seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, number,
						 condition.op ? 1 : 0, &condition);
}

/* Starts the program with a trap for each wanted call that libseccomp will leave out. */
static void add_late_calls(const struct filter_rules *rules, struct buf *program)
{
	array_foreach(call, late_calls) {
		const struct sock_filter code[] = {
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)call->number, 0, 1),
			BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_NOTIFY),
		};

		if (libseccomp.seccomp_syscall_resolve_name(call->name) != __NR_SCMP_ERROR)
			continue;
		vec_foreach(rule, rules)
			if (str_equal(rule->syscall, call->name))
				buf_add(program, code, sizeof(code));
	}
}

/* Through a pipe, which a limit on the size of files does not touch. */
static int export_program(scmp_filter_ctx filter, struct buf *program)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
	int r = libseccomp.seccomp_export_bpf(filter, ends[1]);

	close(ends[1]);
	if (r == 0)
		r = fd_read_all(ends[0], BPF_MAXINSNS * sizeof(struct sock_filter), program);
	close(ends[0]);
	return r;
}

int filter_compile(const struct filter_rules *rules, struct buf *program, struct error *err)
{
	int r = libseccomp_load(err);

	if (r < 0)
		return r;
	scmp_filter_ctx filter = libseccomp.seccomp_init(SCMP_ACT_ALLOW);

	if (!filter)
		return error_say(err, ENOSYS, "seccomp is not available here");
	/* By default a call of any other architecture would kill the test. */
	r = libseccomp.seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	array_foreach(sibling, siblings)
		if (r == 0 && sibling->native == libseccomp.seccomp_arch_native())
			r = libseccomp.seccomp_arch_add(filter, sibling->compatible);
	vec_foreach(rule, rules)
		if (r == 0)
			r = add_rule(filter, rule);
	add_late_calls(rules, program);
	if (r == 0)
		r = export_program(filter, program);
	libseccomp.seccomp_release(filter);
	if (r < 0)
		return error_set(err, -r, "cannot build a filter with seccomp notification");
	return 0;
}

static int load_program(const struct buf *program)
{
	struct sock_fprog code = { .len = program->length / sizeof(struct sock_filter),
				   .filter = (struct sock_filter *)program->data };
	unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	/* From Linux 5.19, a signal no longer interrupts a call that we have begun to answer. */
	long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &code);

	if (listener < 0 && errno == EINVAL)
		listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &code);
	return listener < 0 ? -errno : (int)listener;
}

static void send_handover(int socket, struct handover handover, int listener)
{
	union descriptor_message control = { .space = { 0 } };
	struct iovec body = { &handover, sizeof(handover) };
	struct msghdr message = { .msg_iov = &body, .msg_iovlen = 1 };

	if (listener >= 0) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(listener));
		memcpy(CMSG_DATA(&control.header), &listener, sizeof(listener));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL, HANDOVER_MARK);
}

int filter_install(const struct buf *program, int socket)
{
	struct handover handover = { 0 };
	struct rlimit files;

	/* The test's limit may leave no room for the listener beside our other descriptors. */
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	int listener = load_program(program);

	if (listener == -EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
		handover.no_new_privs = true;
		listener = load_program(program);
	}
	handover.refusal = listener < 0 ? -listener : 0;
	send_handover(socket, handover, listener);
	setrlimit(RLIMIT_NOFILE, &files);
	return listener;
}

void filter_send(int socket, int listener)
{
	send_handover(socket, (struct handover){ .refusal = listener < 0 ? ENOENT : 0 }, listener);
}

static int explain_refusal(int code, struct error *err)
{
	if (code == EBUSY)
		return error_say(err, code,
				 "another seccomp listener, such as an outer refail, already "
				 "watches this process; run outside it");
	return error_say(err, code,
			 "seccomp notification is refused (%s); it needs Linux 5.9 and a container "
			 "profile that allows seccomp",
			 strerror(code));
}

int filter_receive(int socket, bool *ret_no_new_privs, struct error *err)
{
	union descriptor_message control = { .space = { 0 } };
	struct handover handover = { 0 };
	struct iovec body = { &handover, sizeof(handover) };
	struct msghdr message = { .msg_iov = &body,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	int listener;

	if (got != sizeof(handover))
		return error_say(err, ECHILD, "the test ended before its calls could be watched");
	if (handover.refusal)
		return explain_refusal(handover.refusal, err);
	if (!CMSG_FIRSTHDR(&message))
		return error_set(err, EMFILE, "cannot receive the seccomp listener");
	memcpy(&listener, CMSG_DATA(&control.header), sizeof(listener));
	*ret_no_new_privs = handover.no_new_privs;
	return listener;
}

char *native_syscall_name(int number)
{
	return libseccomp_load(NULL) < 0 ? NULL : syscall_name(SCMP_ARCH_NATIVE, number);
}

int syscall_exists(const char *name, struct error *err)
{
	int r = libseccomp_load(err);

	return r < 0 ? r : libseccomp.seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR;
}

bool syscall_is_native(uint32_t arch)
{
	return arch == libseccomp.seccomp_arch_native();
}

char *syscall_name(uint32_t arch, int number)
{
	array_foreach(call, late_calls)
		if (call->number == number)
			return xstrdup(call->name);
	return libseccomp.seccomp_syscall_resolve_num_arch(arch, number);
}

/*
 * Listeners came with Linux 5.0. But before 5.5 one cannot let a call go on, so the test would
 * hang, and before 5.9 it never learns that its last process has gone. Vendors port either back, so
 * both are tried, on a listener whose process has been reaped.
 */
static int check_listener(int listener, struct error *err)
{
	struct seccomp_notif_resp to_nobody = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	struct pollfd entry = { .fd = listener };

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &to_nobody) < 0 && errno != ENOENT)
		return explain_refusal(errno, err);
	if (TEMP_FAILURE_RETRY(poll(&entry, 1, 0)) != 1 || !(entry.revents & POLLHUP))
		return explain_refusal(EOPNOTSUPP, err);
	return 0;
}

/* The kernel checks the flags before it reads the program. This one came with Linux 5.19. */
bool notify_is_recent(void)
{
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		       SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		       NULL) < 0 &&
	       errno == EFAULT;
}

int notify_probe(struct error *err)
{
	struct filter_rule rule = { .syscall = "acct" };
	cleanup_buf struct buf program = { 0 };
	bool no_new_privs;
	int ends[2];
	int r = filter_compile(&(struct filter_rules){ .items = &rule, .count = 1 }, &program, err);

	if (r < 0)
		return r;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "cannot create a socket");
	pid_t child = fork();

	if (child == 0)
		_exit(filter_install(&program, ends[1]) < 0);
	if (child < 0)
		r = error_set(err, errno, "cannot start a process");
	close(ends[1]);
	if (child > 0) {
		cleanup_fd int listener = filter_receive(ends[0], &no_new_privs, err);

		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		r = listener < 0 || notify_is_recent() ? MIN_OF(listener, 0)
						       : check_listener(listener, err);
	}
	close(ends[0]);
	return r;
}
