#include "replay/sandbox/watch/confine.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/preload/library.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/restrictions.h"

enum ownership {
	NAME_IS_NOT_OURS,
	NAME_IS_OURS,
	/* The run is removing it. The call may fail, or another job may take the name next. */
	NAME_IS_GOING,
};

void confinement_init(struct confinement *confinement, const struct sandbox *sandbox)
{
	*confinement = (struct confinement){ .sandbox = sandbox };
	layout_list_temporary_folders(sandbox->record, &confinement->temporary_folders);
}

void confinement_release(struct confinement *confinement)
{
	map_foreach(name, &confinement->made) {
		cleanup_free char *saved = xasprintf("%s/" SANDBOX_ELSEWHERE "%s",
						     confinement->sandbox->out, name->key);

		if (name->index == NAME_IS_OURS && file_exists(name->key) &&
		    dir_create_parent(saved, NULL) == 0)
			tree_move(name->key, saved, NULL);
	}
	map_release(&confinement->made);
	strv_release(&confinement->temporary_folders);
}

static bool replace_by_folder_of_links(const char *link, const char *host)
{
	cleanup_strv struct strv names = { 0 };

	if (dir_list(host, SIZE_MAX, &names, NULL) < 0 || unlink(link) < 0 || mkdir(link, 0700) < 0)
		return false;
	strv_foreach(name, &names) {
		cleanup_free char *target = path_join(host, name);
		cleanup_free char *child = path_join(link, name);

		if (symlink(target, child) < 0)
			return false;
	}
	layer_imitate(link, host);
	return true;
}

static bool replace_by_copy(const struct sandbox *sandbox, const struct request *request,
			    const char *link, const char *host)
{
	if (!file_exists(host) || request_is_special(request))
		return false;
	cleanup_free char *copy = host_copy_beside(host, link, request->truncates);

	host_note_hard_links(sandbox, request, host);
	return copy && rename(copy, link) == 0;
}

bool confine_replace_link(const struct sandbox *sandbox, const struct request *request)
{
	if (!request_changes(request) && request->action != ACTION_ENTER)
		return false;
	strv_foreach(link, &request->links) {
		cleanup_free char *recorded = path_rebase(link, sandbox->tree, sandbox->top);
		cleanup_free char *host = recorded ? layout_host(sandbox->record, recorded) : NULL;
		cleanup_free char *target = host ? file_link_target(link) : NULL;
		struct stat status;

		if (!host || !str_equal(target, host) || lstat(host, &status) < 0)
			continue;
		return S_ISDIR(status.st_mode) ? replace_by_folder_of_links(link, host)
					       : replace_by_copy(sandbox, request, link, host);
	}
	return false;
}

static bool is_surely_going(const struct request *request)
{
	cleanup_strv struct strv names = { 0 };

	return request->action == ACTION_MOVE ||
	       (request->action == ACTION_REMOVE && !request->is_replaced &&
		dir_list(request->path, 0, &names, NULL) != -E2BIG);
}

/* `name` lies directly in a temporary folder, and the request's path at or below it. */
static bool claim(struct confinement *confinement, const struct request *request, const char *name)
{
	struct map_entry *known = map_find(&confinement->made, name);

	if (!str_equal(name, request->path))
		return known && known->index == NAME_IS_OURS;
	if (request->action == ACTION_CREATE) {
		if (!request->is_nameless)
			map_add(&confinement->made, name, NULL)->index = NAME_IS_OURS;
		return true;
	}
	if (!known)
		return false;
	if (!request->exists)
		known->index = NAME_IS_NOT_OURS;
	else if (known->index == NAME_IS_OURS && is_surely_going(request))
		known->index = NAME_IS_GOING;
	return known->index == NAME_IS_OURS ||
	       (known->index == NAME_IS_GOING && request_changes_folder(request));
}

static bool is_own_temporary(struct confinement *confinement, const struct request *request)
{
	strv_foreach(folder, &confinement->temporary_folders) {
		const char *below = path_under(request->path, folder);

		if (!below || !*below)
			continue;
		cleanup_free char *name =
			xasprintf("%s/%.*s", folder, (int)strcspn(below, "/"), below);

		if (claim(confinement, request, name))
			return true;
	}
	return false;
}

int confine_request(struct confinement *confinement, const struct request *request)
{
	const struct sandbox *sandbox = confinement->sandbox;
	const char *path = request->path;

	if (!request_changes(request) ||
	    (request_is_special(request) && request->action == ACTION_WRITE))
		return CALL_GOES_ON;
	if (path_under(path, sandbox->out)) {
		cleanup_free char *recorded = layout_recorded(sandbox, path);
		const struct entry *restriction = restrictions_find(sandbox, recorded);

		return restriction && restriction->read_only ? -EROFS : CALL_GOES_ON;
	}
	/* Our own preloaded libraries keep their counts there. */
	if (strstr(path, "/" PRELOAD_DIR_PREFIX) || is_own_temporary(confinement, request))
		return CALL_GOES_ON;
	cleanup_free char *parent = path_dirname(path);
	int r = host_refusal(sandbox, request, request_changes_folder(request) ? parent : path);

	if (r < 0)
		return r;
	if (request_is_special(request) && request->action == ACTION_SET_TIMES)
		return CALL_IS_DONE;
	/* Python does as well without its cache, and tries to write one beside every module. */
	if (strstr(path, "/__pycache__"))
		return -EROFS;
	return effects_deny(sandbox->effects, path, "there is no namespace to redirect it");
}
