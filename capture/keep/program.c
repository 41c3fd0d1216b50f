#include "capture/keep/program.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/image.h"
#include "capture/keep/digest_cache.h"

#define DEFAULT_PATH "/bin:/usr/bin"

static char *absolute(const char *cwd, const char *path)
{
	while (str_starts(path, "./"))
		path += 1 + strspn(path + 1, "/");
	return path_join(cwd, path);
}

static char *search(const char *name, const struct strv *env, const char *cwd,
		    bool must_be_executable)
{
	const char *folders = env_get(env, "PATH");

	if (strchr(name, '/'))
		return xstrdup(name);
	for (const char *at = folders ? folders : DEFAULT_PATH; *name; at++) {
		size_t length = strcspn(at, ":");
		cleanup_free char *folder = xstrndup(at, length);
		cleanup_free char *candidate = path_join(length ? folder : ".", name);
		cleanup_free char *full = absolute(cwd, candidate);

		if ((!must_be_executable || access(full, X_OK) == 0) && file_is_regular(full))
			return take_ptr(candidate);
		at += length;
		if (!*at)
			break;
	}
	return NULL;
}

char *program_find_as_typed(const char *name, const struct strv *env, const char *cwd)
{
	char *found = search(name, env, cwd, true);

	/* One that may not be run gives "permission denied" rather than "not found". */
	return found ? found : search(name, env, cwd, false);
}

char *program_find(const char *name, const struct strv *env, const char *cwd)
{
	cleanup_free char *found = program_find_as_typed(name, env, cwd);

	return found ? absolute(cwd, found) : NULL;
}

char *program_find_own(const char *name, const char *cwd)
{
	cleanup_strv struct strv env = { 0 };

	strv_extend_array(&env, environ);
	return program_find(name, &env, cwd);
}

void program_identify(struct program *program)
{
	cleanup_fd int fd = program->path ? file_open_regular(program->path, NULL) : -1;
	struct stat status;

	program->digest = (struct digest){ 0 };
	str_replace(&program->build_id, NULL);
	if (fd < 0 || fstat(fd, &status) < 0)
		return;
	cleanup_image struct image image = image_read(fd);

	program->build_id = take_ptr(image.build_id);
	digest_cached(fd, &status, &program->digest);
}
