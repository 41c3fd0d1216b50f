#include "capture/inject/preload.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/path.h"
#include "capture/preload/library.h"

EMBED_LIBRARY(inject_library, "librefail-inject.so");

static int create_call_table(const char *dir, struct call_table **ret, struct error *err)
{
	cleanup_free char *path = path_join(dir, CALL_TABLE_FILE);
	cleanup_fd int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	/* Space is claimed now, as a full disk would later be a SIGBUS in the test. */
	int code = fd < 0 ? errno : posix_fallocate(fd, 0, sizeof(**ret));

	if (code)
		return error_set(err, code, "cannot create %s", path);
	void *memory = mmap(NULL, sizeof(**ret), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_set(err, errno, "cannot map %s", path);
	*ret = memory;
	return 0;
}

int preload_install(struct strv *env, char **ret_dir, struct call_table **ret_call_table,
		    struct error *err)
{
	int r = library_install(&inject_library, NULL, PRELOAD_DIR_PREFIX, ret_dir, err);

	if (r < 0)
		return r;
	library_preload(&inject_library, *ret_dir, env);
	return create_call_table(*ret_dir, ret_call_table, err);
}
