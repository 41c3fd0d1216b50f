#include "capture/record/results.h"

#include <inttypes.h>

#include "base/path.h"

#define RESULT_LIMIT (256 * MIB)

static json_t *read_if_whole(const char *path)
{
	json_t *json = NULL;

	json_read_file(path, RESULT_LIMIT, &json, NULL);
	return json;
}

json_t *result_read(const char *dir, const char *name)
{
	cleanup_free char *path = path_join(dir, name);

	return read_if_whole(path);
}

char *result_cached_bisection_path(int64_t started_ns, double duration)
{
	cleanup_free char *name =
		xasprintf("refail/bisect/%" PRId64 "-%.0f.json", started_ns, duration * 1e9);

	return path_in_user_cache(name);
}

json_t *result_read_bisection(const char *dir, int64_t started_ns, double duration)
{
	cleanup_json json_t *own = result_read(dir, RECORD_BISECT);
	cleanup_free char *path = result_cached_bisection_path(started_ns, duration);
	json_t *cached = path && !json_get_string(own, "commit") ? read_if_whole(path) : NULL;

	return cached ? cached : take_ptr(own);
}
