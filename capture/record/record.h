/*
 * A record: the folder that holds one run. docs/record-format.md describes its files.
 * A replay is a record too. Secrets are placeholders everywhere in this struct.
 */
#pragma once

#include "base/buf.h"
#include "capture/record/manifest.h"
#include "capture/record/outcome.h"
#include "capture/record/parts.h"
#include "capture/record/schedule.h"
#include "capture/record/settings.h"
#include "capture/record/verification.h"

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
#define RECORD_SHARE "kept-bytes" /* only in older records, and never read */
#define RECORD_LOGS "logs"	  /* further logs of the run, read after run.log in order of name */
#define RECORD_BEFORE "before"	  /* the snapshot, until the record is sealed */
#define RECORD_REPLAYS "replays"  /* replays of this record, numbered from 1 */
#define RECORD_REPORT "replay.json" /* in a replay: its verdict, as `replay --json` prints it */
#define RECORD_TRACE "trace.json"   /* in a replay: the files it touched, as a manifest */
#define RECORD_CONFIG "refail.json" /* the project's rules, as they were when the run failed */
#define RECORD_STABILITY "stability.json" /* this record's row of `stability --json` */
#define RECORD_PIN "pin.json"		  /* what `pin --json` prints */
#define RECORD_BISECT "bisect.json"	  /* what `bisect --json` prints */

enum record_state {
	RECORD_RUNNING,
	RECORD_ENDED,
	RECORD_SEALED,
};

/* A member is stored, copied and released by its row in run_json.c. */
struct record {
	char *dir;
	enum record_state state;
	bool legacy;  /* only argv, the console and perhaps the outcome are known */
	bool in_root; /* its folder is one of many that `record --in` made */
	char *name;
	struct strv labels; /* NAME=value, for env_get */
	struct settings settings;

	/* What the run was given. */
	struct strv argv;
	struct strv env;
	struct lines_note argv_note;
	struct lines_note env_note;
	struct strv secrets; /* the names of those that are withheld */
	char *cwd;
	char *workspace;	 /* the repository that holds cwd, or else cwd */
	char *commit;		 /* the repository's HEAD, or NULL */
	bool is_shallow;	 /* this and the next are noted only where files are kept */
	struct strv uncommitted; /* the tracked files that differed from the commit */
	struct program program;
	json_t *conditions; /* see capture/conditions/conditions.h */
	/* If set, record_publish writes this for the conditions. Clear it when they change. */
	char *conditions_text;
	struct stdin_note input;
	struct descriptors descriptors;
	bool has_terminal; /* it could open /dev/tty */
	struct seccomp_note seccomp;

	/* What happened. Both times are on the clock that stamps files. */
	int64_t started_ns;
	int64_t ended_ns;
	bool start_is_exact; /* nothing from before the run bears the start's own time */
	double duration;
	int pid; /* the test's, known only to the process that started it */
	struct outcome outcome;
	struct resource_usage usage;
	struct run_result result;
	struct strv warnings; /* what could not be recorded */
	char *log_cut_short;  /* why one of the logs is not whole, or NULL */
	uint64_t log_size;    /* of run.log, when the record was sealed */
	bool tokens_masked;   /* the logs were searched for tokens */
	bool carriers_masked; /* and for what "password=" and the like give away */

	/* The files that it saw. */
	struct manifest manifest; /* empty until record_load_manifest */
	bool has_manifest;
	struct manifest_totals manifest_totals;
	bool traced;	       /* the manifest has every file that the run touched */
	bool has_system_files; /* it came from a pack */
	int64_t identified_ns; /* when --current or --map took the unkept files as they were */

	/* What `verify` has added. */
	struct verification verification;
	struct strv noise; /* patterns of the console lines that vary between its runs */

	/* In a replay. */
	char *replay_of;
	struct pin pin; /* if it ran under the scheduler */
	struct path_maps maps;
	struct machine_use machine_use;
	/* Without a namespace, the run saw `relocated_to` in place of `relocated_from`. */
	char *relocated_from;
	char *relocated_to;
	bool read_terminal;
	bool trace_is_whole; /* RECORD_TRACE has every path that the run used */

	json_t *unknown_keys; /* of a later release's run.json; they are written back as they are */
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
/* The paths in logs/. A record for which this fails does not load. */
int record_list_further_logs(const struct record *record, struct strv *paths, struct error *err);
/* The paths of run.log and of the further logs. */
void record_list_logs(const struct record *record, struct strv *paths);
/* Appends the last `size` bytes of run.log, or nothing if that cannot be read. */
void record_read_console_end(const struct record *record, size_t size, struct buf *out);
/* Notes how long run.log and the copy of stdin are now, so that a later cut will show. */
void record_note_sizes(struct record *record);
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
/* Warns that a log could not be written whole, and sets `log_cut_short`. */
void record_note_cut_log(struct record *record, const char *name, int code);

/*
 * Appends the records at or under `root`, in order of path. It does not look inside a record, so
 * replays are left out. Finding none is no error.
 */
int record_find_all(const char *root, struct strv *dirs, struct error *err);
