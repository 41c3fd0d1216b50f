/* What a call would have met without a sandbox, and private copies of the host's files. */
#pragma once

#include "replay/sandbox/sandbox.h"
#include "replay/sandbox/watch/request.h"

/* What the handlers of a request return, besides a negative errno with which the call fails. */
enum {
	CALL_GOES_ON = 0,
	CALL_IS_DONE = 1, /* it succeeds, without the kernel's part */
};

/* Whether the request changes the names in a folder, rather than the file that it names. */
bool request_changes_folder(const struct request *request);

/*
 * The negative errno with which the host itself would refuse the request, or 0. `host` is the file
 * that it changes, or the folder. A test that expects EACCES must not get the sandbox's EROFS.
 */
int host_refusal(const struct sandbox *sandbox, const struct request *request, const char *host);

/* Copies `source` to a new name beside `path`, for the caller to rename. NULL on failure. */
char *host_copy_beside(const char *source, const char *path, bool without_contents);

/* Notes that a write to this file does not show under its other names. */
void host_note_parted_links(const struct sandbox *sandbox, const char *recorded);
/* Notes a write to the host's file, if it would have shown under the file's other names too. */
void host_note_hard_links(const struct sandbox *sandbox, const struct request *request,
			  const char *recorded);

/* Whether a thread is in our namespace of this kind, such as "mnt". */
bool thread_shares_namespace(pid_t tid, const char *kind);
