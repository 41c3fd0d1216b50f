/* The system calls that name files: which of their arguments do, and what happens to the file. */
#pragma once

#include "capture/trace/trap.h"

enum file_use {
	USE_NONE,
	USE_DESCRIPTOR, /* no name: an open file */
	USE_LOOK,
	USE_OPEN,     /* as the flags in the next argument say */
	USE_OPEN_HOW, /* as the struct open_how in the next argument says */
	USE_RUN,
	USE_CHANGE,
	/* The rest mean the name itself, even if it is a link. */
	USE_CREATE, /* fails if the name is taken */
	USE_SYMLINK,
	USE_REMOVE,
	USE_RENAME_FROM,
	USE_RENAME_TO,
};

/* Arguments are counted from 1, so that 0 is none. */
struct file_operand {
	enum file_use use;
	unsigned name;
	unsigned descriptor; /* the folder that a relative name starts from, or the open file */
};

struct file_call {
	const char *name;
	const char *family; /* the C function that it serves, where that is spelled otherwise */
	struct file_operand operands[2];
	/* The argument in which AT_EMPTY_PATH makes the call an fstat. */
	unsigned fstat_flags;
};

/* Ends with a zeroed row. */
extern const struct file_call file_calls[];

const struct file_call *file_call_find(const char *name);
/* The absolute name that an operand stands for, as trap_path gives it. */
bool file_operand_path(const struct file_operand *operand, const struct trap *trap,
		       char path[PATH_MAX]);
