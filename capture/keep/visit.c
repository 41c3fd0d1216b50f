#include "capture/keep/visit.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"

#define LARGEST_FAR_FILE MIB

const struct held_file *find_held(const struct survey *survey, const char *path)
{
	vec_foreach(held, &survey->snapshot->held)
		if (str_equal(held->path, path))
			return held;
	return NULL;
}

/* Such as ~/.docker/config.json or /mnt/secrets/db, which are often readable to all. */
static bool suggests_credentials(const struct survey *survey, const char *path)
{
	const char *below = path_under(path, survey->record->workspace);
	const char *rest = below ? below : path;

	return rest[0] == '.' || strstr(rest, "/.") ||
	       (!below && (strcasestr(rest, "secret") || strcasestr(rest, "credential")));
}

static const char *reason_to_leave(const struct survey *survey, const struct entry *entry,
				   enum claim claim)
{
	/* Under a umask that makes every file private, the record is private as well. */
	bool is_private = !(entry->mode & 0044) && (~survey->snapshot->store->umask & 0044);

	if (entry->system)
		return "a system file";
	if (claim <= CLAIM_VARIABLE && is_private)
		return REASON_PRIVATE;
	if (claim == CLAIM_NONE)
		return "outside the workspace";
	if (claim <= CLAIM_NEARBY && path_basename(entry->path)[0] == '.')
		return "a dotfile";
	if (claim <= CLAIM_MENTIONED && suggests_credentials(survey, entry->path))
		return REASON_PRIVATE;
	if (claim == CLAIM_FAR && entry->size > LARGEST_FAR_FILE)
		return "large, and not named";
	if (claim < CLAIM_CODE && survey->spent + entry->size > survey->record->settings.budget)
		return "over the budget";
	if (claim <= CLAIM_NEARBY && survey->kept_unasked >= MOST_KEPT_UNASKED)
		return "too many files";
	return NULL;
}

void keep_claimed(struct survey *survey, struct entry *entry, const struct content *content,
		  enum claim claim)
{
	const struct snapshot *snapshot = survey->snapshot;
	const char *reason = reason_to_leave(survey, entry, claim);

	if (!reason && !content && survey->depth == COLLECT_IDENTITIES)
		reason = "not kept";
	if (reason)
		entry_leave_out(entry, reason);
	else
		content_keep(snapshot->store, snapshot->secrets, content, entry);
	/* Asked for by name, it is kept all the same. The reason stays, for `pack` to see. */
	if (claim == CLAIM_INPUT && str_equal(entry->reason, REASON_SECRET)) {
		content_keep(snapshot->store, NULL, content, entry);
		if (entry->role == ROLE_INPUT)
			entry->reason = xstrdup(REASON_SECRET);
	}
	if (entry->role == ROLE_INPUT) {
		survey->spent += claim < CLAIM_CODE ? entry->size : 0;
		survey->kept_unasked += claim <= CLAIM_NEARBY;
	}
}

static void mark_lost(struct entry *entry, const char *reason)
{
	entry_leave_out(entry, reason);
	entry->role = ROLE_UNKNOWN;
	entry->digest = (struct digest){ 0 };
}

/* A held file that is no longer in place as it was. */
static void keep_held(struct survey *survey, struct entry *entry, const struct held_file *held,
		      enum claim claim)
{
	struct content content = { .bytes = held->bytes, .fd = held->fd, .status = held->status };
	/* Deleting it changed its ctime, but not its mtime. */
	bool intact = held->bytes || (held->fd >= 0 && fstat(held->fd, &content.status) == 0 &&
				      content.status.st_size == held->status.st_size &&
				      memcmp(&content.status.st_mtim, &held->status.st_mtim,
					     sizeof(struct timespec)) == 0);

	entry_set_status(entry, &held->status);
	if (intact)
		keep_claimed(survey, entry, &content, claim);
	if (!intact || entry->role != ROLE_INPUT)
		mark_lost(entry, intact ? entry->reason : "changed by the run");
}

/* A file that the recorder's own output was sent to: the shell made it for this run. */
static bool is_own_console(const struct stat *status)
{
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) == 0 && S_ISREG(stream.st_mode) &&
		    stream.st_ino == status->st_ino && stream.st_dev == status->st_dev)
			return true;
	return false;
}

static void describe_present(struct survey *survey, struct entry *entry, enum origin origin,
			     enum claim claim)
{
	if (origin == ORIGIN_CREATED) {
		entry->role = ROLE_OUTPUT;
	} else if (entry->type == ENTRY_LINK) {
		str_replace(&entry->target, file_link_target(entry->path));
		entry->role = entry->target ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (entry->type != ENTRY_FILE) {
		entry->role = entry->type == ENTRY_DIRECTORY ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (origin == ORIGIN_CHANGED || origin == ORIGIN_LATER) {
		mark_lost(entry,
			  origin == ORIGIN_LATER ? "changed after the run" : "changed by the run");
	} else {
		keep_claimed(survey, entry, NULL, claim);
		if (origin == ORIGIN_UNCERTAIN && entry->role == ROLE_INPUT) {
			entry->role = ROLE_UNKNOWN;
			str_replace(&entry->reason, xstrdup("written as the run began"));
		}
	}
}

struct entry *visit(struct survey *survey, const char *path, enum claim claim)
{
	bool is_first;
	struct stat status;

	map_add(&survey->visited, path, &is_first);
	struct entry *entry = manifest_add(survey->manifest, path, NULL);
	const struct held_file *held = find_held(survey, path);

	if (!is_first)
		return entry;
	enum origin origin = timeline_origin(&survey->timeline, path, &status);
	bool in_place =
		held && origin != ORIGIN_MISSING && status_unchanged(&held->status, &status);

	if (in_place)
		origin = ORIGIN_BEFORE;
	else if (origin == ORIGIN_CHANGED && !held && is_own_console(&status))
		origin = ORIGIN_CREATED;
	entry->system = path_is_system(path);
	entry->written |= origin == ORIGIN_CREATED || origin == ORIGIN_CHANGED;
	if (held && !in_place) {
		keep_held(survey, entry, held, MAX_OF(claim, CLAIM_VARIABLE));
	} else if (origin != ORIGIN_MISSING) {
		entry_set_status(entry, &status);
		describe_present(survey, entry, origin, claim);
	} else if (map_find(&survey->timeline.existed, path)) {
		entry->written = true;
		mark_lost(entry, "deleted by the run");
	} else {
		entry->role = ROLE_ABSENT;
	}
	return entry;
}
