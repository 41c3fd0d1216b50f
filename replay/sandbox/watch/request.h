/* What a trapped system call is about to do to files, whichever of the many calls it is. */
#pragma once

#include <sys/stat.h>

#include "base/strv.h"
#include "capture/trace/trap.h"

enum action {
	ACTION_NONE,
	ACTION_READ,
	ACTION_ENTER,	  /* chdir */
	ACTION_ASK_WRITE, /* access with W_OK */
	/* The rest change something. */
	ACTION_WRITE,
	ACTION_SET_TIMES,
	ACTION_SET_ATTRIBUTES,
	ACTION_LINK_TO, /* gives the file one more name */
	ACTION_CREATE,
	ACTION_REMOVE, /* also by a rename onto it */
	ACTION_MOVE,
};

/* Where a call's arguments name a file. They are counted from 1, so that 0 is none. */
struct operand {
	enum action action;
	unsigned name;
	unsigned descriptor; /* the folder that a relative name starts from, or the open file */
	enum operand_form {
		FORM_FOLLOWED, /* a final link is followed, unless AT_SYMLINK_NOFOLLOW is set */
		FORM_NAME,     /* it is not, unless AT_SYMLINK_FOLLOW is set */
		FORM_OPEN,     /* the flags decide the action too */
		FORM_OPEN_HOW, /* they are in a struct open_how */
		FORM_CREAT,    /* they are those of creat */
		FORM_ACCESS,   /* they are a mode for access */
		FORM_NEW_NAME, /* the name is created, or replaced */
		FORM_SOCKET,   /* the name is in a socket address, whose length follows */
		FORM_MESSAGE,  /* that address is in a struct msghdr */
	} form;
	unsigned flags;
};

struct path_call {
	const char *name;
	struct operand operands[2];
};

/* Ends with a zeroed row. */
extern const struct path_call path_calls[];
/* NULL if the table lacks the call. */
const struct path_call *path_call_find(const char *name);

struct request {
	pid_t tid;
	enum action action;
	char *path;	   /* absolute, and with no link among its folders */
	struct strv links; /* those that were followed on the way */
	bool exists;
	struct stat status; /* if it exists */
	bool truncates;
	bool asks_to_run; /* access with X_OK too */
	bool is_replaced; /* the name stays, for the file that is renamed onto it */
	bool is_nameless; /* O_TMPFILE: `path` is a made-up name in its folder */
	/* The working directory or descriptor that a relative name started from, under /proc. */
	char *anchor;
};

#define cleanup_request cleanup(request_release)

/* The action is ACTION_NONE if the call will change nothing. False if it could not be read. */
bool request_read(const struct trap *trap, const struct operand *operand, struct request *ret);
void request_release(struct request *request);

static inline bool request_changes(const struct request *request)
{
	return request->action >= ACTION_WRITE;
}

/* Whether it names a device, a FIFO or a socket, whose contents are not on the disk. */
bool request_is_special(const struct request *request);
