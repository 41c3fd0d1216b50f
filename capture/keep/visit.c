/* Describing one path as it was when the run began, and keeping its contents. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/collection.h"
#include "capture/keep/digest_cache.h"

const struct held_file *find_held(const struct collection *collection, const char *path)
{
	vec_foreach(held, &collection->snapshot->held)
		if (str_equal(held->path, path))
			return held;
	return NULL;
}

static bool is_allowed(const struct collection *collection, struct entry *entry,
		       enum priority priority)
{
	const char *reason = exclusion_reason(collection->record, entry, priority,
					      collection->snapshot->store->umask);

	if (reason)
		entry_leave_out(entry, reason);
	return !reason;
}

/* `content` is NULL for the file that is in place, which has this `status`. */
static void keep_within_budget(struct collection *collection, struct entry *entry,
			       const struct content *content, const struct stat *status,
			       enum priority priority)
{
	const struct snapshot *snapshot = collection->snapshot;
	uint64_t cost = priority < PRIORITY_REQUIRED ? entry->size : 0;

	if (cost > 0 && collection->spent + cost > collection->record->settings.budget)
		entry_leave_out(entry, REASON_OVER_BUDGET);
	else if (!content && collection->mode == COLLECT_IDENTITIES)
		entry_leave_out(entry, "not kept");
	else if (content || !content_keep_known(snapshot->store, snapshot->secrets, status, entry))
		content_keep(snapshot->store, snapshot->secrets, content, entry);
	/* --input keeps it all the same. The reason stays, so that `pack` refuses it. */
	if (priority == PRIORITY_INPUT && str_equal(entry->reason, REASON_SECRET)) {
		content_keep(snapshot->store, NULL, content, entry);
		if (entry->role == ROLE_INPUT)
			entry->reason = xstrdup(REASON_SECRET);
	}
	if (entry->role == ROLE_INPUT)
		collection->spent += cost;
}

void keep_in_place(struct collection *collection, const struct candidate *file)
{
	struct entry *entry = &collection->manifest->items[file->entry];

	keep_within_budget(collection, entry, NULL, &file->status, file->priority);
	if (file->origin == ORIGIN_UNCERTAIN && entry->role == ROLE_INPUT) {
		entry->role = ROLE_UNKNOWN;
		str_replace(&entry->reason, xstrdup("written as the run began"));
	}
}

static void mark_lost(struct entry *entry, const char *reason)
{
	entry_leave_out(entry, reason);
	entry->role = ROLE_UNKNOWN;
	entry->digest = (struct digest){ 0 };
}

