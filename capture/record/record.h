/*
 * A record: the folder that holds one run. docs/record-format.md describes its files.
 * A replay is a record too. Secrets are placeholders everywhere in this struct.
 */
#pragma once

#include "capture/record/manifest.h"
#include "capture/record/outcome.h"

#define RECORD_FORMAT 1

/* A recorder touches run.log this often, which shows that it lives and when it died. */
#define RECORD_HEARTBEAT_SECONDS 1

#define RECORD_ARGS "cmd.args"
#define RECORD_ENV "cmd.env"
#define RECORD_LOG "run.log"
#define RECORD_STATUS "tool.rc"
#define RECORD_JSON "run.json"
#define RECORD_STDIN "stdin"
#define RECORD_MANIFEST "manifest.json"
#define RECORD_FILES "files"
#define RECORD_SHARE "kept-bytes" /* what its files add to the root's quota */
#define RECORD_LOGS "logs"	  /* further logs of the run, read after run.log in order of name */
#define RECORD_BEFORE "before"	  /* the snapshot, until the record is sealed */
#define RECORD_REPLAYS "replays"  /* replays of this record, numbered from 1 */
#define RECORD_REPORT "replay.json" /* in a replay: its verdict, as `replay --json` prints it */
#define RECORD_TRACE "trace.json"   /* in a traced replay: the files it touched, as a manifest */
#define RECORD_CONFIG "refail.json" /* the project's rules, as they were when the run failed */
#define RECORD_STABILITY "stability.json" /* this record's row of `stability --json` */
#define RECORD_BISECT "bisect.json"	  /* what `bisect --json` prints */

/* A key of run.json: why one of the logs is not whole. */
#define RECORD_CUT_SHORT "log_cut_short"

enum record_state {
	RECORD_RUNNING,
	RECORD_ENDED,
	RECORD_SEALED,
};

enum keep_policy {
	KEEP_FAILED,
	KEEP_ALWAYS,
	KEEP_NEVER,
};

#define DEFAULT_BUDGET (64 * MIB)
#define DEFAULT_QUOTA ((uint64_t)4096 * MIB)

/* What `record` was told. The record remembers it, and a replay does the same. */
struct settings {
	struct strv pass_patterns;
	struct strv fail_patterns;
	struct strv ignore_patterns;
	struct strv infra_patterns;
	struct strv stop_patterns;
	struct strv logs;   /* --log, as given: relative to the working directory */
	struct strv inputs; /* --input, likewise */
	struct strv inject; /* --inject */
	double timeout;	    /* seconds; 0 for none */
	uint64_t budget;
	uint64_t quota;
	enum keep_policy keep;
	bool trace;
};

struct program {
	char *path; /* absolute, as exec was given it; NULL if it was not found */
	char *build_id;
	struct digest digest;
};

struct record {
	char *dir;
	enum record_state state;
	bool legacy; /* only argv, the console and perhaps the outcome are known */

	char *name;
	struct strv labels; /* NAME=value, for env_get */
	struct strv argv;
	struct strv env;
	char *cwd;
	char *workspace; /* the repository that holds cwd, or else cwd */
	char *commit;	 /* the repository's HEAD, or NULL */
	struct program program;
	json_t *conditions;    /* see capture/conditions/conditions.h */
	char *conditions_text; /* if set, record_publish writes this for them: clear it on a change
				*/
	struct settings settings;

	int64_t started_ns; /* on the clock that stamps files */
	double duration;
	struct outcome outcome;

	/* In a replay without a namespace, the run saw `relocated_to` in place of `relocated_from`.
	 */
	char *relocated_from;
	char *relocated_to;

	/*
	 * The rest of run.json, which is written back as it is: "rusage", "stdin", "secrets",
	 * "seeds", "warnings", "result" (see analysis_summary), "replay_of", and any newer key.
	 */
	json_t *extra;

	struct manifest manifest; /* empty until record_load_manifest */
	bool has_manifest;
};

#define cleanup_record cleanup(record_release)

/* Whether `dir` looks like a record, whole or not. */
bool record_exists(const char *dir);
/* Whether it is still being recorded: its recorder is alive, here or on another host. */
bool record_is_live(const struct record *record);
/* Removes the half-written files of a killed recorder, unless it still holds its lock. */
void record_remove_debris(const char *dir);
/* Reads all but the manifest. An error is one line with the cause and the remedy. */
int record_load(const char *dir, struct record *ret, struct error *err);
/* Leaves `has_manifest` false if the record kept no files. */
int record_load_manifest(struct record *record, struct error *err);
/* A deep copy, to change and store elsewhere. */
void record_copy(struct record *to, const struct record *from);
void record_release(struct record *record);

/*
 * Whether one of a file's times is surely from before the run. The kernel stamps the run's first
 * changes with the very time of its start, so an equal one is not.
 */
bool stamp_predates_run(struct timespec stamp, const struct record *record);

ALLOCATES char *record_path(const struct record *record, const char *name);
/* Where the contents of a kept file are. */
ALLOCATES char *record_kept_path(const struct record *record, const struct entry *entry);
/* The paths of run.log and of the further logs. */
void record_list_logs(const struct record *record, struct strv *paths);
/* Whether cmd.args or cmd.env (by `name`) was edited after it was recorded. */
bool record_was_edited(const struct record *record, const char *name);

/* The report of the latest replay under RECORD_REPLAYS, or NULL. */
json_t *record_latest_replay(const struct record *record);

/* Writes cmd.args and cmd.env. Call before record_publish. */
int record_write_command(struct record *record, struct error *err);
/* Writes manifest.json. Call before record_publish. */
int record_write_manifest(struct record *record, struct error *err);
/* Replaces run.json in one step, and writes tool.rc once the run has ended. */
int record_publish(const struct record *record, struct error *err);
/* Adds a line to the record's "warnings": what could not be recorded. */
PRINTF_LIKE(2, 3) void record_warn(struct record *record, const char *format, ...);
/* Warns that a log could not be written whole, and sets RECORD_CUT_SHORT. */
void record_note_cut_log(struct record *record, const char *name, int code);

/*
 * Appends the records at or under `root`, in order of path. It does not look inside a record, so
 * replays are left out. Finding none is no error.
 */
int record_find_all(const char *root, struct strv *dirs, struct error *err);
