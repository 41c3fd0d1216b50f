#include "base/path.h"

#include "base/text.h"

char *path_join(const char *dir, const char *name)
{
	if (name[0] == '/' || !dir[0])
		return xstrdup(name);
	if (!name[0])
		return xstrdup(dir);
	return xasprintf("%s%s%s", dir, str_ends(dir, "/") ? "" : "/", name);
}

char *path_dirname(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return xstrdup(".");
	return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_normalize(const char *path)
{
	cleanup_strv struct strv parts = { 0 };
	cleanup_strv struct strv kept = { 0 };
	bool absolute = path[0] == '/';

	strv_split(&parts, path, "/");
	strv_foreach(part, &parts) {
		bool up = str_equal(part, "..");

		if (up && kept.count > 0 && !str_equal(kept.items[kept.count - 1], ".."))
			strv_remove(&kept, kept.count - 1);
		else if (!str_equal(part, ".") && !(up && absolute))
			strv_push(&kept, part);
	}
	cleanup_free char *joined = strv_join(&kept, "/");

	return xasprintf("%s%s", absolute ? "/" : kept.count ? "" : ".", joined);
}

const char *path_under(const char *path, const char *dir)
{
	const char *rest = str_after(path, dir);

	if (!rest || !*rest || str_ends(dir, "/"))
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

char *path_rebase(const char *path, const char *from, const char *to)
{
	const char *rest = path_under(path, from);

	return rest ? path_join(to, rest) : NULL;
}

bool path_is_clean(const char *path)
{
	if (path[0] != '/' || (path[1] && str_ends(path, "/")))
		return false;
	return !strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/../") &&
	       !str_ends(path, "/.") && !str_ends(path, "/..");
}

char *path_resolve(const char *path)
{
	cleanup_free char *head = xstrdup(path);
	cleanup_free char *tail = xstrdup("");
	cleanup_free char *real = NULL;

	while (!(real = realpath(head, NULL))) {
		if (str_equal(head, ".") || str_equal(head, "/"))
			return path_normalize(path);
		str_replace(&tail, path_join(path_basename(head), tail));
		str_replace(&head, path_dirname(head));
	}
	cleanup_free char *joined = path_join(real, tail);

	return path_normalize(joined);
}

char *path_for_display(const char *path)
{
	cleanup_free char *cwd = getcwd(NULL, 0);
	const char *rest = cwd && !str_equal(cwd, "/") ? path_under(path, cwd) : NULL;

	return xstrdup(!rest ? path : *rest ? rest : ".");
}

char *path_in_user_cache(const char *name)
{
	const char *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (cache && cache[0] == '/')
		return path_join(cache, name);
	return home && home[0] == '/' ? xasprintf("%s/.cache/%s", home, name) : NULL;
}