/* A held file that is no longer in place as it was. */
static void keep_held(struct collection *collection, struct entry *entry,
		      const struct held_file *held, enum priority priority)
{
	struct content content = { .bytes = held->bytes, .fd = held->fd, .status = held->status };
	/* Deleting it changed its ctime, but not its mtime. */
	bool intact = held->bytes || (held->fd >= 0 && fstat(held->fd, &content.status) == 0 &&
				      content.status.st_size == held->status.st_size &&
				      memcmp(&content.status.st_mtim, &held->status.st_mtim,
					     sizeof(struct timespec)) == 0);

	entry_set_status(entry, &held->status);
	if (intact && is_allowed(collection, entry, priority))
		keep_within_budget(collection, entry, &content, NULL, priority);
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

static void describe_present(struct collection *collection, struct entry *entry,
			     const struct candidate *file)
{
	bool is_restored = file->priority > PRIORITY_IDENTITY;

	entry_set_status(entry, &file->status);
	if (file->origin == ORIGIN_CREATED) {
		entry->role = ROLE_OUTPUT;
	} else if (entry->type == ENTRY_LINK) {
		str_replace(&entry->target, file_link_target(entry->path));
		entry->role = entry->target && is_restored ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (entry->type != ENTRY_FILE) {
		entry->role =
			entry->type == ENTRY_DIRECTORY && is_restored ? ROLE_INPUT : ROLE_IDENTITY;
	} else if (file->origin == ORIGIN_CHANGED || file->origin == ORIGIN_LATER) {
		mark_lost(entry, file->origin == ORIGIN_LATER ? "changed after the run"
							      : "changed by the run");
	} else if (!is_allowed(collection, entry, file->priority)) {
		return;
	} else if (file->priority > PRIORITY_NEARBY) {
		keep_in_place(collection, file);
	} else {
		entry_leave_out(entry, REASON_OVER_BUDGET);
		vec_push(&collection->candidates, *file);
	}
}

/* Returns false if the path was visited with this priority already, or with a higher one. */
static bool raise_priority(struct collection *collection, const char *path, enum priority priority)
{
	bool is_new;
	struct map_entry *visited = map_add(&collection->visited, path, &is_new);

	if (!is_new && visited->index >= priority)
		return false;
	visited->index = priority;
	return true;
}

struct entry *visit(struct collection *collection, const char *path, enum priority priority)
{
	struct entry *entry = manifest_add(collection->manifest, path, NULL);
	struct candidate file = { .entry = (size_t)(entry - collection->manifest->items),
				  .priority = priority };

	if (!raise_priority(collection, path, priority) || digest_known(&entry->digest))
		return entry;
	const struct held_file *held = find_held(collection, path);

	file.origin = timeline_origin(&collection->timeline, path, &file.status);
	bool is_as_held = held && file.origin != ORIGIN_MISSING &&
			  status_unchanged(&held->status, &file.status);

	if (is_as_held)
		file.origin = ORIGIN_BEFORE;
	else if (file.origin == ORIGIN_CHANGED && !held && is_own_console(&file.status))
		file.origin = ORIGIN_CREATED;
	entry->system = priority != PRIORITY_INPUT && path_is_system_for(collection->record, path);
	entry->written |= file.origin == ORIGIN_CREATED || file.origin == ORIGIN_CHANGED;
	if (held && !is_as_held) {
		keep_held(collection, entry, held, MAX_OF(priority, PRIORITY_USED));
	} else if (file.origin != ORIGIN_MISSING) {
		describe_present(collection, entry, &file);
	} else if (map_find(&collection->timeline.existed, path)) {
		entry->written = true;
		mark_lost(entry, "deleted by the run");
	} else {
		entry->role = ROLE_ABSENT;
	}
	return entry;
}

struct entry *visit_target(struct collection *collection, const char *path, enum priority priority)
{
	cleanup_free char *real = path_follow(path, collection->manifest);
	cleanup_free char *folder = path_dirname(real);
	struct stat status;

	if (path_is_virtual(real) || path_under(real, collection->record->dir))
		return NULL;
	/* The folders that the run made on the way are its outputs too. */
	for (; !str_equal(folder, "/") &&
	       timeline_origin(&collection->timeline, folder, &status) == ORIGIN_CREATED;
	     str_replace(&folder, path_dirname(folder)))
		visit(collection, folder, PRIORITY_NEARBY);
	return visit(collection, real, priority);
}

void visit_traced(struct collection *collection, const struct entry *touched)
{
	struct stat status;

	/* A run may read very many files, and one that passed keeps none: spare a second look. */
	if (collection->mode == COLLECT_IDENTITIES && touched->role == ROLE_IDENTITY &&
	    touched->type == ENTRY_FILE && !map_find(&collection->visited, touched->path)) {
		struct entry *entry = manifest_put(collection->manifest, touched);

		raise_priority(collection, touched->path, PRIORITY_INPUT);
		if (is_allowed(collection, entry, PRIORITY_NAMED))
			entry_leave_out(entry, "not kept");
		return;
	}
	if (touched->role == ROLE_IDENTITY ||
	    (touched->role == ROLE_UNKNOWN && find_held(collection, touched->path))) {
		visit(collection, touched->path, touched->needed ? PRIORITY_NAMED : PRIORITY_NEARBY)
			->needed |= touched->needed;
		return;
	}
	struct entry *entry = manifest_put(collection->manifest, touched);

	raise_priority(collection, touched->path, PRIORITY_INPUT);
	if (entry->role == ROLE_ABSENT && lstat(entry->path, &status) == 0) {
		entry_set_status(entry, &status);
		entry->role = ROLE_OUTPUT;
		str_replace(&entry->reason, NULL);
	}
}
