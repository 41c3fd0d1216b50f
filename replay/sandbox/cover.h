/* Puts the covers that view.h describes on a view's folders. */
#pragma once

#include "replay/sandbox/view.h"

/* Shows our folder `ours` at `path`, by a cover on it or by covers on the folders that it holds. */
int cover_show(struct view *view, const char *path, const char *ours, struct error *err);
/* Shows the host's tree `host` at `path`, read-only. */
int cover_with_host(struct view *view, const char *host, const char *path, struct error *err);
/* For `ours`, which is mounted at `path`: brings back the names that the view had there `before`.
 */
int cover_bring_children(struct view *view, const char *path, const char *before, const char *ours,
			 struct error *err);
