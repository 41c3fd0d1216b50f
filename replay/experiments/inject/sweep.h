/*
 * Fails each call path of a passing run in turn, and keeps a record of each bug that this shows.
 * One replay surveys the call paths; then each gets a trial in which its first call fails.
 */
#pragma once

#include "replay/experiments/inject/reaction.h"
#include "replay/trials/pool.h"

#define SWEEP_DEFAULT_CALLS                                                                        \
	"malloc,calloc,realloc,openat,read,pread,write,pwrite,writev,fsync,fdatasync,ftruncate,"   \
	"rename,mkdir,unlink,mmap,pipe,fork,socket,connect"

struct sweep_plan {
	const struct loaded_record *loaded;
	struct strv calls; /* each CALL[:error=E][:path=GLOB] */
	const char *root;  /* the records of bugs go here; it is made when the first is found */
	double timeout;	   /* after which a trial has hung; 0 picks one by the run's length */
	bool no_namespace;
};

/* One call path, and what came of failing it. */
struct probe {
	const char *calls; /* one of the plan's */
	char *call;
	char *site;
	uint64_t occurrence;
	/*
	 * A rule that counts calls still fires once the program is fixed and rebuilt, so it is
	 * preferred. Where threads or chance change the count, the rule names the call path
	 * instead.
	 */
	bool by_site;
	bool tried;
	struct reaction reaction;
};

struct bug {
	size_t probe;	   /* the first that showed it */
	size_t call_paths; /* how many did */
	char *record;	   /* NULL if the sweep ended first, or the bug never came again */
	size_t replays;
	size_t reproduced;
};

struct sweep {
	char *obstacle; /* why nothing could be tried, or NULL */
	double timeout;
	json_t *baseline; /* the report of the survey */
	struct {
		VEC_OF(struct probe);
	} probes;
	struct {
		VEC_OF(struct bug);
	} bugs;
	size_t counts[REACTION_KIND_COUNT];
	size_t tried;
	struct strv warnings;
};

#define cleanup_sweep cleanup(sweep_release)

/* Takes a list of calls between commas, as --calls does. */
int sweep_plan_calls(struct sweep_plan *plan, const char *list, struct error *err);
/* When the pool is over, it returns 0 with what is known so far. */
int sweep_run(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *ret,
	      struct error *err);
void sweep_release(struct sweep *sweep);
json_t *sweep_to_json(const struct sweep_plan *plan, const struct sweep *sweep);

/* A trial of these rules, and of the record's own, which it appends to them. */
struct trial sweep_trial(const struct sweep_plan *plan, struct strv *rules);
/* The --inject rule that fails a probe's call. */
ALLOCATES char *probe_rule(const struct probe *probe);
/* A trial of that rule, beside the record's own. `timeout` may be 0. */
struct trial probe_trial(const struct sweep_plan *plan, const struct probe *probe, double timeout);
