#include "replay/sandbox/owners.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/text.h"

#define USUAL_OVERFLOW_ID 65534

/* A message of one byte that carries a descriptor. */
struct question {
	struct msghdr message;
	struct iovec body;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void question_init(struct question *question)
{
	*question = (struct question){ .body = { &question->byte, 1 },
				       .message = { .msg_iov = &question->body,
						    .msg_iovlen = 1,
						    .msg_control = question->control,
						    .msg_controllen = sizeof(question->control) } };
}

static _Noreturn void answer_questions(int socket)
{
	for (;;) {
		struct question question;
		struct stat status = { 0 };
		cleanup_fd int fd = -1;

		question_init(&question);
		if (TEMP_FAILURE_RETRY(recvmsg(socket, &question.message, 0)) <= 0 ||
		    !CMSG_FIRSTHDR(&question.message))
			_exit(0);
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&question.message)), sizeof(fd));
		bool is_known = fstat(fd, &status) == 0;
		struct owner owner = { status.st_uid, status.st_gid };

		/* A short answer says that the file could not be looked at. */
		send(socket, &owner, is_known ? sizeof(owner) : 1, MSG_NOSIGNAL);
	}
}

static unsigned read_overflow_id(const char *path)
{
	cleanup_free char *line = file_first_line(path);
	long id;

	return line && parse_long(line, &id) ? (unsigned)id : USUAL_OVERFLOW_ID;
}

static void read_overflow_ids(struct owners *owners)
{
	owners->lacks_ids = true;
	owners->shown_for_others =
		(struct owner){ read_overflow_id("/proc/sys/kernel/overflowuid"),
				read_overflow_id("/proc/sys/kernel/overflowgid") };
}

void owners_init(struct owners *owners)
{
	cleanup_free char *range = file_first_line("/proc/self/uid_map");

	if (range && !strstr(range, "4294967295"))
		read_overflow_ids(owners);
}

static void read_groups(struct owners *owners)
{
	int count = getgroups(0, NULL);
	cleanup_free gid_t *groups = xcalloc((size_t)MAX_OF(count, 1), sizeof(*groups));

	count = getgroups(count, groups);
	for (int i = 0; i < count; i++)
		vec_push(&owners->groups, groups[i]);
}

int owners_start(struct owners *owners, int lowest_fd, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "cannot create a socket");
	cleanup_fd int ours = ends[0];
	cleanup_fd int theirs = ends[1];
	pid_t helper = fork();

	if (helper < 0)
		return error_set(err, errno, "cannot start a process");
	if (helper == 0) {
		close(ours);
		answer_questions(theirs);
	}
	owners->helper = helper;
	owners->socket = fcntl(ours, F_DUPFD_CLOEXEC, lowest_fd);
	if (owners->socket < 0)
		owners->socket = take_fd(&ours);
	read_overflow_ids(owners);
	read_groups(owners);
	return 0;
}

void owners_stop(struct owners *owners)
{
	if (owners->helper) {
		shutdown(owners->socket, SHUT_RDWR);
		close(owners->socket);
		TEMP_FAILURE_RETRY(waitpid(owners->helper, NULL, 0));
	}
	map_foreach(known, &owners->known)
		free(known->pointer);
	map_release(&owners->known);
	vec_release(&owners->groups);
	*owners = (struct owners){ 0 };
}

bool owners_have_group(const struct owners *owners, gid_t group)
{
	vec_foreach(known, &owners->groups)
		if (*known == group)
			return true;
	return false;
}

static bool may_hide(const struct owners *owners, const struct stat *status)
{
	return owners->lacks_ids && (status->st_uid == owners->shown_for_others.user ||
				     status->st_gid == owners->shown_for_others.group);
}

static bool ask(const struct owners *owners, int fd, struct owner *ret)
{
	struct question question;

	question_init(&question);
	struct cmsghdr *header = (struct cmsghdr *)question.control;

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(owners->socket, &question.message, MSG_NOSIGNAL) == 1 &&
	       fd_read(owners->socket, ret, sizeof(*ret)) == sizeof(*ret);
}

struct owner owners_of_fd(struct owners *owners, int fd, const struct stat *status)
{
	struct owner owner = { status->st_uid, status->st_gid };
	struct owner answer;

	if (!owners->helper || !may_hide(owners, status))
		return owner;
	cleanup_free char *key =
		xasprintf("%jx %jx %" PRIx64, (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
			  (uint64_t)timespec_to_ns(status->st_ctim));
	struct map_entry *known = map_find(&owners->known, key);

	if (known)
		return *(const struct owner *)known->pointer;
	if (!ask(owners, fd, &answer))
		return owner;
	map_add(&owners->known, key, NULL)->pointer =
		memcpy(xmalloc(sizeof(answer)), &answer, sizeof(answer));
	return answer;
}

struct owner owners_of_path(struct owners *owners, const char *path, const struct stat *status)
{
	cleanup_fd int fd =
		may_hide(owners, status) ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;

	return fd < 0 ? (struct owner){ status->st_uid, status->st_gid }
		      : owners_of_fd(owners, fd, status);
}

/* The user who replays may be "nobody" in truth. */
bool owners_are_unmapped(struct owners *owners, const char *path, const struct stat *status)
{
	if (!may_hide(owners, status))
		return false;
	struct owner owner = owners_of_path(owners, path, status);

	return owner.user != geteuid() || owner.group != getegid();
}
