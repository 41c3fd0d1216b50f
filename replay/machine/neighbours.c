#include "replay/machine/neighbours.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"

#define MOST_NAMED 5

/* The strongest first. Recording is passive, so what a neighbour used is seldom known. */
enum sharing {
	SHARING_NAMED,	 /* its command names a file or a port that the replay used */
	SHARING_FOLDER,	 /* it had the same working directory */
	SHARING_POSSIBLE /* the replay used a file or a port that any run could use */
};

struct neighbour {
	char *name; /* of its record's folder */
	char *shared;
	enum sharing sharing;
	double overlap; /* seconds */
};

struct neighbours {
	VEC_OF(struct neighbour);
};

static double start_of(const struct record *record)
{
	return (double)record->started_ns / (double)NS_PER_SECOND;
}

static double overlap_of(const struct record *a, const struct record *b)
{
	return MIN_OF(start_of(a) + a->duration, start_of(b) + b->duration) -
	       MAX_OF(start_of(a), start_of(b));
}

static bool has_whole_word(const struct strv *texts, const char *word)
{
	strv_foreach(text, texts)
		for (const char *at = text; (at = strstr(at, word)); at++)
			if ((at == text || !isalnum((unsigned char)at[-1])) &&
			    !isalnum((unsigned char)at[strlen(word)]))
				return true;
	return false;
}

/* Fills in what the two runs shared, or leaves that NULL. `used` is the replay's list. */
static void find_shared(const struct record *recorded, const struct strv *used,
			const struct record *other, struct neighbour *neighbour)
{
	strv_foreach(thing, used) {
		const char *word = str_after(thing, "port ") ?: thing;

		if (has_whole_word(&other->argv, word) || has_whole_word(&other->env, word) ||
		    path_under(thing, other->cwd)) {
			neighbour->sharing = SHARING_NAMED;
			neighbour->shared = xasprintf("shared %s", thing);
			return;
		}
	}
	if (str_equal(recorded->cwd, other->cwd)) {
		neighbour->sharing = SHARING_FOLDER;
		neighbour->shared = xstrdup("shared the working directory");
	} else if (used->count > 0) {
		neighbour->sharing = SHARING_POSSIBLE;
		neighbour->shared = xasprintf("may have shared %s", used->items[0]);
	}
}

/* A log is last written when its run ends, which spares reading the records of earlier runs. */
static bool may_overlap(const struct record *recorded, const char *dir)
{
	cleanup_free char *log = path_join(dir, RECORD_LOG);
	struct stat status;

	return stat(log, &status) == 0 && timespec_to_ns(status.st_mtim) >= recorded->started_ns;
}

static void consider(const struct record *recorded, const struct strv *used, const char *dir,
		     struct neighbours *neighbours)
{
	cleanup_record struct record other = { 0 };

	if (!may_overlap(recorded, dir) || record_load(dir, &other, NULL) < 0 || other.legacy ||
	    other.replay_of ||
	    !str_equal(conditions_get(recorded->conditions, "host.name"),
		       conditions_get(other.conditions, "host.name")))
		return;
	struct neighbour neighbour = { .overlap = overlap_of(recorded, &other) };

	if (neighbour.overlap > 0)
		find_shared(recorded, used, &other, &neighbour);
	if (neighbour.shared)
		vec_push(neighbours, neighbour)->name = xstrdup(path_basename(dir));
}

static int compare_neighbours(const void *a, const void *b)
{
	const struct neighbour *left = a;
	const struct neighbour *right = b;

	if (left->sharing != right->sharing)
		return (int)left->sharing - (int)right->sharing;
	return (left->overlap < right->overlap) - (left->overlap > right->overlap);
}

void neighbours_add_drift(const struct record *recorded, const struct record *replayed,
			  struct drift *drift)
{
	cleanup_free char *own = path_resolve(recorded->dir);
	cleanup_free char *root = path_dirname(own);
	cleanup_strv struct strv names = { 0 };
	struct neighbours neighbours = { 0 };

	dir_list(root, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *dir = path_join(root, name);

		if (!str_equal(dir, own))
			consider(recorded, &replayed->machine_use.shared, dir, &neighbours);
	}
	vec_sort(&neighbours, compare_neighbours);
	vec_foreach(neighbour, &neighbours) {
		if (neighbour < neighbours.items + MOST_NAMED)
			drift_add(drift, SEVERITY_SUSPECT, "neighbour", neighbour->name,
				  neighbour->shared, "not running");
		free(neighbour->name);
		free(neighbour->shared);
	}
	if (neighbours.count > MOST_NAMED) {
		cleanup_free char *rest = xasprintf("%zu more", neighbours.count - MOST_NAMED);

		drift_add(drift, SEVERITY_SUSPECT, "neighbours", "neighbours", rest, "not running");
	}
	vec_release(&neighbours);
}
