/* The parts of a record that run.json holds as objects of their own. */
#pragma once

#include "base/fields.h"
#include "base/sha256.h"

struct program {
	char *path; /* absolute, as exec was given it; NULL if it was not found */
	char *build_id;
	struct digest digest;
};

/* How cmd.args or cmd.env was written. A legacy record has no such note. */
struct lines_note {
	bool is_present;
	bool is_escaped;
	int64_t final_blanks;
	char *checksum; /* shows an edit */
};

/* What is known of a standard input that was a file, a pipe or a socket. */
struct stdin_note {
	bool is_present;
	bool is_complete;  /* the record's copy has all of it */
	bool is_truncated; /* it was over the budget */
	bool was_read;
	bool was_waiting; /* the run was cut short while its pipe was open and empty */
	char *path;	  /* of a file */
	int64_t offset;
	uint64_t size; /* of the record's copy, when the record was sealed */
};

enum descriptor_kind {
	DESCRIPTOR_DEVICE,
	DESCRIPTOR_FILE,
	DESCRIPTOR_PIPE,
	DESCRIPTOR_SOCKET,
};

/* An inherited descriptor above 2. */
struct descriptor {
	int fd;
	enum descriptor_kind kind;
	bool is_readable;
	bool is_used;	  /* there is evidence that the run read it */
	bool is_restored; /* a replay opened its file again */
	char *path;	  /* of a file that is open for reading only */
	int64_t offset;
};

struct descriptors {
	VEC_OF(struct descriptor);
};

struct resource_usage {
	bool is_present;
	double user_seconds;
	double system_seconds;
	int64_t max_rss_kib;
	int64_t waits;	     /* how often it gave up a CPU */
	int64_t preemptions; /* how often one was taken from it */
};

/* One of a run's failures. It has the first three; the rest may be NULL. */
struct run_failure {
	char *title;
	char *signature;
	char *group;
	char *test;	  /* the test case */
	char *check_site; /* equal for cases that fail in one line of a helper */
	char *kind;
	char *type;
	char *time; /* simulated, as the log spells it */
};

struct run_failures {
	VEC_OF(struct run_failure); /* the first is the one that names the run */
};

/* What the logs said when the record was sealed, so that listing a regression need not read them.
 */
struct run_result {
	bool is_present;
	bool failed;
	bool skipped;
	char *title;
	char *signature;
	char *group;
	char *kind;
	char *type;
	char *diagnosis;
	bool infrastructure;
	struct run_failures failures;
	bool ran_all_cases; /* so a case that is not among the failures passed */
	char *seed;
	int rules_version;
};

/* What manifest.json holds. A record without one has a NULL `file`. */
struct manifest_totals {
	char *file;
	uint64_t entries;
	uint64_t kept_files;
	uint64_t kept_bytes;
	struct strv left_out; /* "PATH (SIZE, REASON)": for each that entry_is_left_out */
};

/* The run was under refail's seccomp filter. */
struct seccomp_note {
	bool is_present;
	bool no_new_privs;
};

/* The run saw the contents of the folder `to` where the recorded run saw `from`. */
struct path_map {
	char *from;
	char *to;
};

struct path_maps {
	VEC_OF(struct path_map);
};

/* What a replay was seen to ask of the machine. Absent if its system calls were not watched. */
struct machine_use {
	bool is_present;
	struct strv files;	/* those that it opened, of the files behind machine facts */
	struct strv randomness; /* "getrandom", or a device */
	struct strv shared;	/* "port 80", or a file that it wrote outside its directory */
	bool counted_cpus;	/* it asked which CPUs it may use */
};

extern const struct field_type program_type, lines_note_type, stdin_note_type, descriptors_type,
	resource_usage_type, run_failures_type, run_result_type, manifest_totals_type,
	seccomp_note_type, path_map_type, path_maps_type, machine_use_type, digest_type;

const char *descriptor_kind_name(enum descriptor_kind kind);

#define cleanup_run_result cleanup(run_result_release)

void run_result_release(struct run_result *result);
void machine_use_release(struct machine_use *use);
