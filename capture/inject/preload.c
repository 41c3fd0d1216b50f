#include "capture/inject/preload.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/path.h"

#define LIBRARY_NAME "librefail-inject.so"

__asm__(".pushsection .rodata\n"
	"preload_image:\n"
	".incbin \"" LIBRARY_NAME "\"\n"
	"preload_image_end:\n"
	".popsection");
extern const char preload_image[] __attribute__((visibility("hidden")));
extern const char preload_image_end[] __attribute__((visibility("hidden")));

/* LD_PRELOAD has no way to quote its separators. */
static bool can_preload_from(const char *dir)
{
	struct statvfs disk;

	return dir && dir[0] == '/' && !strpbrk(dir, " :$") && statvfs(dir, &disk) == 0 &&
	       !(disk.f_flag & ST_NOEXEC);
}

static int create_folder(char **ret_dir, struct error *err)
{
	const char *parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	array_foreach(parent, parents) {
		if (!can_preload_from(*parent))
			continue;
		cleanup_free char *dir = path_join(*parent, PRELOAD_DIR_PREFIX "XXXXXX");

		if (mkdtemp(dir)) {
			*ret_dir = path_resolve(dir);
			return 0;
		}
	}
	return error_say(err, EACCES,
			 "no temporary folder can hold the library that fails allocations; set "
			 "TMPDIR to a writable one without blanks that is not mounted noexec");
}

static int create_ledger(const char *dir, struct ledger **ret, struct error *err)
{
	cleanup_free char *path = path_join(dir, LEDGER_FILE);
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

static void prepend_to_list(struct strv *env, const char *name, const char *item)
{
	const char *old = env_get(env, name);
	cleanup_free char *list = old && *old ? xasprintf("%s:%s", item, old) : xstrdup(item);

	env_set(env, name, list);
}

int preload_install(struct strv *env, char **ret_dir, struct ledger **ret_ledger, struct error *err)
{
	int r = create_folder(ret_dir, err);

	if (r < 0)
		return r;
	cleanup_free char *library = path_join(*ret_dir, LIBRARY_NAME);

	r = file_write(library, preload_image,
		       (uintptr_t)preload_image_end - (uintptr_t)preload_image, err);
	if (r < 0)
		return r;
	prepend_to_list(env, "LD_PRELOAD", library);
	prepend_to_list(env, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
	return create_ledger(*ret_dir, ret_ledger, err);
}
